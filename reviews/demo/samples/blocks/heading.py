"""Draws everything above the items: letterhead, title, addresses and header values."""

from dataclasses import replace

from reviews.demo.samples.blocks.facts import list_facts
from reviews.demo.samples.blocks.labels import draw_across, draw_rows
from reviews.demo.samples.blocks.letterhead import BAND_HEIGHT, TitleCorner, draw_letterhead, draw_top_stripe
from reviews.demo.samples.blocks.parties import draw_addresses, list_addresses
from reviews.demo.samples.draft import WHITE, Draft, LabelValue
from reviews.demo.samples.sheet import Pen

FACTS_SHARE = 0.42  # Of the page's width.


class Heading:
    """A subclass can add layouts by overriding the public methods."""

    def __init__(self, draft: Draft) -> None:
        self.draft = draft

    def draw(self) -> None:
        draw_top_stripe(self.draft)
        self.draw_layout(self.draw_letterhead())
        self.draft.y += self.draft.gap
        _draw_introduction(self.draft)

    def draw_letterhead(self) -> TitleCorner | None:
        return draw_letterhead(self.draft)

    def draw_layout(self, corner: TitleCorner | None) -> None:
        if self.draft.style.layout in ("sentence", "letter"):
            self._draw_as_letter()
        else:
            self._draw_as_form(corner)

    def list_facts(self, *, with_number: bool, with_date: bool) -> list[LabelValue]:
        return list_facts(self.draft, with_number=with_number, with_date=with_date)

    def draw_rows(self, facts: list[LabelValue], left: float, right: float, y: float) -> float:
        return draw_rows(self.draft, facts, left, right, y)

    def draw_facts_across(self, facts: list[LabelValue]) -> None:
        draw_across(self.draft, facts, grid=self.draft.style.layout == "grid")

    def draw_date_and_subject(self, subject: str, day: str) -> None:
        draw_subject(self.draft, self.draft.say("dated", subject=subject, date=day))

    def _draw_as_letter(self) -> None:
        draft = self.draft
        draft.y += draft.gap * 1.4
        self._draw_addresses_and_facts(self.list_facts(with_number=False, with_date=False))
        draft.y += draft.gap
        self.draw_date_and_subject(_numbered_title(draft), draft.notation.day(draft.bill.issued))

    def _draw_as_form(self, corner: TitleCorner | None) -> None:
        draft, style = self.draft, self.draft.style
        numbered = style.has("number in the title", 0.3)
        if style.layout != "corner" and style.has_quirk("title below the addresses", 0.4):
            corner = None
        dated = (
            corner is not None and not corner.on_band and style.has_quirk("bare date under the title", 0.12)
        )
        facts = self.list_facts(with_number=not numbered, with_date=not dated)
        title_first = corner is None and (style.tidy or style.has("title first", 0.5))
        if corner:
            y = _title_in_corner(draft, corner, numbered=numbered, dated=dated)
            if style.layout == "corner":
                width = draft.width * FACTS_SHARE
                left = draft.left if corner.align == "left" else draft.right - width
                y = self.draw_rows(facts, left, left + width, BAND_HEIGHT + 20 if corner.on_band else y + 6)
                facts = []
            draft.y = max(draft.y, y)
        elif title_first:
            draw_title_across(draft, numbered=numbered)
        draft.y += draft.gap

        beside = style.layout in ("beside", "corner")
        self._draw_addresses_and_facts(facts if beside else [])
        if corner is None and not title_first:
            draw_title_across(draft, numbered=numbered)
        if not beside:
            draft.y += draft.gap * 0.8
            self.draw_facts_across(facts)

    def _draw_addresses_and_facts(self, facts: list[LabelValue]) -> None:
        draft = self.draft
        blocks, facts_width = list_addresses(draft), draft.width * FACTS_SHARE
        swapped = len(blocks) == 1 and draft.style.has_quirk("buyer on the right", 0.3)
        facts_left = draft.left if swapped else draft.right - facts_width
        if swapped:
            below = draw_addresses(draft, blocks, draft.right - draft.width * 0.45, draft.width * 0.45)
        elif facts or len(blocks) == 1:
            below = draw_addresses(draft, blocks, draft.left, draft.width - facts_width - 6)
        else:
            below = draw_addresses(draft, blocks, draft.left, draft.width)
        draft.y = max(below, self.draw_rows(facts, facts_left, facts_left + facts_width, draft.y))


def draw_subject(draft: Draft, subject: str) -> None:
    size = 15 if draft.style.tidy else draft.style.pick("subject size", (15, 10, 12))
    draft.y = draft.sheet.text(draft.left, draft.y, subject, replace(draft.accent, size=size), draft.width)
    draft.y -= draft.gap / 2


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


def draw_title_across(draft: Draft, *, numbered: bool) -> None:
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
