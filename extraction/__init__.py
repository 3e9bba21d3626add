"""A library that reads invoices: bytes and hints in, a `Reading` out. It knows nothing of Django."""
