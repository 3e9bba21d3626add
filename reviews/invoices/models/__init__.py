from reviews.invoices.models.document import Document, StoredReading
from reviews.invoices.models.invoice import Invoice, InvoiceQuerySet
from reviews.invoices.models.lifecycle import Stay
from reviews.invoices.models.states import (
    APPROVED,
    BAD_FILES,
    BEFORE_EXPORT,
    LISTED,
    PAYABLE,
    TIMEOUTS,
    WAITING,
    WORKFLOW_VERSION,
    WORKING,
    Filing,
    Reason,
    Route,
    Source,
    State,
)

__all__ = [
    "APPROVED",
    "BAD_FILES",
    "BEFORE_EXPORT",
    "LISTED",
    "PAYABLE",
    "TIMEOUTS",
    "WAITING",
    "WORKFLOW_VERSION",
    "WORKING",
    "Document",
    "Filing",
    "Invoice",
    "InvoiceQuerySet",
    "Reason",
    "Route",
    "Source",
    "State",
    "Stay",
    "StoredReading",
]
