"""Draws what follows the totals: terms, legal notes, bank details and a payment code."""

from collections.abc import Iterator
from dataclasses import replace

from reviews.demo.samples.blocks.codes import draw_swiss_slip, epc_code, has_swiss_slip
from reviews.demo.samples.draft import Draft, LabelValue

CODE_SIZE = 68


def draw_payment(draft: Draft) -> None:
    for sentence in (*tax_notes(draft), *term_sentences(draft), draft.bill.note):
        draft.paragraph(sentence)
    draw_bank_details(draft)
    draw_thanks(draft)
    if has_swiss_slip(draft):
        draw_swiss_slip(draft)


def draw_thanks(draft: Draft) -> None:
    if draft.style.has("thanks", 0.6) and draft.y + 2 * draft.body.leading < draft.bottom:
        draft.y += 8
        draft.paragraph(draft.say("thanks"), draft.muted)


def tax_notes(draft: Draft) -> Iterator[str]:
    if draft.bill.reverse_charge:
        yield draft.say("reverse_charge")
    elif not draft.bill.tax and draft.style.has("exemption", 0.5):
        yield draft.say("exempt")


def term_sentences(draft: Draft) -> Iterator[str]:
    bill, style, say, day = draft.bill, draft.style, draft.say, draft.notation.day
    if draft.kind == "credit_note":
        yield say("credit_text")
        return
    if bill.due is None or ("due_date" in draft.printed and not style.has("terms repeated", 0.5)):
        return
    days = (bill.due - bill.issued).days
    if days > 0 and style.has("terms in days", 0.5):
        draft.printed.add("terms")
        yield say("pay_within", days=days)
    else:
        draft.printed.add("due_date")
        yield say("pay_by", amount=draft.money(bill.amount_due), date=day(bill.due))


def draw_bank_details(draft: Draft) -> None:
    style, sheet = draft.style, draft.sheet
    if not (lines := draft.bank_details()):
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
