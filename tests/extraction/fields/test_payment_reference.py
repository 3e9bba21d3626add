"""The reference to quote with a payment is taken only where it is beyond doubt."""

import pytest

from extraction.reader import read
from tests.support.bills import text_pdf


@pytest.mark.parametrize(
    ("lines", "reference"),
    [
        (["Please quote RF18 5390 0754 7034 when you pay."], "RF18 5390 0754 7034"),
        (["Mededeling: ***090/9337/55493***"], "+++090/9337/55493+++"),
        (["Verwendungszweck: KD-204/88"], "KD-204/88"),
        (["Betalingskenmerk 1234 5678 9012 3456"], "1234 5678 9012 3456"),
        (["Please quote RF19 5390 0754 7034 when you pay."], ""),
        (["Verwendungszweck: Ihre Rechnungsnummer"], ""),
        (["Payment reference: 1111", "Payment reference: 2222"], ""),
    ],
)
def test_a_printed_reference(lines, reference):
    assert read(text_pdf("Invoice 42", "Total 10.00 EUR", *lines)).payment_reference == reference


def test_an_einvoice_states_its_reference():
    xml = b"""<Invoice xmlns="urn:oasis:names:specification:ubl:schema:xsd:Invoice-2"
        xmlns:a="urn:oasis:names:specification:ubl:schema:xsd:CommonAggregateComponents-2"
        xmlns:b="urn:oasis:names:specification:ubl:schema:xsd:CommonBasicComponents-2">
        <b:ID>42</b:ID><a:PaymentMeans><b:PaymentID>K-77 / 42</b:PaymentID></a:PaymentMeans></Invoice>"""
    assert read(xml).payment_reference == "K-77 / 42"
