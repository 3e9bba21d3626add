"""How many invoices of regular suppliers skip review in a generated year."""
