"""Amounts, dates and identifiers, from the ways they are printed to one canonical form."""
