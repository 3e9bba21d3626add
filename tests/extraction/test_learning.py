"""What a confirmed invoice teaches about the supplier's next one."""

import msgspec

from extraction.hints import Hints, Lesson
from extraction.learning import learn
from extraction.reader import reread
from tests.extraction.sketches import TOTALS, invoice, read_sketch


def confirm(sketch, **corrections):
    reading = read_sketch(sketch)
    confirmed = {name: field.value for name, field in reading.fields.items()} | corrections
    return learn(reading, {name: value for name, value in confirmed.items() if value})


def taught(sketch, *lessons):
    return reread(read_sketch(sketch), Hints(lessons=lessons))


def oddly_labelled(number):
    return invoice(heading=f"Date: 14 March 2026\nOur ref: 88{number}\nDocket code word: K/{number}")


def plainly_labelled(number):
    return invoice(heading=f"Invoice No: {number}\nCustomer No: 5500\nDate: 14 March 2026\nBatch: 9{number}")


def test_one_correction_teaches_where_the_number_stands():
    assert read_sketch(oddly_labelled(102)).value("invoice_number") != "K/102"
    field = taught(oddly_labelled(102), confirm(oddly_labelled(101), invoice_number="K/101")).fields[
        "invoice_number"
    ]
    assert field.value == "K/102"


def test_a_number_in_the_middle_of_a_sentence_can_be_taught():
    def in_prose(number):
        return invoice(heading=f"Date: 14 March 2026\nEntered as Q {number} by our office")

    assert (
        taught(in_prose(102), confirm(in_prose(101), invoice_number="Q 101")).value("invoice_number")
        == "Q 102"
    )


def test_a_name_that_is_only_in_the_logo_is_remembered():
    lesson = confirm(invoice(supplier=""), supplier_name="Acme Widgets Ltd")
    field = taught(invoice(supplier=""), lesson).fields["supplier_name"]
    assert (field.value, field.confidence > 0.9) == ("Acme Widgets Ltd", True)


def dated(day, extra=""):
    heading = f"Invoice No: 1042\nDate: {day}\n{extra}"
    return invoice(supplier="^Acme Widgets", heading=heading, customer="", totals=TOTALS.replace("£", "$"))


def test_the_order_of_dates_and_the_currency_are_remembered():
    lesson = confirm(dated("05/03/26"), invoice_date="2026-03-05", currency="NZD")
    fields = taught(dated("07/04/26"), lesson).fields
    assert (fields["invoice_date"].value, fields["currency"].value) == ("2026-04-07", "NZD")
    assert min(fields["invoice_date"].confidence, fields["currency"].confidence) > 0.9


def test_what_the_document_shows_outranks_a_habit():
    lesson = confirm(dated("05/03/26"), invoice_date="2026-03-05", currency="NZD")
    reading = taught(dated("07/04/26", "Due date: 07/31/26").replace("$", "€"), lesson, lesson)
    assert (reading.value("invoice_date"), reading.value("currency")) == ("2026-07-04", "EUR")


def test_a_correction_to_something_labelled_otherwise_is_ignored():
    slip = confirm(plainly_labelled(101), invoice_number="5500")
    field = taught(plainly_labelled(102), slip).fields["invoice_number"]
    assert (field.value, field.confidence > 0.9) == ("102", True)


def test_a_value_that_is_not_on_the_page_teaches_no_place():
    assert "total" not in {place.field for place in confirm(invoice(), total="999.00").places}


def test_a_lone_correction_against_a_clear_label_only_asks_for_a_look():
    slip = confirm(plainly_labelled(101), invoice_number="9101")
    field = taught(plainly_labelled(102), slip).fields["invoice_number"]
    assert (field.value, field.alternatives[0].value, field.confidence < 0.9) == ("102", "9102", True)


def test_one_good_lesson_outvotes_a_bad_one_and_two_corrections_overrule_a_label():
    slip, good = confirm(plainly_labelled(101), invoice_number="9101"), confirm(plainly_labelled(100))
    assert taught(plainly_labelled(102), slip, good).fields["invoice_number"].confidence > 0.9
    assert taught(plainly_labelled(102), slip, good).value("invoice_number") == "102"
    assert taught(plainly_labelled(102), slip, slip).value("invoice_number") == "9102"


def test_a_lone_correction_overrules_a_label_when_the_sums_are_on_its_side():
    def with_tax_column(net):
        amounts = f"{net:<12.2f}{net * 0.2:<12.2f}£{net * 1.2:.2f}"
        rows = (f"{'Description':30}{'Price':12}{'VAT':12}Incl. VAT", f"{'Widgets':30}{amounts}")
        return invoice(items="\n".join((*rows, f"{'Grand Total':30}{amounts}")), totals="")

    lesson = confirm(with_tax_column(100), total="120.00")
    assert taught(with_tax_column(200), lesson).value("total") == "240.00"


def test_a_corrected_answer_is_not_given_again_and_a_second_confirmation_settles_it():
    sketch = invoice(totals=TOTALS.replace("£", ""), foot="Registered in England with a capital of £1,000.00")
    lesson = confirm(sketch, currency="USD")
    once, twice = (taught(sketch, *[lesson] * times).fields["currency"] for times in (1, 2))
    assert read_sketch(sketch).value("currency") == "GBP"
    assert (once.value, once.confidence < 0.9) == ("USD", True)
    assert (twice.value, twice.confidence > 0.9) == ("USD", True)


def test_a_cleared_order_number_stays_cleared_but_an_account_is_never_hidden():
    sketch = invoice(heading="Invoice No: 1042\nOrder No: 5512", foot="IBAN DE89370400440532013000")
    reading = taught(sketch, confirm(sketch, po_number=None, iban=None))
    assert read_sketch(sketch).value("po_number") == "5512"
    assert (reading.value("po_number"), reading.value("iban")) == (None, "DE89370400440532013000")


def test_a_lesson_is_stored_as_json_and_described_in_sentences():
    lesson = confirm(invoice(heading="Invoice No: A-1042\nDate: 14/03/2026"))
    assert msgspec.json.decode(msgspec.json.encode(lesson), type=Lesson) == lesson
    assert set(lesson.describe()) >= {
        "The supplier is called Acme Widgets Ltd.",
        "Dates give the day before the month.",
        "The invoice number is labelled “Invoice No”.",
    }


def test_fingerprints_mark_the_sender_and_not_the_invoice():
    first, second = (read_sketch(plainly_labelled(number)).fingerprints for number in (1101, 1102))
    other = read_sketch(invoice(supplier="^Birch Paper Ltd\n9 Kiln Lane\nYork YO1 7HH")).fingerprints
    assert first == second != ()
    assert set(first).isdisjoint(other)


def test_a_date_in_the_place_of_a_missing_order_number_is_no_order():
    def heading(last):
        return invoice(heading=f"Invoice number:    A-101\n{last}")

    lesson = confirm(heading("Purchase order:    PO-4128"))
    assert taught(heading("Invoice date:  28 December 2026"), lesson, lesson).value("po_number") is None
