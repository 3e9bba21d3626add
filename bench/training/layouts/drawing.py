"""Draws a bill of any kind in any style, tidy or not."""

from bench.training.layouts.bill import TrainingBill
from bench.training.layouts.draft import TrainingDraft
from bench.training.layouts.heading import TrainingHeading
from bench.training.layouts.items import draw_items
from bench.training.layouts.page_extras import add_page_extras
from bench.training.layouts.payment import draw_payment
from bench.training.layouts.totals import draw_totals
from reviews.demo.samples.bill import PAYABLE_KINDS
from reviews.demo.samples.blocks.footer import draw_footers
from reviews.demo.samples.blocks.non_payable import covering_text, draw_ledger
from reviews.demo.samples.drawing import PLAIN, Answers, Sample, answers_for, to_sample
from reviews.demo.samples.style import Style


def draw(bill: TrainingBill, style: Style = PLAIN) -> Sample:
    """The same bill and style always give the same bytes."""
    draft = TrainingDraft(bill, style)
    TrainingHeading(draft).draw()
    if bill.kind in PAYABLE_KINDS:
        _draw_payable(draft)
    else:
        with covering_text(draft):
            _draw_non_payable(draft)
    draw_footers(draft)
    add_page_extras(draft)
    return to_sample(draft, _answers(draft))


def _draw_payable(draft: TrainingDraft) -> None:
    if draft.style.has_quirk("summary first", 0.05):
        draw_totals(draft)
        draw_payment(draft)
        draft.turn_page()
        draw_items(draft)
    else:
        draw_items(draft)
        draw_totals(draft)
        draw_payment(draft)


def _draw_non_payable(draft: TrainingDraft) -> None:
    if draft.kind in ("statement", "reminder", "remittance_advice"):
        draw_ledger(draft)
    elif draft.kind == "delivery_note":
        draw_items(draft, priced=False)
    elif draft.kind != "letter":
        draw_items(draft)
        draw_totals(draft)


def _answers(draft: TrainingDraft) -> Answers:
    """Also accepts the brand in the logo, and the items' total before a discount or shipping."""
    bill, answers = draft.bill, answers_for(draft)
    if draft.short_name:
        answers["supplier_name"] += (draft.short_name,)
    if "items_total" in draft.printed and not bill.prices_include_tax and bill.items_total != bill.subtotal:
        answers["subtotal"] += (str(bill.items_total),)
    return answers
