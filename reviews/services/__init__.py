"""The use cases, a file each. Pages, commands and tasks all call these, and nothing below them."""
