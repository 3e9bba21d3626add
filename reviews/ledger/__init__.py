"""Exports to the accounting ledger, and the month-end list."""
