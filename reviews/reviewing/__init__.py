"""Correcting and submitting invoices that need review."""
