"""Parses printed amounts, dates and identifiers into one canonical form."""
