"""The company that pays the invoices, and its settings."""
