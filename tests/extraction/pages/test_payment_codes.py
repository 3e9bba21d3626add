"""Swiss QR-bills and EPC codes."""

import pytest
from reportlab.graphics import renderPDF
from reportlab.graphics.barcode import createBarcodeDrawing
from reportlab.lib.utils import ImageReader

from extraction.document import Box
from extraction.pages import payment_codes
from extraction.pages.payment_codes import parse_payload
from tests.extraction.pdfs import first_page, letter, pdf, qr_code

BOX = Box(0, 0, 1, 1)
EPC = "BCD\n002\n1\nSCT\n\nMöbel Süd\nDE89370400440532013000\nEUR119.5\n\n\nInvoice 7"
SWISS = "\r\n".join(
    [
        *("SPC", "0200", "1", "CH9300762011623852957", "S", "Alpen AG", "Weg", "1", "3000", "Bern", "CH"),
        *[""] * 7,
        *("1949.75", "CHF", *[""] * 7, "SCOR", "RF18539007547034", "", "EPD"),
        r"//S1/10/X\/17/11/260301/30/123456788/40/2:10;0:30",
    ]
)


def test_an_epc_code_in_an_image_is_read_with_its_place():
    def paint(canvas):
        letter(canvas)
        canvas.drawImage(ImageReader(qr_code(EPC)), 400, 100, 70, 70)

    (code,) = first_page(pdf(paint)).codes
    assert (code.scheme, code.reference) == ("epc", "Invoice 7")
    assert code.values == {
        "iban": "DE89370400440532013000",
        "supplier_name": "Möbel Süd",
        "currency": "EUR",
        "amount_due": "119.50",
    }
    assert code.box == pytest.approx((0.68, 0.80, 0.78, 0.875), abs=0.01)


def test_a_swiss_code_drawn_as_shapes_is_read_with_its_billing_details():
    def paint(canvas):
        letter(canvas)
        renderPDF.draw(createBarcodeDrawing("QR", value=SWISS, width=140, height=140), canvas, 190, 110)

    (code,) = first_page(pdf(paint)).codes
    assert (code.scheme, code.reference) == ("swiss_qr", "RF18539007547034")
    assert code.values == {
        "iban": "CH9300762011623852957",
        "supplier_name": "Alpen AG",
        "currency": "CHF",
        "amount_due": "1949.75",
        "invoice_number": "X/17",
        "invoice_date": "2026-03-01",
        "due_date": "2026-03-31",
        "supplier_tax_id": "CHE123456788",
    }


@pytest.mark.parametrize("payload", ["https://example.com", "", "SPC", EPC.replace("DE89", "DE88")])
def test_other_codes_and_bad_accounts_are_ignored(payload):
    assert parse_payload(payload.encode(), BOX) is None


@pytest.mark.parametrize("amount", ["", "EUR0.00", "EUR1e9", "EURNaN"])
def test_an_open_or_malformed_amount_is_left_out(amount):
    assert "amount_due" not in parse_payload(EPC.replace("EUR119.5", amount).encode(), BOX).values


def test_an_epc_code_is_decoded_in_the_character_set_it_names():
    payload = EPC.replace("002\n1", "002\n2").encode("latin-1")
    assert parse_payload(payload, BOX).values["supplier_name"] == "Möbel Süd"


def test_a_page_with_nothing_like_a_code_is_not_searched(monkeypatch):
    def paint(canvas):
        letter(canvas)
        canvas.setFillGray(0.5)
        canvas.rect(50, 300, 400, 200, stroke=0, fill=1)

    monkeypatch.setattr(payment_codes, "codes_in_picture", lambda *_: pytest.fail("searched"))
    assert first_page(pdf(paint)).codes == ()
