"""Draws what follows the totals: terms, legal notes, bank details and a payment code."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import timedelta
from decimal import Decimal

from reviews.demo.samples.bill import round_cents
from reviews.demo.samples.blocks.codes import draw_swiss_slip, epc_code, has_swiss_slip
from reviews.demo.samples.blocks.labels import draw_rows
from reviews.demo.samples.draft import Draft, LabelValue
from reviews.demo.samples.wording import vocabulary

CODE_SIZE = 68
STUB_HEIGHT = 150
EXCHANGE_RATE = Decimal("1.087")


def draw_payment(draft: Draft) -> None:
    bill, style = draft.bill, draft.style
    for sentence in (*_tax_notes(draft), *_term_sentences(draft), bill.note):
        draft.paragraph(sentence)
    if (style.footer != "columns" or style.tidy) and not bill.direct_debit:
        _draw_bank_details(draft)
    if draft.kind == "invoice" and style.has_quirk("payee in a sentence", 0.15):
        draft.paragraph(draft.say("payable_to", name=bill.supplier.name))
    if style.has("thanks", 0.6) and draft.y + 2 * draft.body.leading < draft.bottom:
        draft.y += 8
        draft.paragraph(draft.say("thanks"), draft.muted)
    if draft.kind == "invoice" and style.has_quirk("small print", 0.35):
        draft.paragraph(draft.say("small_print"), draft.small)
    if has_swiss_slip(draft):
        draw_swiss_slip(draft)
    elif draft.kind == "invoice" and bill.amount_due and style.has_quirk("payment stub", 0.08):
        _draw_stub(draft)
    if style.has_quirk("page of conditions", 0.05):
        _draw_conditions(draft)


def _draw_stub(draft: Draft) -> None:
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
    draft.y = draw_rows(draft, facts, draft.right - draft.width * 0.45, draft.right, y)


def _draw_conditions(draft: Draft) -> None:
    draft.turn_page()
    draft.paragraph(draft.say("conditions"), replace(draft.bold, size=14))
    words = vocabulary(draft.style.locale)
    for number, clause in enumerate((*words["small_print"], *words["credit_text"], *words["letter_text"]), 1):
        draft.paragraph(f"{number}. {clause}", draft.small)


def _tax_notes(draft: Draft) -> Iterator[str]:
    if draft.bill.reverse_charge:
        yield draft.say("reverse_charge")
    elif not draft.bill.tax and draft.style.has("exemption", 0.5):
        yield draft.say("exempt")
    elif draft.bill.tax and "currency" in draft.printed and draft.style.has_quirk("tax converted", 0.04):
        other = "USD" if draft.bill.currency == "EUR" else "EUR"
        amount = f"{draft.notation.amount(round_cents(draft.bill.tax * EXCHANGE_RATE))} {other}"
        yield draft.say("converted", amount=amount, rate=draft.notation.quantity(EXCHANGE_RATE))


def _term_sentences(draft: Draft) -> Iterator[str]:
    bill, style, say, day = draft.bill, draft.style, draft.say, draft.notation.day
    if draft.kind == "credit_note":
        yield say("credit_text")
        return
    if not bill.amount_due:
        yield say("paid_text")
        return
    if bill.direct_debit and bill.buyer.iban:
        yield say("debit", amount=draft.money(bill.amount_due), iban=draft.notation.account(bill.buyer.iban))
    if bill.due is None:
        return
    days = (bill.due - bill.issued).days
    if bill.early_discount_rate and days > 10:
        yield say(
            "early_discount",
            rate=draft.notation.percent(bill.early_discount_rate),
            date=day(bill.issued + timedelta(days=style.pick("discount days", (10, 7, 8)))),
            amount=draft.money(round_cents(bill.amount_due * (100 - bill.early_discount_rate) / 100)),
        )
    if bill.direct_debit or ("due_date" in draft.printed and not style.has("terms repeated", 0.5)):
        return
    if days > 0 and style.has("terms in days", 0.5):
        draft.printed.add("terms")
        yield say("pay_within", days=days)
    else:
        draft.printed.add("due_date")
        yield say("pay_by", amount=draft.money(bill.amount_due), date=day(bill.due))


def _draw_bank_details(draft: Draft) -> None:
    style, sheet = draft.style, draft.sheet
    if style.has_quirk("no bank details", 0.2) or not (lines := draft.bank_details()):
        return
    if style.has_quirk("bank details in a line", 0.25):
        draft.paragraph(f"{draft.labelled(draft.say('bank'), colon=True)} {', '.join(lines)}")
        return
    if style.has("account holder", 0.3):
        lines.insert(0, draft.inline(LabelValue(draft.say("holder"), draft.bill.supplier.name)))
    if draft.kind == "invoice" and style.has("payment reference", 0.4):
        lines.append(draft.inline(LabelValue(draft.say("reference"), draft.bill.number)))
    code = epc_code(draft) if style.has("EPC code", 0.35) else None
    pad = 12 if style.has("bank panel", 0.5) else 0
    height = max((len(lines) + 1) * draft.body.leading + 2, CODE_SIZE if code else 0) + 2 * pad
    draft.y += 6
    draft.make_room(height)
    if pad:
        sheet.box(draft.left, draft.y, draft.width, height, fill=draft.pale_colour, radius=4)
    if code:
        sheet.image(code, draft.right - pad - CODE_SIZE, draft.y + pad, CODE_SIZE, CODE_SIZE)
    y = sheet.text(draft.left + pad, draft.y + pad, draft.say("bank"), replace(draft.accent, line_height=1.6))
    sheet.lines(draft.left + pad, y, lines, draft.body, draft.width - CODE_SIZE - 3 * pad)
    draft.y += height + 4
