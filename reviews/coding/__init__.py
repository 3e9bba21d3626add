"""Ledger codes, and the coding of each invoice."""
