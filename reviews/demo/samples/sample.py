"""A generated file and its answers: required where printed, and optional where they only follow."""

from dataclasses import dataclass, field
from decimal import Decimal

from extraction.reading import Kind
from extraction.values.identifiers import compact
from reviews.demo.samples.bill import cents
from reviews.demo.samples.draft import Draft

Answers = dict[str, tuple[str | None, ...]]


@dataclass(frozen=True, slots=True)
class Sample:
    data: bytes = field(repr=False)
    kind: Kind
    answers: Answers  # Accepted values, best first; None accepts "not on the document". Empty for Kind.OTHER.
    line_amounts: tuple[str, ...]  # As printed, but positive on a credit note.
    layout: str  # Samples that share a template share this name.
    locale: str = "en_GB"


def answers_for(draft: Draft) -> Answers:
    bill, printed = draft.bill, draft.printed

    def stated(name: str, value: str) -> tuple[str | None, ...]:
        return (value,) if name in printed else (None,)

    def implied(name: str, value: Decimal | str) -> tuple[str | None, ...]:
        return (str(value),) if name in printed else (str(value), None)

    subtotal = implied("subtotal", cents(bill.subtotal))
    if "items_total" in printed and not bill.prices_include_tax and bill.items_total != bill.subtotal:
        subtotal = (*subtotal, str(bill.items_total))
    due = bill.due.isoformat() if bill.due else ""
    return {
        "supplier_name": tuple(filter(None, (bill.supplier.name, draft.short_name))),
        "supplier_tax_id": stated("supplier_tax_id", compact(bill.supplier.tax_id)),
        "invoice_number": (bill.number,),
        "invoice_date": (bill.issued.isoformat(),),
        "due_date": implied("due_date", due) if "terms" in printed else stated("due_date", due),
        "po_number": stated("po_number", bill.po_number),
        "currency": implied("currency", bill.currency),
        "subtotal": subtotal,
        "tax": implied("tax", cents(bill.tax)),
        "total": (str(cents(bill.total)),),
        "amount_due": implied("amount_due", bill.amount_due),
        "iban": stated("iban", compact(bill.supplier.iban)),
    }
