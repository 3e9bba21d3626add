"""InvoiceFlow's wiring: settings, URLs, Celery, WSGI, the command line and the supervisor."""

from invoiceflow.celery import app as celery_app

__all__ = ["celery_app"]
__version__ = "0.1.0"
