"""The sample company: invented people, suppliers and invoices, played through the real services."""
