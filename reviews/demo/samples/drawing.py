"""Draws a bill in a style, and records the answers that a reader should give for it."""

from dataclasses import dataclass, field
from decimal import Decimal

from extraction.reading import Kind
from extraction.values.identifiers import compact
from reviews.demo.samples.bill import PAYABLE_KINDS, Bill, round_cents
from reviews.demo.samples.blocks.footer import draw_footers
from reviews.demo.samples.blocks.heading import Heading
from reviews.demo.samples.blocks.items import draw_items
from reviews.demo.samples.blocks.non_payable import covering_text, draw_ledger
from reviews.demo.samples.blocks.payment import draw_payment
from reviews.demo.samples.blocks.totals import draw_totals
from reviews.demo.samples.draft import Draft
from reviews.demo.samples.style import Style

Answers = dict[str, tuple[str | None, ...]]
PLAIN = Style()


@dataclass(frozen=True, slots=True)
class Sample:
    data: bytes = field(repr=False)
    kind: Kind
    answers: Answers  # Accepted values, best first; None accepts "not on the document". Empty for Kind.OTHER.
    line_amounts: tuple[str, ...]  # As printed, but positive on a credit note.
    layout: str  # Samples that share a template share this name.
    locale: str = "en_GB"


def answers_for(draft: Draft) -> Answers:
    """Values are required where they are printed, and optional where they only follow."""
    bill, printed = draft.bill, draft.printed

    def stated(name: str, value: str) -> tuple[str | None, ...]:
        return (value,) if name in printed else (None,)

    def implied(name: str, value: Decimal | str) -> tuple[str | None, ...]:
        return (str(value),) if name in printed else (str(value), None)

    due = bill.due.isoformat() if bill.due else ""
    return {
        "supplier_name": (bill.supplier.name,),
        "supplier_tax_id": stated("supplier_tax_id", compact(bill.supplier.tax_id)),
        "invoice_number": (bill.number,),
        "invoice_date": (bill.issued.isoformat(),),
        "due_date": implied("due_date", due) if "terms" in printed else stated("due_date", due),
        "po_number": stated("po_number", bill.po_number),
        "currency": implied("currency", bill.currency),
        "subtotal": implied("subtotal", round_cents(bill.subtotal)),
        "tax": implied("tax", round_cents(bill.tax)),
        "total": (str(round_cents(bill.total)),),
        "amount_due": implied("amount_due", bill.amount_due),
        "iban": stated("iban", compact(bill.supplier.iban)),
    }


def draw(bill: Bill, style: Style = PLAIN) -> Sample:
    """Draws in the plain style or a showcase style. The same bill and style always give the same bytes."""
    if not style.tidy:
        raise ValueError("The demo draws only tidy styles.")
    draft = Draft(bill, style)
    Heading(draft).draw()
    if bill.kind in PAYABLE_KINDS:
        draw_items(draft)
        draw_totals(draft)
        draw_payment(draft)
    elif bill.kind == "reminder":
        with covering_text(draft):
            draw_ledger(draft)
    else:
        with covering_text(draft):
            draw_items(draft)
            draw_totals(draft)
    draw_footers(draft)
    return to_sample(draft, answers_for(draft))


def to_sample(draft: Draft, answers: Answers) -> Sample:
    bill, style = draft.bill, draft.style
    if bill.kind not in PAYABLE_KINDS:
        return Sample(draft.sheet.pdf(), Kind.OTHER, {}, (), style.name, style.locale)
    amounts = tuple(str(item.amount) for item in bill.items)
    return Sample(draft.sheet.pdf(), Kind(bill.kind), answers, amounts, style.name, style.locale)
