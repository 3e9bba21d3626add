"""Finds the fields of an invoice among positioned words."""
