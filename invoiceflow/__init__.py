"""InvoiceFlow's wiring: settings, URLs, Celery, WSGI, the command line and the supervisor."""

__version__ = "0.1.0"
