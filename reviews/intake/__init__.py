"""Receiving invoices from mailboxes, uploads and the watched folder."""
