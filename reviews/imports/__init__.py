"""Imports of suppliers, orders, ledger codes and paid invoices from spreadsheets."""
