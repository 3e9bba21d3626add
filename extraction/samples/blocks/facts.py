"""The number, dates and references of a document, and the ways of setting labels against values."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import timedelta

from extraction.samples.bill import PAYABLE_KINDS
from extraction.samples.draft import HAIRLINE, Draft, Fact


def list_facts(draft: Draft, *, with_number: bool, with_date: bool) -> list[Fact]:
    bill, style, say = draft.bill, draft.style, draft.say
    number_label = {"invoice": "number", "credit_note": "credit_number"}.get(draft.kind, "any_number")
    date_label = "date" if draft.kind == "invoice" else "any_date"
    if draft.kind == "pro_forma" and style.has_quirk("pro forma labelled as invoice", 0.4):
        number_label, date_label = "number", "date"
    main = [Fact(say(number_label), bill.number)] if with_number else []
    if with_date:
        main.append(Fact(say(date_label), draft.notation.day(bill.issued)))
    if style.has("date first", 0.2):
        main.reverse()
    facts = [*main, *_terms(draft), *_references(draft)]
    if style.has_quirk("facts in any order", 0.35):
        facts.sort(key=lambda fact: style.pick(f"place of {fact.label}", range(100)))
    return facts


def draw_rows(draft: Draft, facts: Sequence[Fact], left: float, right: float, y: float) -> float:
    """Labels to the left of their values, or just above them; returns the y below."""
    sheet, style, room = draft.sheet, draft.style, right - left
    manner = style.pick("fact rows", ("spread", "tabbed", "flush", "spread", "inline", "stacked"))
    if style.tidy:
        manner = "spread"
    value_pen = draft.bold if draft.label is draft.muted and style.has("bold values", 0.5) else draft.body
    split = min(room * 0.5, max((value_pen.width(fact.value) for fact in facts), default=0))
    for fact in facts:
        label, label_room = draft.labelled(fact.label), room - split - 10
        if manner == "inline":
            y = sheet.text(left, y, draft.inline(fact), draft.body, room)
        elif manner == "stacked":
            y = (
                sheet.text(left, sheet.text(left, y, label, draft.label, room), fact.value, value_pen, room)
                + 3
            )
        else:
            label_x, label_pen = (
                (right - split - 10, draft.label.aligned("right"))
                if manner == "flush"
                else (left, draft.label)
            )
            sheet.text(label_x, y, label, label_pen, label_room)
            x, pen = (right, value_pen.aligned("right")) if manner == "spread" else (right - split, value_pen)
            y = sheet.text(x, y, fact.value, pen, split) + 1.5
    return y


def draw_across(draft: Draft, facts: Sequence[Fact], *, grid: bool) -> None:
    """Labels above their values, across the page."""
    rows = -(-len(facts) // (4 if draft.style.tidy else 6))
    per_row = -(-len(facts) // max(rows, 1))
    for row in range(rows):
        _draw_cells(draft, facts[row * per_row : (row + 1) * per_row], draft.width / per_row, grid=grid)


def _draw_cells(draft: Draft, facts: Sequence[Fact], step: float, *, grid: bool) -> None:
    sheet, y, row = draft.sheet, draft.y, draft.body.leading + 6
    panel = not grid and draft.style.has("fact panel", 0.6)
    if panel:
        sheet.box(draft.left, y, draft.width, 2 * row + 2, fill=draft.wash)
    label_pen = replace(draft.label, size=draft.body.size * 0.88)
    for index, fact in enumerate(facts):
        x = draft.left + index * step
        value_pen = draft.bold if fact.strong or not label_pen.bold else draft.body
        if grid:
            sheet.box(x, y, step, row, fill=draft.wash, edge=HAIRLINE)
            sheet.box(x, y + row, step, row, edge=HAIRLINE)
            sheet.text(x + step / 2, y + 4, fact.label, label_pen.aligned("centre"), step - 10)
            sheet.text(x + step / 2, y + row + 3, fact.value, value_pen.aligned("centre"), step - 10)
        else:
            x += 10 * panel
            below = sheet.text(x, y + 7, draft.labelled(fact.label), label_pen, step - 16)
            sheet.text(x, below + 1, fact.value, value_pen, step - 16)
    draft.y += 2 * row


def _terms(draft: Draft) -> Iterator[Fact]:
    bill, style, say = draft.bill, draft.style, draft.say
    if bill.due is None or draft.kind not in (*PAYABLE_KINDS, "quote", "pro_forma"):
        return
    if draft.kind == "quote":
        yield Fact(say("valid_until"), draft.notation.day(bill.due))
        return
    if not style.has_quirk("no due date among the facts", 0.45):
        draft.printed.add("due_date")
        yield Fact(say("due"), draft.notation.day(bill.due))
    days = (bill.due - bill.issued).days
    if days >= 0 and style.has("terms among the facts", 0.3):
        draft.printed.add("terms")
        yield Fact(say("terms"), say("terms_days", days=days) if days else say("terms_now"))


def _references(draft: Draft) -> Iterator[Fact]:
    bill, style, say, day = draft.bill, draft.style, draft.say, draft.notation.day
    if bill.po_number and not style.has_quirk("order in a sentence", 0.15):
        draft.printed.add("po_number")
        yield Fact(say("po"), bill.po_number)
        if style.has_quirk("order date", 0.25):
            yield Fact(say("order_date"), day(bill.issued - timedelta(days=11)))
    elif not bill.po_number and style.has_quirk("empty order label", 0.12):
        yield Fact(say("po"), style.pick("blank", ("", "-")))
    optional = {
        "corrects": bill.corrects if draft.kind == "credit_note" else "",
        "customer": bill.customer_number,
        "sales_order": bill.sales_order,
        "delivery_number": bill.delivery_note,
        "delivered": day(bill.delivered) if bill.delivered else "",
        "contact": bill.supplier.contact if style.has("contact", 0.2) else "",
    }
    yield from (Fact(say(key), value) for key, value in optional.items() if value)
    if style.has_quirk("period", 0.15):
        end = bill.issued.replace(day=1) - timedelta(days=1)
        yield Fact(say("period"), f"{day(end.replace(day=1))} – {day(end)}")
    if draft.kind == "invoice" and style.has_quirk("amount among the facts", 0.12):
        draft.printed.add("amount_due")
        yield Fact(say("amount_due"), draft.money(bill.amount_due))
