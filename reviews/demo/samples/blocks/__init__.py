"""The parts of a sample page. Each draws itself on a draft and moves the cursor down."""
