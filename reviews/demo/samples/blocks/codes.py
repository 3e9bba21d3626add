"""Draws payment QR codes: the EPC credit transfer code and the Swiss QR-bill."""

from dataclasses import replace

import numpy as np
import zxingcpp
from PIL import Image
from stdnum import iban

from reviews.demo.samples.bill import Party
from reviews.demo.samples.draft import WHITE, Draft

SLIP_HEIGHT = 298  # 105 mm
RECEIPT_WIDTH = 176  # 62 mm
SWISS_CODE_SIZE = 140  # 46 mm and the quiet zone
BLACK = "#000000"


def epc_code(draft: Draft) -> Image.Image | None:
    bill = draft.bill
    if bill.currency != "EUR" or not bill.asks_for_transfer:
        return None
    payee = (bill.supplier.name[:70], iban.compact(bill.supplier.iban))
    return _qr_code("BCD", "002", "1", "SCT", "", *payee, f"EUR{bill.amount_due}", "", "", bill.number)


def has_swiss_slip(draft: Draft) -> bool:
    bill = draft.bill
    swiss = (
        draft.style.country == "CH"
        and bill.supplier.iban.startswith("CH")
        and bill.currency in ("CHF", "EUR")
    )
    return swiss and bill.asks_for_transfer and draft.style.has("QR-bill", 0.6)


def draw_swiss_slip(draft: Draft) -> None:
    bill, sheet, say = draft.bill, draft.sheet, draft.say
    draft.make_room(SLIP_HEIGHT)
    draft.printed |= {"iban", "currency", "amount_due"}
    top = draft.bottom - SLIP_HEIGHT + 20
    sheet.rule(0, sheet.width, top, BLACK)
    sheet.box(RECEIPT_WIDTH, top, 0.5, SLIP_HEIGHT - 30, fill=BLACK)
    pen = replace(draft.body, size=8, colour=BLACK, line_height=1.25)
    bold = replace(pen, bold=True)
    amount = f"{bill.amount_due:,}".replace(",", " ")
    for x, title in ((14, "slip_receipt"), (RECEIPT_WIDTH + 14, "slip_payment")):
        sheet.text(x, top + 14, say(title), replace(bold, size=11))
        for indent, label, value in ((0, "slip_currency", bill.currency), (50, "slip_amount", amount)):
            sheet.text(x + indent, sheet.text(x + indent, top + 196, say(label), bold), value, pen)
    payee = (iban.format(bill.supplier.iban), bill.supplier.name, *bill.supplier.address)
    for x, y in ((14, top + 40.0), (RECEIPT_WIDTH + 170, top + 14.0)):
        for label, lines in (("slip_payee", payee), ("slip_payer", (bill.buyer.name, *bill.buyer.address))):
            y = sheet.lines(x, sheet.text(x, y, say(label), bold), lines, pen, RECEIPT_WIDTH - 24) + 10
    _draw_swiss_code(draft, RECEIPT_WIDTH + 9, top + 42)


def _draw_swiss_code(draft: Draft, x: float, y: float) -> None:
    bill, sheet = draft.bill, draft.sheet
    creditor = (iban.compact(bill.supplier.iban), *_swiss_address(bill.supplier))
    no_party = ("",) * 7
    payment = (str(bill.amount_due), bill.currency, *no_party, "NON", "", bill.number, "EPD")
    sheet.image(_qr_code("SPC", "0200", "1", *creditor, *no_party, *payment), x, y, *(SWISS_CODE_SIZE,) * 2)
    x, y = x + SWISS_CODE_SIZE / 2, y + SWISS_CODE_SIZE / 2
    for width, height, colour in ((20, 20, WHITE), (17, 17, BLACK), (11, 3.4, WHITE), (3.4, 11, WHITE)):
        sheet.box(x - width / 2, y - height / 2, width, height, fill=colour)


def _swiss_address(party: Party) -> tuple[str, ...]:
    street, town = (*party.address, "", "")[:2]
    postcode, _, place = town.partition(" ")
    return ("S", party.name[:70], street, "", postcode, place, party.country)


def _qr_code(*lines: str) -> Image.Image:
    code = zxingcpp.create_barcode("\n".join(lines), zxingcpp.BarcodeFormat.QRCode, ec_level="M")
    return Image.fromarray(np.asarray(zxingcpp.write_barcode_to_image(code, scale=4)))
