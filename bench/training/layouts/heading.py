"""Adds the letter, stacked and paired header layouts, and the rarer header values."""

from collections.abc import Iterator
from datetime import timedelta

from bench.training.layouts.draft import TrainingDraft
from bench.training.layouts.labels import draw_any_rows
from bench.training.layouts.letterhead import draw_any_letterhead
from reviews.demo.samples.blocks.heading import Heading, draw_subject, draw_title_across
from reviews.demo.samples.blocks.letterhead import TitleCorner
from reviews.demo.samples.blocks.parties import draw_addresses, list_addresses
from reviews.demo.samples.draft import LabelValue


class TrainingHeading(Heading):
    draft: TrainingDraft

    def draw_letterhead(self) -> TitleCorner | None:
        return draw_any_letterhead(self.draft)

    def draw_layout(self, corner: TitleCorner | None) -> None:
        if self.draft.style.layout == "stacked":
            self._draw_as_list()
        else:
            super().draw_layout(corner)

    def list_facts(self, *, with_number: bool, with_date: bool) -> list[LabelValue]:
        style = self.draft.style
        facts = [*super().list_facts(with_number=with_number, with_date=with_date), *_extra_facts(self.draft)]
        if style.has_quirk("facts in any order", 0.35):
            facts.sort(key=lambda fact: style.pick(f"place of {fact.label}", range(100)))
        return facts

    def draw_rows(self, facts: list[LabelValue], left: float, right: float, y: float) -> float:
        return draw_any_rows(self.draft, facts, left, right, y)

    def draw_facts_across(self, facts: list[LabelValue]) -> None:
        draft = self.draft
        if draft.style.layout != "pairs":
            super().draw_facts_across(facts)
            return
        half, width = (len(facts) + 1) // 2, draft.width * 0.45
        draft.y = max(
            self.draw_rows(facts[:half], draft.left, draft.left + width, draft.y),
            self.draw_rows(facts[half:], draft.right - width, draft.right, draft.y),
        )

    def draw_date_and_subject(self, subject: str, day: str) -> None:
        """In a letter, the date stands after the town, on a line above the subject."""
        draft, city = self.draft, self.draft.bill.supplier.city
        if draft.style.layout != "letter":
            super().draw_date_and_subject(subject, day)
            return
        line = draft.say("place_and_date", place=city, date=day) if city else day
        draft.y = draft.sheet.text(draft.right, draft.y, line, draft.body.aligned("right")) + 4
        draw_subject(draft, subject)

    def _draw_as_list(self) -> None:
        """One thing under another down the left margin, as a word processor or a script would set it."""
        draft, parts = self.draft, [self._stack_addresses, self._stack_title_and_facts]
        if draft.style.has("title first", 0.5):
            parts.reverse()
        draft.y += draft.gap / 2
        for draw_part in parts:
            draw_part()
            draft.y += draft.gap / 2

    def _stack_addresses(self) -> None:
        draft = self.draft
        for block in list_addresses(draft):
            draft.y = draw_addresses(draft, [block], draft.left, draft.width * 0.6) + draft.gap / 2

    def _stack_title_and_facts(self) -> None:
        draft, style = self.draft, self.draft.style
        numbered = style.has("number in the title", 0.3)
        draw_title_across(draft, numbered=numbered)
        draft.y += draft.gap * 0.6
        facts = self.list_facts(with_number=not numbered, with_date=True)
        if style.has_quirk("facts run together", 0.2):
            draft.paragraph(style.pick("fact divider", (" | ", ", ", " · ")).join(map(draft.inline, facts)))
        else:
            draft.y = self.draw_rows(facts, draft.left, draft.left + draft.width * 0.45, draft.y)


def _extra_facts(draft: TrainingDraft) -> Iterator[LabelValue]:
    bill, style, say, day = draft.bill, draft.style, draft.say, draft.notation.day
    if style.has_quirk("tax ids among the facts", 0.15):
        if bill.buyer.tax_id:
            yield LabelValue(say("buyer_tax_id"), bill.buyer.tax_id)
        if tax_id := draft.tax_id():
            yield tax_id
    if style.currency_mark != "none" and style.has_quirk("currency among the facts", 0.12):
        draft.printed.add("currency")
        yield LabelValue(say("currency"), bill.currency)
    if not bill.direct_debit and style.has_quirk("payment method", 0.15):
        yield LabelValue(say("method"), say("transfer"))
    if style.has_quirk("period", 0.15):
        end = bill.issued.replace(day=1) - timedelta(days=1)
        yield LabelValue(say("period"), f"{day(end.replace(day=1))} – {day(end)}")
    if draft.kind == "invoice" and style.has_quirk("amount among the facts", 0.12):
        draft.printed.add("amount_due")
        yield LabelValue(say("amount_due"), draft.money(bill.amount_due))
