"""What the reader makes of awkward invoices."""

from dataclasses import replace
from io import BytesIO

import msgspec
import pypdfium2
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reportlab.lib.pagesizes import LETTER

from extraction.document import Box, Page, PaymentCode, Word
from extraction.errors import DocumentError
from extraction.hints import Buyer, Hints
from extraction.reader import read, reread
from extraction.reading import Conflict, Kind, Reading
from extraction.samples import generate
from reviews.rules.doubts import Thresholds, is_confident
from tests.extraction.einvoice_samples import UBL
from tests.extraction.sketches import TOTALS, invoice, read_sketch, typeset, values

IBAN, OTHER_IBAN = "DE89370400440532013000", "GB29NWBK60161331926819"


def confident(reading):
    return is_confident(reading, Thresholds())


def test_a_plain_invoice_is_read_whole_with_places_and_reasons():
    heading = "Invoice No: A-1042\nDate: 14 March 2026\nDue date: 13 April 2026\nYour order: PO-77"
    reading = read_sketch(invoice(heading=heading, foot=f"VAT No: GB 684 9667 62\nIBAN: {IBAN}"))
    assert {name: field.value for name, field in reading.fields.items()} == {
        "supplier_name": "Acme Widgets Ltd",
        "supplier_tax_id": "GB684966762",
        "invoice_number": "A-1042",
        "invoice_date": "2026-03-14",
        "due_date": "2026-04-13",
        "po_number": "PO-77",
        "currency": "GBP",
        "subtotal": "100.00",
        "tax": "20.00",
        "total": "120.00",
        "iban": IBAN,
    }
    assert confident(reading)
    assert all(field.page == 1 and field.box and field.reason for field in reading.fields.values())
    assert reading.fields["total"].reason == "It is labelled “Total”. The subtotal and the tax add up to it."
    assert [line.amount for line in reading.lines] == ["100.00"]
    assert (reading.page_count, "reader" in reading.versions) == (1, True)
    assert msgspec.json.decode(msgspec.json.encode(reading), type=Reading) == reading


@pytest.mark.parametrize(
    ("printed", "total"),
    [
        ("64,50", "64.50"),
        ("1.190,00", "1190.00"),
        ("1,190.00", "1190.00"),
        ("12'340.50", "12340.50"),
        ("1 190,00", "1190.00"),
        ("12.100,-", "12100.00"),
        ("6,54,321.00", "654321.00"),
        ("(119.00)", "119.00"),
    ],
)
def test_a_total_is_read_in_any_notation(printed, total):
    assert read_sketch(invoice(items="", totals=f"Total EUR      {printed}")).value("total") == total


@pytest.mark.parametrize(
    ("heading", "totals"),
    [
        ("Rechnungsnummer: 77\nRechnungsdatum: 14.03.2026", "Nettobetrag|MwSt. 20 %|Gesamtbetrag"),
        ("Facture n° 77 du 14 mars 2026", "Total HT|TVA 20 %|Total TTC"),
        ("Factuurnummer: 77\nFactuurdatum: 14 maart 2026", "Totaal excl. btw|Btw 20%|Totaal incl. btw"),
        ("Nº de factura: 77\nFecha: 14 de marzo de 2026", "Base imponible|I.V.A. 20%|Total factura"),
        ("Fattura n. 77 del 14 marzo 2026", "Imponibile|IVA 20%|Totale documento"),
        ("Fatura n.º 77\nData de emissão: 14 de março de 2026", "Valor líquido|IVA 20%|Total a pagar"),
        ("Faktura nr 77\nData wystawienia: 14 marca 2026", "Razem netto|VAT 20%|Razem brutto"),
        ("Faktura c. 77\nDatum vystavení: 14. 3. 2026", "Celkem bez DPH|DPH 20 %|Celkem s DPH"),
        ("Fakturanummer: 77\nFakturadatum: 2026-03-14", "Summa exkl. moms|Moms 20 %|Att betala"),
        ("Fakturanr. 77\nFakturadato: 14. marts 2026", "Subtotal|Moms 20 %|I alt"),
        ("Fakturanr: 77\nDato: 14. mars 2026", "Sum eks. mva|Mva 20 %|Å betale"),
        ("Laskun numero: 77\nPäiväys: 14. maaliskuuta 2026", "Veroton|ALV 20 %|Yhteensä"),
    ],
)
def test_each_language_is_read(heading, totals):
    amounts = zip(totals.split("|"), ("100,00", "20,00", "120,00 €"), strict=True)
    rows = "\n".join(f"{label:30}{amount}" for label, amount in amounts)
    reading = read_sketch(invoice(title="", heading=heading, items="", totals=rows))
    found = values(reading, "invoice_number", "invoice_date", "subtotal", "tax", "total")
    assert found == ("77", "2026-03-14", "100.00", "20.00", "120.00")


def undated(lines, supplier="^Acme Widgets"):
    heading = f"Invoice No: 1042\nDate: 05/03/26\n{lines}"
    return invoice(supplier=supplier, heading=heading, customer="", totals=TOTALS.replace("£", "$"))


def test_a_date_with_no_clue_to_its_order_goes_to_review_with_both_readings():
    reading = read_sketch(undated(""))
    field = reading.fields["invoice_date"]
    assert {field.value, field.alternatives[0].value} == {"2026-03-05", "2026-05-03"}
    assert "other way round" in field.reason
    assert not confident(reading)


@pytest.mark.parametrize(
    ("lines", "day"),
    [
        ("Delivery date: 27/02/26", "2026-03-05"),
        ("Delivery date: 04/27/26", "2026-05-03"),
        ("Due date: 04/04/26\nTerms: Net 30", "2026-03-05"),
        ("Due date: 06/02/26\nTerms: Net 30", "2026-05-03"),
    ],
)
def test_other_dates_and_the_terms_settle_the_order(lines, day):
    field = read_sketch(undated(lines)).fields["invoice_date"]
    assert (field.value, field.confidence > 0.9) == (day, True)


def test_the_country_settles_the_order():
    american = read_sketch(undated("", "^Acme Widgets\n12 Elm Street\nDayton, OH 45402"), paper=LETTER)
    british = read_sketch(invoice(heading="Invoice No: 1042\nDate: 05/03/26"))
    assert (american.value("invoice_date"), british.value("invoice_date")) == ("2026-05-03", "2026-03-05")
    assert confident(american)
    assert confident(british)


@pytest.mark.parametrize(
    ("terms", "due"),
    [
        ("Payment terms: Net 30", "2026-04-13"),
        ("Payable within 10 days less 2% discount, 30 days net", "2026-04-13"),
        ("Due on receipt", "2026-03-14"),
        ("Terms: 30 days end of month", None),
        ("Goods may be returned within 14 days.", None),
    ],
)
def test_a_due_date_follows_only_from_plain_terms(terms, due):
    assert read_sketch(invoice(foot=terms)).value("due_date") == due


CUSTOMER_FIRST = f"Harbour Tools GmbH\nKaistraße 4\n20457 Hamburg\nUSt-IdNr. DE136695976\nIBAN {OTHER_IBAN}"
SUPPLIER_LINE = "Acme Widgets GmbH · Mühlweg 12 · 04109 Leipzig"


def test_a_supplier_that_is_only_in_the_footer_is_found():
    foot = "\n" * 30 + f"{SUPPLIER_LINE}\nUSt-IdNr. DE811223344 · IBAN {IBAN}"
    reading = read_sketch(invoice(supplier=f"Bill to:\n{CUSTOMER_FIRST}", customer="", foot=foot))
    found = values(reading, "supplier_name", "supplier_tax_id", "iban")
    assert found == ("Acme Widgets GmbH", "DE811223344", IBAN)


def test_a_supplier_that_is_only_in_the_sender_line_is_found():
    reading = read_sketch(invoice(supplier=f"{SUPPLIER_LINE}\n\n{CUSTOMER_FIRST}", customer=""))
    assert values(reading, "supplier_name", "supplier_tax_id", "iban") == ("Acme Widgets GmbH", None, None)


def test_a_lone_address_is_not_confidently_the_suppliers():
    assert not confident(read_sketch(invoice(supplier=f"\n\n\n\n\n\n{CUSTOMER_FIRST}", customer="")))


def test_our_own_details_are_never_taken_for_the_suppliers():
    sketch = invoice(supplier=f"From:\n{CUSTOMER_FIRST}", customer="")
    names = ("supplier_name", "supplier_tax_id", "iban")
    assert values(read_sketch(sketch), *names) == ("Harbour Tools GmbH", "DE136695976", OTHER_IBAN)
    reading = read_sketch(sketch, Hints(Buyer("Harbour Tools", "136 695 976", (OTHER_IBAN,))))
    assert values(reading, *names) == (None, None, None)
    assert reading.fingerprints == ()


def test_an_account_that_will_be_debited_is_not_the_suppliers():
    assert read_sketch(invoice(foot=f"Paid by direct debit from your account {IBAN}")).value("iban") is None


@pytest.mark.parametrize(
    ("rows", "due", "is_sure"),
    [
        ("Deposit paid|-50.00\nBalance due|70.00", "70.00", True),
        ("Previous balance|500.00\nAmount due|620.00", "620.00", False),
        ("Amount paid|120.00", "0.00", True),
        ("Commission|-18.00\nAmount payable|102.00", "102.00", True),
        ("If paid by 24 March 2026|117.60", None, True),
        ("Amount due|95.00", "95.00", False),
    ],
)
def test_the_total_and_the_amount_due_are_kept_apart(rows, due, is_sure):
    lines = "".join(f"\n{'':25}{row.split('|')[0]:28}{row.split('|')[1]}" for row in rows.split("\n"))
    reading = read_sketch(invoice(totals=TOTALS + lines))
    assert (*values(reading, "total", "amount_due"), confident(reading)) == ("120.00", due, is_sure)


def test_an_invoice_for_a_deposit_is_not_taken_for_paid():
    reading = read_sketch(invoice(items="Deposit          120.00", totals="Total          £120.00"))
    assert values(reading, "total", "amount_due") == ("120.00", None)


def test_a_paid_stamp_leaves_nothing_due_and_asks_for_a_look():
    reading = read_sketch(invoice(foot="^PAID"))
    assert (*values(reading, "total", "amount_due"), confident(reading)) == ("120.00", "0.00", False)


def test_what_a_deposit_leaves_is_not_confidently_the_total():
    rows = "Subtotal          £100.00\nLess deposit      £30.00\nBalance due       £70.00"
    reading = read_sketch(invoice(totals=rows))
    assert reading.value("total") == "100.00" or not confident(reading)


@pytest.mark.parametrize(
    "totals",
    [
        "Net          VAT          Total\n100.00       20.00        £120.00",
        f"Carried forward          100.00\n~\nBrought forward          100.00\n{TOTALS}",
        f"{TOTALS}\n~\n{invoice(title='^Invoice (copy)')}",
        "Rate      Net        VAT        Gross\n25%       75.00      18.75      93.75\n"
        "5%        25.00      1.25       26.25\nTotal     100.00     20.00      £120.00",
        "Subtotal       100.00\nCGST 10%       10.00\nSGST 10%       10.00\nTotal          £120.00",
        "Tutar          100.00\nKDV 20%        20.00\nToplam         £120.00",
    ],
    ids=["under labels", "later page", "with a copy", "grid of rates", "two taxes", "unknown words"],
)
def test_there_is_one_right_total_however_it_is_set_out(totals):
    reading = read_sketch(invoice(totals=totals))
    assert values(reading, "tax", "total") == ("20.00", "120.00")
    assert not reading.several_invoices


def test_stated_charges_become_the_adjustment():
    rows = "Subtotal   100.00\nDiscount   10.00\nShipping   4.95\nVAT        18.00\nTotal      £112.95"
    reading = read_sketch(invoice(totals=rows))
    assert (reading.adjustment, confident(reading)) == ("-5.05", True)


def test_sums_that_disagree_are_reported_as_printed():
    reading = read_sketch(invoice(totals=TOTALS.replace("£120.00", "£150.00")))
    assert values(reading, "subtotal", "tax", "total") == ("100.00", "20.00", "150.00")
    assert not confident(reading)


@pytest.mark.parametrize(
    ("title", "heading", "totals"),
    [
        ("^Credit Note", "Credit note no: C-7\nInvoice No: 1042\nDate: 14 March 2026", TOTALS),
        ("^Credit Note C-7", "Date: 14 March 2026\nCredit for invoice 1042 of 2 March 2026", TOTALS),
        ("^CREDIT\n^NOTE", "Number: C-7\nDate: 14 March 2026", TOTALS),
        ("^Invoice", "Invoice No: C-7\nDate: 14 March 2026", "Total          -£120.00"),
    ],
)
def test_a_credit_note_has_its_own_number_and_a_positive_total(title, heading, totals):
    reading = read_sketch(invoice(title=title, heading=heading, totals=totals))
    assert reading.kind is Kind.CREDIT_NOTE
    assert values(reading, "invoice_number", "invoice_date", "total") == ("C-7", "2026-03-14", "120.00")


@pytest.mark.parametrize(
    ("title", "name"),
    [
        ("Quotation", "a quote"),
        ("Purchase Order", "an order"),
        ("Pro forma invoice", "a pro forma invoice"),
        ("Statement", "a statement of account"),
        ("Payment reminder", "a payment reminder"),
        ("Remittance advice", "a remittance advice"),
        ("Lieferschein", "a delivery note"),
    ],
)
def test_other_documents_are_not_payable_and_say_why(title, name):
    reading = read_sketch(invoice(title=f"^{title}", heading="No: 1042\nDate: 14 March 2026"))
    assert (reading.kind, reading.kind_reason) == (Kind.OTHER, f"It looks like {name}.")
    assert reading.kind_confidence > 0.9


def test_a_letter_is_no_invoice():
    reading = read_sketch(invoice(title="", heading="Dear Ms Price,", items="We have moved.", totals=""))
    assert (reading.kind, reading.kind_confidence > 0.9) == (Kind.OTHER, True)


def test_a_disclaimer_in_the_small_print_sends_an_invoice_to_review():
    reading = read_sketch(invoice(foot="This is not a tax invoice."))
    assert "pro forma" in reading.kind_reason
    assert not confident(reading)


def test_a_letter_spaced_title_is_read():
    assert read_sketch(invoice(title="^C R E D I T  N O T E")).kind is Kind.CREDIT_NOTE


def test_a_watermark_and_rotated_text_do_not_disturb_the_reading():
    def decorate(canvas):
        canvas.saveState()
        canvas.rotate(90)
        canvas.drawString(500, -20, "Form 4471 Total 999.00")
        canvas.rotate(-45)
        canvas.setFont("Helvetica", 70)
        canvas.drawString(480, 330, "COPY")
        canvas.restoreState()

    reading = read_sketch(invoice(), decorate=decorate)
    assert values(reading, "supplier_name", "invoice_number", "total") == (
        "Acme Widgets Ltd",
        "1042",
        "120.00",
    )


def test_a_second_invoice_in_the_file_is_noticed():
    second = invoice(heading="Invoice No: 1043\nDate: 15 March 2026")
    assert read_sketch(f"{invoice()}\n~\n{second}").several_invoices


def test_two_numbers_under_one_label_go_to_review_with_both():
    field = read_sketch(invoice(heading="Invoice No: 1042\nInvoice No: 2077")).fields["invoice_number"]
    assert (field.value, field.reason) == ("1042", "It could also be 2077.")
    assert field.confidence < 0.6


@pytest.mark.parametrize(
    ("address", "sign", "currency", "is_sure"),
    [
        ("Dayton, OH 45402", "$", "USD", True),
        ("Toronto, ON M5K 1E7", "$", "CAD", True),
        ("Sydney NSW 2000", "$", "AUD", True),
        ("Toronto, ON M5K 1E7", "US$", "USD", True),
        ("0150 Oslo, Norway", "kr ", "NOK", True),
        ("Leeds LS1 4AB", "", "GBP", False),
    ],
)
def test_a_shared_currency_sign_is_settled_by_the_country(address, sign, currency, is_sure):
    sketch = invoice(supplier=f"^Acme Widgets Ltd\n{address}", customer="", totals=TOTALS.replace("£", sign))
    field = read_sketch(sketch).fields["currency"]
    assert (field.value, field.confidence > 0.9) == (currency, is_sure)


def test_a_word_that_is_also_a_currency_code_does_not_confidently_become_the_currency():
    items = "CAD drawings for the new shed          $100.00"
    sketch = invoice(supplier="^Acme Widgets Ltd", customer="", items=items, totals=TOTALS.replace("£", "$"))
    reading = read_sketch(sketch)
    assert reading.value("currency") == "USD" or not confident(reading)


def test_a_brand_is_in_doubt_when_a_company_signs_the_page():
    foot = "\n" * 36 + "Millbrook Trading Ltd, registered in England"
    field = read_sketch(invoice(supplier="From:\n^Zapp", foot=foot)).fields["supplier_name"]
    assert field.value == "Millbrook Trading Ltd" or "Millbrook Trading Ltd" in field.reason


def with_words(reading, change):
    pages = tuple(replace(page, words=tuple(map(change, page.words))) for page in reading.pages)
    return reread(replace(reading, pages=pages), Hints())


def test_text_in_any_script_survives():
    reading = with_words(
        read_sketch(invoice()), lambda w: replace(w, text=w.text.replace("Acme", "Ωμέγα北京"))
    )
    assert reading.value("supplier_name") == "Ωμέγα北京 Widgets Ltd"


def test_a_faint_number_on_a_scan_goes_to_review():
    def scanned(word):
        return replace(word, ocr_score=0.8 if word.text == "1042" else 1)

    field = with_words(read_sketch(invoice()), scanned).fields["invoice_number"]
    assert (field.value, field.source, field.reason) == ("1042", "ocr", "The scan is hard to read here.")


def test_a_payment_code_supplies_the_name_and_the_account():
    reading = read_sketch(invoice(supplier=""))
    code = PaymentCode("epc", Box(0, 0, 0.1, 0.1), {"supplier_name": "Acme Widgets Ltd", "iban": IBAN})
    reading = reread(replace(reading, pages=(replace(reading.pages[0], codes=(code,)),)), Hints())
    assert values(reading, "supplier_name", "iban") == ("Acme Widgets Ltd", IBAN)
    assert reading.fields["iban"].source == "code"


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


def test_a_blank_page_is_no_invoice():
    reading = reread(Reading(Kind.OTHER, 0, pages=(Page(1, 595, 842, ()),)), Hints())
    assert (reading.kind, reading.fields) == (Kind.OTHER, {})


@pytest.mark.parametrize("seed", range(5000, 5030))
def test_a_generated_invoice_is_never_confidently_wrong(seed):
    sample = generate(seed)
    reading = read(sample.data)
    names = sample.answers.keys() & {"invoice_number", "invoice_date", "currency", "total"}
    is_right = reading.kind is sample.kind and all(
        reading.value(name) in sample.answers[name] for name in names
    )
    assert is_right or not confident(reading)


PIECES = [
    *f"{invoice()} IBAN {IBAN} paid To: ( ) / - % # · 05/03/26 a@b.example © 0 Net 30 days".split(),
    " ",
]


@st.composite
def words(draw):
    left, top = draw(st.integers(0, 12)) / 20, draw(st.integers(0, 8)) / 70
    box = Box(
        left, top, left + draw(st.sampled_from([0, 0.045])), top + draw(st.sampled_from([0, 0.012, 0.3]))
    )
    text = draw(st.sampled_from(PIECES) | st.text(max_size=6))
    return Word(text, box, draw(st.sampled_from([0, 9, 20])), ocr_score=draw(st.sampled_from([None, 0.9])))


@settings(derandomize=True, deadline=None, max_examples=100, database=None)
@given(st.lists(words(), max_size=60))
def test_any_jumble_of_words_gives_a_reading(jumble):
    reading = reread(Reading(Kind.OTHER, 0, pages=(Page(1, 595, 842, tuple(jumble)),)), Hints())
    assert all(0 <= field.confidence <= 1 and field.reason for field in reading.fields.values())
