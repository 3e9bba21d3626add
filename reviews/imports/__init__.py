"""Importing suppliers, orders, codes and paid invoices from spreadsheets."""
