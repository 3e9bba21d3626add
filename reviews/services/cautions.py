"""What a manager should hear about an invoice's past, beyond the findings that a reviewer waived."""

from collections.abc import Iterator

from reviews.models import Invoice, Reason

_SETBACKS = {
    "reject": "rejected it",
    "cancel": "cancelled it",
    "send_back": "sent it back",
    "reverse_payment": "reversed its payment",
    "fail": "stopped it",
}
_HARMLESS = (Reason.REVIEW_TIMEOUT, Reason.APPROVAL_TIMEOUT, Reason.ATTEMPTS_EXHAUSTED, Reason.ENCRYPTED)


def of(invoice: Invoice) -> Iterator[str]:
    for event in invoice.events.filter(action__in=_SETBACKS).prefetch_related("actor"):
        if event.data.get("reason") not in _HARMLESS:
            yield f"Earlier, {event.actor or 'InvoiceFlow'} {_SETBACKS[event.action]}: {event.note}"
    if not invoice.reader_version:
        yield "The file could not be read, so every value was keyed by hand."
    if invoice.due_date and invoice.invoice_date and invoice.due_date < invoice.invoice_date:
        yield "Its due date is before its invoice date."
