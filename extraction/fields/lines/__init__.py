"""Finds the line items in any table, by its alignment, its headings and its arithmetic."""

from extraction.fields.lines.reader import read_lines

__all__ = ["read_lines"]
