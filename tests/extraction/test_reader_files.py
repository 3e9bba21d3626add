"""Files that hold more than one printed invoice, or XML."""

from io import BytesIO

import pypdfium2
import pytest

from extraction.errors import DocumentError
from extraction.hints import Hints
from extraction.reader import read, reread
from extraction.reading import Conflict
from tests.extraction.einvoice_samples import UBL
from tests.extraction.sketches import confident, invoice, read_sketch, typeset


def test_a_second_invoice_in_the_file_is_noticed():
    second = invoice(heading="Invoice No: 1043\nDate: 15 March 2026")
    assert read_sketch(f"{invoice()}\n~\n{second}").several_invoices


def hybrid(total, attachment=UBL):
    heading = "Invoice No: R-2041\nDate: 5 March 2025"
    sketch = invoice(
        supplier="^Möwe & Sohn GmbH", heading=heading, items="", totals=f"Total      {total} EUR"
    )
    file = BytesIO()
    with pypdfium2.PdfDocument(typeset(sketch)) as document:
        document.new_attachment("any name.dat").set_data(attachment.encode())
        document.save(file)
    return read(file.getvalue())


def test_xml_embedded_under_any_name_is_used_and_survives_a_second_reading():
    reading = hybrid("1190.00")
    assert (reading.exact, reading.fields["amount_due"].source) == (True, "xml")
    assert reread(reading, Hints()) == reading


def test_a_page_that_contradicts_its_xml_goes_to_review_with_both():
    reading = reread(hybrid("1490.00"), Hints())
    assert reading.conflicts == (Conflict("total", on_page="1490.00", in_xml="1190.00"),)
    assert not confident(reading)


def test_a_broken_attachment_leaves_the_page_to_be_read():
    reading = hybrid("1190.00", UBL[:400])
    assert (reading.exact, reading.value("total")) == (False, "1190.00")


def test_xml_that_is_no_einvoice_is_refused():
    with pytest.raises(DocumentError, match="not an e-invoice"):
        read(b"<?xml version='1.0'?><catalogue/>")


def test_a_second_invoice_in_another_layout_is_noticed_and_remembered():
    second = invoice(supplier="^Birch Paper Ltd", heading="Document no: B-77\nDate: 15 March 2026")
    reading = read_sketch(f"{invoice()}\n~\n{second}")
    assert reading.several_invoices
    assert reread(reading, Hints()).several_invoices


def test_an_invoice_with_its_receipt_is_one_bill():
    receipt = invoice(title="^Receipt", heading="Receipt no: 9001\nDate: 15 March 2026")
    assert not read_sketch(f"{invoice()}\n~\n{receipt}").several_invoices
