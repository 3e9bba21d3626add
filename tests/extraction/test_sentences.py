"""What counts as the same sentence from one invoice to the next, and which text is compared at all."""

from dataclasses import replace
from datetime import date
from decimal import Decimal

import pytest

from bench.training.layouts.drawing import draw
from extraction.reader import read
from extraction.sentences import find_sentences, wording_key
from reviews.demo.samples import Item, showcase_style
from tests.support.bills import make_bill, text_pdf


def texts(pdf):
    return [sentence.text for sentence in find_sentences(read(pdf))]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Please pay 119.00 by Friday, 3 April 2026.", "PLEASE pay 1,200.50 by Monday 12 October 2027"),
        ("Zahlbar bis 3. März, Beleg RE-2026/0A7", "Zahlbar bis 14. Dezember, Beleg RE-2027/11B"),
        ("Pay at pay.example.com/i/aXbQ", "Pay at pay.example.com/i/zzKt"),
        ("Échéance à réception", "Echeance a reception"),
        ("VAT 0.0%", "VAT 20.0%"),
    ],
)
def test_figures_dates_codes_and_spelling_do_not_count(one, other):
    assert wording_key(one) == wording_key(other) != ""


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Payment is now due.", "Payment is not due."),
        ("Plaťte převodem.", "Neplaťte převodem."),
        ("Paid: 0.00", "Paid: 119.00"),
        ("☐ Paid", "☒ Paid"),
        ("请于2026年3月付款", "请勿于2026年3月付款"),
        ("결제 완료", "결재 안료"),
        ("Оплатите счёт", "Не оплачивайте счёт"),
        ("12.03.2026", "BETALT-12.03.2026"),
    ],
)
def test_a_small_change_of_meaning_counts_in_any_script(one, other):
    assert wording_key(one) != wording_key(other)


def test_words_that_ocr_joins_to_a_figure_still_count():
    assert wording_key("Donotpay2026", is_scanned=True) != wording_key("Pleasepay2026", is_scanned=True)


def test_a_wrapped_sentence_is_one_and_two_on_a_line_are_two():
    found = texts(text_pdf("Thank you for your order. We hope to serve you again.", "Invoice 12"))
    assert found == ["Thank you for your order.", "We hope to serve you again.", "Invoice 12"]
    note = "We will take this amount from the account that you gave us when you signed the contract " * 2
    assert note.strip() in texts(draw(make_bill(note=note)).data)


@pytest.mark.parametrize("style", range(6))
def test_other_items_dates_and_amounts_bring_no_new_sentence(style):
    first = make_bill()
    items = (Item("Toner, black", Decimal(3), Decimal("411.20")), Item("Staples", Decimal(1), Decimal(4)))
    second = replace(make_bill(), items=items, issued=date(2026, 9, 28), due=date(2026, 10, 28))
    keys = [
        {sentence.key for sentence in find_sentences(read(draw(bill, showcase_style(style, "en_GB")).data))}
        for bill in (first, second)
    ]
    assert len(keys[0]) > 10
    assert keys[1] == keys[0]
