"""The InvoiceFlow application."""
