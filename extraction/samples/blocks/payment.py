"""What follows the sums: terms, legal notes, bank details and a payment code."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import timedelta

from extraction.samples.bill import cents
from extraction.samples.blocks.codes import draw_swiss_slip, epc_code, has_swiss_slip
from extraction.samples.draft import Draft, Fact

CODE_SIZE = 68


def draw_payment(draft: Draft) -> None:
    bill, style = draft.bill, draft.style
    for sentence in (*_tax_notes(draft), *_terms(draft), bill.note):
        draft.paragraph(sentence)
    if style.footer != "columns" and not bill.direct_debit:
        _draw_bank_details(draft)
    if style.has("thanks", 0.6) and draft.y + 2 * draft.body.leading < draft.bottom:
        draft.y += 8
        draft.paragraph(draft.say("thanks"), draft.muted)
    if draft.kind == "invoice" and style.has_quirk("small print", 0.35):
        draft.paragraph(draft.say("small_print"), draft.small)
    if has_swiss_slip(draft):
        draw_swiss_slip(draft)


def _tax_notes(draft: Draft) -> Iterator[str]:
    if draft.bill.reverse_charge:
        yield draft.say("reverse_charge")
    elif not draft.bill.tax and draft.style.has("exemption", 0.5):
        yield draft.say("exempt")


def _terms(draft: Draft) -> Iterator[str]:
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
            amount=draft.money(cents(bill.amount_due * (100 - bill.early_discount_rate) / 100)),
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
        draft.paragraph(f"{draft.labelled(draft.say('bank'))} {', '.join(lines)}")
        return
    if style.has("account holder", 0.3):
        lines.insert(0, draft.inline(Fact(draft.say("holder"), draft.bill.supplier.name)))
    if style.has("payment reference", 0.4):
        lines.append(draft.inline(Fact(draft.say("reference"), draft.bill.number)))
    code = epc_code(draft) if style.has("EPC code", 0.35) else None
    pad = 12 if style.has("bank panel", 0.5) else 0
    height = max((len(lines) + 1) * draft.body.leading + 2, CODE_SIZE if code else 0) + 2 * pad
    draft.y += 6
    draft.make_room(height)
    if pad:
        sheet.box(draft.left, draft.y, draft.width, height, fill=draft.wash, radius=4)
    if code:
        sheet.image(code, draft.right - pad - CODE_SIZE, draft.y + pad, CODE_SIZE, CODE_SIZE)
    y = sheet.text(draft.left + pad, draft.y + pad, draft.say("bank"), replace(draft.accent, line_height=1.6))
    sheet.lines(draft.left + pad, y, lines, draft.body, draft.width - CODE_SIZE - 3 * pad)
    draft.y += height + 4
