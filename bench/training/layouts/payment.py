"""Draws what follows the totals of any bill, with direct debits, small print, stubs and conditions."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import timedelta
from decimal import Decimal

from bench.training.layouts.draft import TrainingDraft
from bench.training.layouts.labels import draw_any_rows
from reviews.demo.samples.bill import round_cents
from reviews.demo.samples.blocks.codes import draw_swiss_slip, has_swiss_slip
from reviews.demo.samples.blocks.payment import draw_bank_details, draw_thanks, tax_notes, term_sentences
from reviews.demo.samples.draft import LabelValue
from reviews.demo.samples.wording import vocabulary

STUB_HEIGHT = 150
EXCHANGE_RATE = Decimal("1.087")


def draw_payment(draft: TrainingDraft) -> None:
    bill, style = draft.bill, draft.style
    for sentence in (*tax_notes(draft), *_converted_tax(draft), *_term_sentences(draft), bill.note):
        draft.paragraph(sentence)
    if (style.footer != "columns" or style.tidy) and not bill.direct_debit:
        _draw_bank_details(draft)
    if draft.kind == "invoice" and style.has_quirk("payee in a sentence", 0.15):
        draft.paragraph(draft.say("payable_to", name=bill.supplier.name))
    draw_thanks(draft)
    if draft.kind == "invoice" and style.has_quirk("small print", 0.35):
        draft.paragraph(draft.say("small_print"), draft.small)
    if has_swiss_slip(draft):
        draw_swiss_slip(draft)
    elif draft.kind == "invoice" and bill.amount_due and style.has_quirk("payment stub", 0.08):
        _draw_stub(draft)
    if style.has_quirk("page of conditions", 0.05):
        _draw_conditions(draft)


def _draw_stub(draft: TrainingDraft) -> None:
    bill, say = draft.bill, draft.say
    draft.make_room(STUB_HEIGHT)
    draft.printed.add("amount_due")
    top = draft.bottom - STUB_HEIGHT + 10
    draft.sheet.rule(0, draft.sheet.width, top, draft.muted.colour)
    y = draft.sheet.text(draft.left, top + 8, say("stub"), draft.bold) + 6
    draft.sheet.lines(
        draft.left, y, (bill.supplier.name, *bill.supplier.address), draft.body, draft.width / 2
    )
    facts = [
        LabelValue(say("bill_to"), bill.buyer.name),
        LabelValue(say("number"), bill.number),
        LabelValue(say("amount_due"), draft.money(bill.amount_due)),
    ]
    draft.y = draw_any_rows(draft, facts, draft.right - draft.width * 0.45, draft.right, y)


def _draw_conditions(draft: TrainingDraft) -> None:
    draft.turn_page()
    draft.paragraph(draft.say("conditions"), replace(draft.bold, size=14))
    words = vocabulary(draft.style.locale)
    for number, clause in enumerate((*words["small_print"], *words["credit_text"], *words["letter_text"]), 1):
        draft.paragraph(f"{number}. {clause}", draft.small)


def _converted_tax(draft: TrainingDraft) -> Iterator[str]:
    bill = draft.bill
    charges_tax = bill.tax and not bill.reverse_charge
    if charges_tax and "currency" in draft.printed and draft.style.has_quirk("tax converted", 0.04):
        other = "USD" if bill.currency == "EUR" else "EUR"
        amount = f"{draft.notation.amount(round_cents(bill.tax * EXCHANGE_RATE))} {other}"
        yield draft.say("converted", amount=amount, rate=draft.notation.quantity(EXCHANGE_RATE))


def _term_sentences(draft: TrainingDraft) -> Iterator[str]:
    bill, style, say, day = draft.bill, draft.style, draft.say, draft.notation.day
    if draft.kind == "credit_note":
        yield from term_sentences(draft)
        return
    if not bill.amount_due:
        yield say("paid_text")
        return
    if bill.direct_debit and bill.buyer.iban:
        yield say("debit", amount=draft.money(bill.amount_due), iban=draft.notation.account(bill.buyer.iban))
    if bill.early_discount_rate and bill.due and (bill.due - bill.issued).days > 10:
        yield say(
            "early_discount",
            rate=draft.notation.percent(bill.early_discount_rate),
            date=day(bill.issued + timedelta(days=style.pick("discount days", (10, 7, 8)))),
            amount=draft.money(round_cents(bill.amount_due * (100 - bill.early_discount_rate) / 100)),
        )
    if not bill.direct_debit:
        yield from term_sentences(draft)


def _draw_bank_details(draft: TrainingDraft) -> None:
    if draft.style.has_quirk("no bank details", 0.2):
        return
    if not draft.style.has_quirk("bank details in a line", 0.25):
        draw_bank_details(draft)
    elif lines := draft.bank_details():
        draft.paragraph(f"{draft.labelled(draft.say('bank'), colon=True)} {', '.join(lines)}")
