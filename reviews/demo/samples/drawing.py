"""Draw a bill in a style, block by block."""

from extraction.reading import Kind
from reviews.demo.samples.bill import PAYABLE_KINDS, Bill
from reviews.demo.samples.blocks.heading import draw_heading
from reviews.demo.samples.blocks.items import draw_items
from reviews.demo.samples.blocks.non_payable import draw_other
from reviews.demo.samples.blocks.page_extras import finish_pages
from reviews.demo.samples.blocks.payment import draw_payment
from reviews.demo.samples.blocks.totals import draw_totals
from reviews.demo.samples.draft import Draft
from reviews.demo.samples.sample import Sample, answers_for
from reviews.demo.samples.style import Style

PLAIN = Style()


def draw(bill: Bill, style: Style = PLAIN) -> Sample:
    """The same bill and style always give the same bytes."""
    draft = Draft(bill, style)
    draw_heading(draft)
    if bill.kind not in PAYABLE_KINDS:
        draw_other(draft)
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
