"""Draws everything above the items: letterhead, title, addresses and header values."""

from dataclasses import replace

from reviews.demo.samples.blocks.facts import list_facts
from reviews.demo.samples.blocks.labels import draw_across, draw_rows
from reviews.demo.samples.blocks.letterhead import BAND_HEIGHT, TitleCorner, draw_letterhead
from reviews.demo.samples.blocks.parties import draw_addresses, list_addresses
from reviews.demo.samples.draft import WHITE, Draft, LabelValue
from reviews.demo.samples.sheet import Pen

FACTS_SHARE = 0.42  # Of the page's width.


def draw_heading(draft: Draft) -> None:
    corner = draw_letterhead(draft)
    if draft.style.layout in ("sentence", "letter"):
        _draw_as_letter(draft)
    elif draft.style.layout == "stacked":
        _draw_as_list(draft)
    else:
        _draw_as_form(draft, corner)
    draft.y += draft.gap
    _draw_introduction(draft)


def _draw_as_form(draft: Draft, corner: TitleCorner | None) -> None:
    style = draft.style
    numbered = style.has("number in the title", 0.3)
    if style.layout != "corner" and style.has_quirk("title below the addresses", 0.4):
        corner = None
    dated = corner is not None and not corner.on_band and style.has_quirk("bare date under the title", 0.12)
    facts = list_facts(draft, with_number=not numbered, with_date=not dated)
    title_first = corner is None and (style.tidy or style.has("title first", 0.5))
    if corner:
        y = _title_in_corner(draft, corner, numbered=numbered, dated=dated)
        if style.layout == "corner":
            width = draft.width * FACTS_SHARE
            left = draft.left if corner.align == "left" else draft.right - width
            y = draw_rows(draft, facts, left, left + width, BAND_HEIGHT + 20 if corner.on_band else y + 6)
            facts = []
        draft.y = max(draft.y, y)
    elif title_first:
        _title_across(draft, numbered=numbered)
    draft.y += draft.gap

    beside = style.layout in ("beside", "corner")
    _draw_addresses_and_facts(draft, facts if beside else [])
    if corner is None and not title_first:
        _title_across(draft, numbered=numbered)
    if not beside:
        draft.y += draft.gap * 0.8
        _facts_across(draft, facts)


def _facts_across(draft: Draft, facts: list[LabelValue]) -> None:
    if draft.style.layout != "pairs":
        draw_across(draft, facts, grid=draft.style.layout == "grid")
        return
    half, width = (len(facts) + 1) // 2, draft.width * 0.45
    draft.y = max(
        draw_rows(draft, facts[:half], draft.left, draft.left + width, draft.y),
        draw_rows(draft, facts[half:], draft.right - width, draft.right, draft.y),
    )


def _draw_as_list(draft: Draft) -> None:
    """One thing under another down the left margin, as a word processor or a script would set it."""
    style, numbered = draft.style, draft.style.has("number in the title", 0.3)

    def parties() -> None:
        for block in list_addresses(draft):
            draft.y = draw_addresses(draft, [block], draft.left, draft.width * 0.6) + draft.gap / 2

    def title_and_facts() -> None:
        _title_across(draft, numbered=numbered)
        draft.y += draft.gap * 0.6
        facts = list_facts(draft, with_number=not numbered, with_date=True)
        if style.has_quirk("facts run together", 0.2):
            draft.paragraph(style.pick("fact divider", (" | ", ", ", " · ")).join(map(draft.inline, facts)))
        else:
            draft.y = draw_rows(draft, facts, draft.left, draft.left + draft.width * 0.45, draft.y)

    draft.y += draft.gap / 2
    for part in (title_and_facts, parties) if style.has("title first", 0.5) else (parties, title_and_facts):
        part()
        draft.y += draft.gap / 2


def _draw_as_letter(draft: Draft) -> None:
    """The number stands in the subject line; the date follows it, or stands alone after the town."""
    bill, sheet, day = draft.bill, draft.sheet, draft.notation.day(draft.bill.issued)
    draft.y += draft.gap * 1.4
    _draw_addresses_and_facts(draft, list_facts(draft, with_number=False, with_date=False))
    draft.y += draft.gap
    subject = _numbered_title(draft)
    if draft.style.layout == "sentence":
        subject = draft.say("dated", subject=subject, date=day)
    else:
        line = draft.say("place_and_date", place=bill.supplier.city, date=day) if bill.supplier.city else day
        draft.y = sheet.text(draft.right, draft.y, line, draft.body.aligned("right")) + 4
    size = 15 if draft.style.tidy else draft.style.pick("subject size", (15, 10, 12))
    draft.y = sheet.text(draft.left, draft.y, subject, replace(draft.accent, size=size), draft.width)
    draft.y -= draft.gap / 2


def _draw_addresses_and_facts(draft: Draft, facts: list[LabelValue]) -> None:
    blocks, facts_width = list_addresses(draft), draft.width * FACTS_SHARE
    swapped = len(blocks) == 1 and draft.style.has_quirk("buyer on the right", 0.3)
    facts_left = draft.left if swapped else draft.right - facts_width
    if swapped:
        below = draw_addresses(draft, blocks, draft.right - draft.width * 0.45, draft.width * 0.45)
    elif facts or len(blocks) == 1:
        below = draw_addresses(draft, blocks, draft.left, draft.width - facts_width - 6)
    else:
        below = draw_addresses(draft, blocks, draft.left, draft.width)
    draft.y = max(below, draw_rows(draft, facts, facts_left, facts_left + facts_width, draft.y))


def _title_in_corner(draft: Draft, corner: TitleCorner, *, numbered: bool, dated: bool) -> float:
    x, room = draft.left if corner.align == "left" else draft.right, draft.width * 0.4
    title, pen = _style_title(draft, draft.title)
    number_pen = replace(draft.muted, size=draft.body.size + 2, align=corner.align)
    if corner.on_band:
        pen, number_pen = replace(pen, colour=WHITE), replace(number_pen, colour=WHITE)
    y = draft.sheet.text(
        x, corner.y - 6 * (numbered and corner.on_band), title, pen.aligned(corner.align), room
    )
    if numbered:
        y = draft.sheet.text(x, y, _marked_number(draft), number_pen, room)
    if dated:
        y = draft.sheet.text(x, y, draft.notation.day(draft.bill.issued), number_pen, room)
    return y


def _title_across(draft: Draft, *, numbered: bool) -> None:
    title, pen = _style_title(draft, draft.title)
    if numbered:
        title, pen = _numbered_title(draft), replace(pen, size=min(pen.size, 18), spacing=0)
    centred = draft.style.has_quirk("centred title", 0.3)
    x, pen = (draft.sheet.width / 2, pen.aligned("centre")) if centred else (draft.left, pen)
    draft.y = draft.sheet.text(x, draft.y + draft.gap, title, pen, draft.width) - draft.gap * 0.4


def _style_title(draft: Draft, title: str) -> tuple[str, Pen]:
    style = draft.style
    size = style.pick("title size", (23, 21, 25) if style.tidy else (22, 12, 14, 17, 28))
    pen = replace(draft.accent, size=size, bold=not style.has("light title", 0.4), line_height=1.25)
    if draft.kind == "invoice" and style.has_quirk("no title", 0.05):
        return "", pen
    if style.has_quirk("spaced title", 0.06):
        return " ".join(title.upper()), pen
    if style.has_quirk("tracked title", 0.08):
        return title.upper(), replace(pen, spacing=size * 0.3)
    if style.has("capital title", 0.5):
        return title.upper(), replace(pen, size=size * 0.9, spacing=0.8)
    return title, pen


def _marked_number(draft: Draft) -> str:
    mark = "" if draft.style.has("unmarked number", 0.4) else draft.say("number_mark")
    return f"{mark}{'' if mark in ('', '#') else ' '}{draft.bill.number}"


def _numbered_title(draft: Draft) -> str:
    return f"{draft.title} {_marked_number(draft)}"


def _draw_introduction(draft: Draft) -> None:
    bill, start = draft.bill, draft.y
    is_invoice, style = draft.kind == "invoice", draft.style
    if is_invoice and bill.due and bill.amount_due and style.has("amount as a headline", 0.12):
        draft.printed |= {"amount_due", "due_date"}
        headline = draft.say(
            "headline", amount=draft.money(bill.amount_due), date=draft.notation.day(bill.due)
        )
        draft.paragraph(headline, replace(draft.bold, size=14))
    elif is_invoice and (style.layout == "letter" or style.has("introduction", 0.25)):
        draft.paragraph(draft.say("introduction"))
    if bill.po_number and "po_number" not in draft.printed:
        draft.printed.add("po_number")
        draft.paragraph(draft.say("po_sentence", number=bill.po_number))
    if draft.y != start:
        draft.y += 8
