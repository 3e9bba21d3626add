"""The parts of a page. Each draws itself on a draft and moves its cursor down."""
