"""The accounts that a page gives."""

import pytest

from extraction.hints import Buyer, Hints
from tests.extraction.sketches import IBAN, OTHER_IBAN, invoice, read_sketch, values

UK, US = ("201453", "40718265"), ("021000021", "000123456789")


def accounts(reading):
    return [account.iban or (account.bank_code, account.account_number) for account in reading.accounts]


@pytest.mark.parametrize(
    ("foot", "account"),
    [
        ("Sort code: 20-14-53\nAccount number: 40718265", UK),
        ("Account No. 40718265, Sort Code 20 14 53", UK),
        ("Sort code        201453\nAccount          4071 8265", UK),
        ("Sort code        Account number\n20-14-53         40718265", UK),
        ("Sort-code: 20–14–53\nKontonummer: 40718265", UK),
        ("Collected by direct debit.\n\nBank details\nSort code 20-14-53\nAccount 40718265", UK),
        ("S/C 20-14-53 A/C 40718265", UK),
        ("Bank: Barclays 20-14-53 40718265", UK),
        ("Sort code / account: 20-14-53 / 40718265", UK),
        ("Customer account no: 55512345\nSort code: 20-14-53\nAccount no: 40718265", UK),
        ("Please pay to sort code 20-14-53, account\nnumber 40718265.", UK),
        ("Routing number (ACH): 021000021\nAccount #: 000123456789", US),
        ("ABA 021000021      Acct 000123456789", US),
    ],
)
def test_a_bank_code_is_read_with_its_account_number(foot, account):
    reading = read_sketch(invoice(foot=foot))
    assert (values(reading, "bank_code", "account_number"), accounts(reading)) == (account, [account])


@pytest.mark.parametrize(
    "foot", ["Account number: 40718265", "Delivered 20-03-26, phone 020794600", "Company no. SC 201453"]
)
def test_other_numbers_are_no_account(foot):
    reading = read_sketch(invoice(foot=foot))
    assert (values(reading, "bank_code", "account_number"), reading.accounts) == ((None, None), ())


def test_a_routing_number_with_a_wrong_check_digit_is_doubtful():
    reading = read_sketch(invoice(foot="Routing number: 021000022\nAccount number: 123456789"))
    assert reading.fields["bank_code"].confidence < 0.8


def test_every_account_is_listed_once_even_up_the_margin():
    def decorate(canvas):
        canvas.rotate(90)
        canvas.setFont("Helvetica", 7)
        canvas.drawString(200, -20, f"IBAN {IBAN}")

    foot = f"IBAN: {OTHER_IBAN}\nSort code: 60-16-13\nAccount: 31926819\n\n\n"
    foot += "Sort code: 20-14-53\nAccount: 40718265"
    assert accounts(read_sketch(invoice(foot=foot), decorate=decorate)) == [OTHER_IBAN, IBAN, UK]


@pytest.mark.parametrize("account", [f"IBAN {IBAN}", "sort code 20-14-53, account 40718265"])
def test_the_account_that_is_debited_is_the_buyers(account):
    reading = read_sketch(invoice(foot=f"The amount will be debited from your account:\n{account}"))
    assert (reading.accounts, reading.value("bank_code")) == ((), None)


def test_an_account_that_is_labelled_as_the_buyers_is_not_the_suppliers():
    reading = read_sketch(invoice(foot=f"Compte à débiter :\nIBAN {IBAN}"))
    assert (reading.accounts, reading.value("iban")) == ((), None)


def test_talk_of_a_failed_debit_hides_no_account():
    reading = read_sketch(invoice(foot=f"Your direct debit failed. Please transfer the amount to {IBAN}"))
    assert accounts(reading) == [IBAN]


def test_the_buyers_known_account_is_left_out_in_both_forms():
    foot = f"IBAN: {OTHER_IBAN}\nSort code: 60-16-13\nAccount: 31926819"
    assert read_sketch(invoice(foot=foot), Hints(Buyer(ibans=(OTHER_IBAN,)))).accounts == ()
