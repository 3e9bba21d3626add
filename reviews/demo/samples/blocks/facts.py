"""Lists a document's number, dates, references and other header values."""

from collections.abc import Iterator
from datetime import timedelta

from reviews.demo.samples.bill import PAYABLE_KINDS
from reviews.demo.samples.draft import Draft, LabelValue


def list_facts(draft: Draft, *, with_number: bool, with_date: bool) -> list[LabelValue]:
    bill, style, say = draft.bill, draft.style, draft.say
    number_label = {"invoice": "number", "credit_note": "credit_number"}.get(draft.kind, "any_number")
    date_label = "date" if draft.kind == "invoice" else "any_date"
    if draft.kind == "pro_forma" and style.has_quirk("pro forma labelled as invoice", 0.4):
        number_label, date_label = "number", "date"
    main = [LabelValue(say.label(number_label), bill.number)] if with_number else []
    if with_date:
        main.append(LabelValue(say.label(date_label), draft.notation.day(bill.issued)))
    if style.has("date first", 0.2):
        main.reverse()
    return [*main, *_term_facts(draft), *_reference_facts(draft)]


def _term_facts(draft: Draft) -> Iterator[LabelValue]:
    bill, style, say = draft.bill, draft.style, draft.say
    if bill.due is None or draft.kind not in (*PAYABLE_KINDS, "quote", "pro_forma"):
        return
    if draft.kind == "quote":
        yield LabelValue(say("valid_until"), draft.notation.day(bill.due))
        return
    if not style.has_quirk("no due date among the facts", 0.45):
        draft.printed.add("due_date")
        yield LabelValue(say.label("due"), draft.notation.day(bill.due))
    days = (bill.due - bill.issued).days
    if days >= 0 and style.has("terms among the facts", 0.3):
        draft.printed.add("terms")
        yield LabelValue(say("terms"), say("terms_days", days=days) if days else say("terms_now"))


def _reference_facts(draft: Draft) -> Iterator[LabelValue]:
    bill, style, say, day = draft.bill, draft.style, draft.say, draft.notation.day
    if bill.po_number and not style.has_quirk("order in a sentence", 0.15):
        draft.printed.add("po_number")
        yield LabelValue(say("po"), bill.po_number)
        if style.has_quirk("order date", 0.25):
            yield LabelValue(say("order_date"), day(bill.issued - timedelta(days=11)))
    elif not bill.po_number and style.has_quirk("empty order label", 0.12):
        yield LabelValue(say("po"), style.pick("blank", ("", "-")))
    optional = {
        "corrects": bill.corrects if draft.kind == "credit_note" else "",
        "customer": bill.customer_number,
        "sales_order": bill.sales_order,
        "delivery_number": bill.delivery_note,
        "delivered": day(bill.delivered) if bill.delivered else "",
        "contact": bill.supplier.contact if style.has("contact", 0.2) else "",
    }
    yield from (LabelValue(say(key), value) for key, value in optional.items() if value)
