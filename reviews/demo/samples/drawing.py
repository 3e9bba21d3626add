"""Draw a bill in a style, block by block."""

from extraction.reading import Kind
from extraction.samples.answers import answers_for
from extraction.samples.bill import PAYABLE_KINDS, Bill
from extraction.samples.blocks.finish import finish_pages
from extraction.samples.blocks.heading import draw_heading
from extraction.samples.blocks.items import draw_items
from extraction.samples.blocks.others import draw_other
from extraction.samples.blocks.payment import draw_payment
from extraction.samples.blocks.totals import draw_totals
from extraction.samples.draft import Draft
from extraction.samples.sample import Sample
from extraction.samples.style import Style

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
