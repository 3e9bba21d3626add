"""Background work on invoices: reading, screening, retries and deadlines."""
