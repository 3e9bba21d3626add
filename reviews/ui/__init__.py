"""What all pages share: access, dialogs, navigation, paging and form fields."""
