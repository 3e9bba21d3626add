"""Reads who a document is from and to: their names, addresses, accounts and countries."""
