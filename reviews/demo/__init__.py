"""The sample company: invented users, suppliers and invoices, created through the real services."""
