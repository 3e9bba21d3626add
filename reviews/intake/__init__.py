"""Receives invoices from mailboxes, uploads, the API and the watched folder."""
