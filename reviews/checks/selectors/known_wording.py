"""Load the wording that people have confirmed for an invoice's supplier."""

from collections.abc import Sequence

from django.db.models import Q, QuerySet

from extraction.reading import Reading
from extraction.sentences import Sentence
from reviews.checks.models import KnownWording
from reviews.checks.rules.wording import InvoiceWording, KnownPhrase, WordingMeaning
from reviews.invoices.models import Invoice, Reason, State

_MAX_KEYS = 900  # Within every database's limit on the parameters of a query.


def load_wording(invoice: Invoice, reading: Reading | None, sentences: Sequence[Sentence]) -> InvoiceWording:
    """What is known of this invoice's sentences, amounts and accounts from its supplier's other invoices."""
    if not (invoice.supplier_id and reading):
        return InvoiceWording(tuple(sentences))
    rows = _confirmed_wording(invoice)
    keys = [each.key for each in sentences]
    wanted = rows if len(keys) > _MAX_KEYS else rows.filter(Q(key__in=keys) | Q(is_sentence=False))
    values = wanted.values_list("key", "invoice", "meaning", "is_inferred", "places")
    known = {
        key: KnownPhrase(invoice_id, WordingMeaning(meaning), is_inferred, tuple(map(tuple, places)))
        for key, invoice_id, meaning, is_inferred, places in values
    }
    has_history = any(each.places for each in known.values()) or rows.filter(is_sentence=True).exists()
    return InvoiceWording(tuple(sentences), known, has_history)


def _confirmed_wording(invoice: Invoice) -> QuerySet[KnownWording]:
    """An invoice that was sent back or rejected confirms nothing, but the meanings it taught count."""
    is_doubted = Q(invoice__state=State.NEEDS_REVIEW) | Q(invoice__failure_reason=Reason.REJECTED)
    rows = KnownWording.objects.filter(supplier=invoice.supplier_id).exclude(invoice=invoice.pk)
    return rows.exclude(is_doubted, meaning=WordingMeaning.NOTHING.value).order_by()
