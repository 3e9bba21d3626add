"""Forms for adding and editing users."""

from typing import Any

from django import forms
from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError

from reviews.accounts.forms.account import PASSWORD_HELP
from reviews.accounts.models import Role, User
from reviews.ui.forms.fields import PasswordField


class FirstAdminForm(forms.ModelForm[User]):
    password = PasswordField(help_text=PASSWORD_HELP)

    class Meta:
        model = User
        fields = ["first_name", "last_name", "username", "email"]
        labels = {"username": "User name"}
        help_texts = {"username": "", "email": "For notices."}

    side_by_side = ("first_name", "last_name", "username", "email")
    field_order = ["first_name", "last_name", "username", "email", "password"]

    def clean_password(self) -> str:
        password: str = self.cleaned_data["password"]
        if password:
            validate_password(password, User(username=self.cleaned_data.get("username", "")))
        return password

    @property
    def values(self) -> dict[str, Any]:
        return {name: value for name, value in self.cleaned_data.items() if name != "password"}


class UserForm(FirstAdminForm):
    class Meta(FirstAdminForm.Meta):
        fields = [*FirstAdminForm.Meta.fields, *(f"is_{role}" for role in Role), "daily_digest", "is_active"]
        help_texts = {**FirstAdminForm.Meta.help_texts, "is_active": "Only active people can sign in."}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if self.instance.uses_sso:
            for name in ("password", *(f"is_{role}" for role in Role)):
                del self.fields[name]
            self.fields["is_active"].help_text += " Their roles follow their groups at the identity provider."
        elif self.instance.pk:
            self.fields["password"] = PasswordField(
                label="New password", required=False, help_text="Leave it empty to keep the present one."
            )

    def clean(self) -> None:
        super().clean()
        needs_a_role = self.cleaned_data.get("is_active") and not self.instance.uses_sso
        if needs_a_role and not any(self.cleaned_data.get(f"is_{r}") for r in Role):
            raise ValidationError("Choose at least one role.")
