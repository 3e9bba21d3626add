"""Draws a bill in a style, and records the answers that a reader should give for it."""

from dataclasses import dataclass, field
from decimal import Decimal

from extraction.reading import Kind
from extraction.values.identifiers import compact
from reviews.demo.samples.bill import PAYABLE_KINDS, Bill, round_cents
from reviews.demo.samples.blocks.heading import draw_heading
from reviews.demo.samples.blocks.items import draw_items
from reviews.demo.samples.blocks.non_payable import draw_non_payable
from reviews.demo.samples.blocks.page_extras import finish_pages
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

    subtotal = implied("subtotal", round_cents(bill.subtotal))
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
        "tax": implied("tax", round_cents(bill.tax)),
        "total": (str(round_cents(bill.total)),),
        "amount_due": implied("amount_due", bill.amount_due),
        "iban": stated("iban", compact(bill.supplier.iban)),
    }


def draw(bill: Bill, style: Style = PLAIN) -> Sample:
    """The same bill and style always give the same bytes."""
    draft = Draft(bill, style)
    draw_heading(draft)
    if bill.kind not in PAYABLE_KINDS:
        draw_non_payable(draft)
        finish_pages(draft)
        return Sample(draft.sheet.pdf(), Kind.OTHER, {}, (), style.name, style.locale)

    if style.has_quirk("summary first", 0.05):
        draw_totals(draft)
        draw_payment(draft)
        draft.turn_page()
        draw_items(draft)
    else:
        draw_items(draft)
        draw_totals(draft)
        draw_payment(draft)
    finish_pages(draft)
    amounts = tuple(str(item.amount) for item in bill.items)
    return Sample(draft.sheet.pdf(), Kind(bill.kind), answers_for(draft), amounts, style.name, style.locale)
