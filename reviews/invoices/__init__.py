"""Invoices: their fields, files, states and transitions."""
