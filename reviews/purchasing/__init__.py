"""Purchase orders, and matching invoices to them."""
