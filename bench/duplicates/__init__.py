"""How well the duplicate check tells planted copies from honest invoices."""
