"""Draws the parts of documents that look like invoices but are not payable."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from reviews.demo.samples.bill import ZERO
from reviews.demo.samples.blocks.table import PAD, Table, TableColumn
from reviews.demo.samples.draft import Draft, LabelValue
from reviews.demo.samples.numbering import earlier_number


@contextmanager
def covering_text(draft: Draft) -> Iterator[None]:
    """Puts the explanation, the bank details and the signature around the body that is drawn inside."""
    text = draft.say(f"{draft.kind}_text")
    text_first = draft.kind in ("letter", "reminder") or draft.style.has("explanation first", 0.5)
    if text_first:
        draft.paragraph(text)
        draft.y += 8
    yield
    if not text_first:
        draft.paragraph(text)
    if draft.kind in ("pro_forma", "statement", "reminder") and draft.style.footer != "columns":
        draft.paragraph(", ".join(draft.bank_details()))
    draft.paragraph(draft.bill.note)
    draft.paragraph(draft.bill.supplier.contact)


def draw_ledger(draft: Draft) -> None:
    """Each of the bill's items stands for an earlier invoice."""
    bill, say, day = draft.bill, draft.say, draft.notation.day
    amounts = [abs(item.amount) for item in bill.items[: 1 if draft.kind == "reminder" else 12]]
    ages = range(len(amounts), 0, -1)
    dates = [bill.issued - timedelta(days=35 + 6 * age) for age in ages]
    numbers = [earlier_number(bill.corrects or bill.number, 3 * (age - 1)) for age in ages]
    columns = [
        TableColumn(say("number"), numbers, "left", [""] * len(amounts)),
        TableColumn(say("date"), [day(issued) for issued in dates]),
        TableColumn(say("due"), [day(issued + timedelta(days=30)) for issued in dates]),
        TableColumn(say("amount"), [draft.figure(amount, "items") for amount in amounts]),
    ]
    Table(draft, columns).draw()
    label = {"statement": "account_balance", "reminder": "amount_due"}.get(draft.kind, "any_total")
    total = draft.inline(LabelValue(say(label), draft.money(sum(amounts, ZERO))))
    draft.y = draft.sheet.text(draft.right - PAD, draft.y, total, draft.bold.aligned("right")) + draft.gap
