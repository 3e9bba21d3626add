"""What is left to pay after deposits, credits, retentions and earlier invoices, in any language."""

import pytest

from tests.extraction.sketches import confident, invoice, read_sketch, values

ITEMS = """\
Description              Qty      Price              Amount
Shelving                 4        215.00             860.00
Fitting                  2        70.00              140.00"""
SUMS = "Subtotal|1,000.00\nVAT 20%|200.00\nTotal|£1,200.00"

# Net, tax, total, a payment, a retention, what is due, and a balance in the buyer's favour.
WORDS = {
    "en": "Subtotal|VAT|Total|Payments on account|Retention|Amount due|Your credit",
    "de": "Netto|MwSt.|Rechnungsbetrag|Geleistete Abschläge|Sicherheitseinbehalt|Zahlbetrag|Ihr Guthaben",
    "fr": "Total HT|TVA|Total TTC|Acomptes versés|Retenue de garantie|Net à payer|Solde en votre faveur",
    "nl": "Subtotaal|BTW|Totaal|Betaalde voorschotten|Inhouding|Te betalen|Uw tegoed",
    "es": "Base imponible|IVA|Total factura|Pagos a cuenta|Retención|Total a pagar|Saldo a su favor",
    "it": "Imponibile|IVA|Totale fattura|Acconti|Ritenuta|Netto a pagare|Saldo a vostro credito",
    "pt": "Subtotal|IVA|Total|Adiantamentos|Retenção na fonte|Total a pagar|Saldo a seu favor",
    "pl": "Netto|VAT|Razem|Zaliczki|Kaucja gwarancyjna|Do zaplaty|Nadplata",
    "cs": "Základ|DPH|Celkem|Zaplacené zálohy|Zádržné|K úhrade|Preplatek",
    "sv": "Netto|Moms|Totalt|Förskott|Innehållet belopp|Att betala|Tillgodo",
    "da": "Subtotal|Moms|I alt|Betalt aconto|Tilbageholdt|Til betaling|Til gode",
    "nb": "Netto|MVA|Totalt|Betalt akonto|Innestående|Å betale|Til gode",
    "fi": "Veroton|ALV|Yhteensä|Maksetut ennakot|Pidätys|Maksettava|Liikasuoritus",
}


def table(rows):
    """Rows of `label|amount`, set under the lines. Other text stands as it is."""
    parted = (row.partition("|") for row in rows.split("\n"))
    return "\n".join(f"{'':12}{label:41}{amount}" if amount else label for label, _, amount in parted)


def read_totals(after="", sums=SUMS, **parts):
    return read_sketch(invoice(**{"items": ITEMS, "totals": table(f"{sums}\n{after}")} | parts))


def paid(reading):
    """What a bank file would hold."""
    return min(filter(None, values(reading, "total", "amount_due")), key=float)


@pytest.mark.parametrize("language", WORDS)
def test_deductions_are_read_in_each_language(language):
    net, tax, total, payment, retention, due, credit = WORDS[language].split("|")
    sums = f"{net}|1.000,00\n{tax} 20%|200,00\n{total}|1.200,00 EUR"
    for after, left, is_sure in (
        (f"{payment}|300,00\n{retention} 5%|60,00\n{due}|840,00", "840.00", True),
        (f"{payment}|1.460,00\n{credit}|260,00", "0.00", True),
        (f"{payment}|1.460,00\n{due}|-260,00", "0.00", True),
        (f"{retention} 5%|60,00", "1140.00", False),
    ):
        reading = read_totals(after, sums, items="")
        assert (reading.kind, *values(reading, "total", "amount_due")) == ("invoice", "1200.00", left), after
        assert (reading.fields["amount_due"].confidence > 0.8, reading.remarks) == (is_sure, ()), after


@pytest.mark.parametrize(
    ("after", "left"),
    [
        ("Less credit CN-7|240.00\nDue|960.00", "960.00"),
        ("Less credit note CN-7|-240.00\nLess credit note CN-9|-35.00\nBalance due|925.00", "925.00"),
        ("CIS deduction 20% of 140.00|28.00\nAmount payable|1,172.00", "1172.00"),
        ("Deposit|-300.00\nTotal|900.00\nRetention|-45.00\nAmount due|855.00", "855.00"),
        ("Deposit|-315.30\nRounding|0.30\nAmount due|885.00", "885.00"),
        ("Invoice 1031|400.00\nInvoice 1037|500.00\nAmount due|300.00", "300.00"),
        ("Visa 4417|-1,200.00\nBalance|0.00", "0.00"),
        ("Previous balance|-85.00\nAmount due|1,115.00", "1115.00"),
        ("Your credit|50.00\nAmount due|1,150.00", "1150.00"),
    ],
)
def test_plain_deductions_need_no_review(after, left):
    reading = read_totals(after)
    assert (*values(reading, "total", "amount_due"), reading.remarks) == ("1200.00", left, ())
    assert confident(reading)


@pytest.mark.parametrize(
    ("after", "left"),
    [
        ("Elöleg|300.00\nFizetendö|900.00", "900.00"),
        ("Elöleg|-300.00", "900.00"),
        ("Ettemaks|300.00\nTagatis|45.00\nTasuda|855.00", "855.00"),
        ("Avans|1,460.00\nIade|260.00", "0.00"),
        ("Ödenen|1,200.00\nKalan|0.00", "0.00"),
        ("Ödenen|-1,200.00", "0.00"),
        ("\nWe have received your deposit of £300.00.", "900.00"),
        ("\nOnly £900.00 is due, since you paid £300.00 in February.", "900.00"),
        ("Deposit required 30%|360.00", "360.00"),
        ("Mastercard|1,200.00", "0.00"),
        ("\nZadrzano 5% (60.00) do 14.03.2027.\nUplatite £1,140.00 na nas racun.", "1140.00"),
        ("\nA retention of 3% (£36.00) is held until 14 March 2027.", "1164.00"),
        ("\nWe ask for £480.00 now.\n\nBalance due on completion|720.00", "480.00"),
    ],
)
def test_a_deduction_in_unknown_words_is_offered_for_review(after, left):
    reading = read_totals(after)
    assert (*values(reading, "total", "amount_due"), confident(reading)) == ("1200.00", left, False)


STAGES = """\
{0:28}Net           VAT 20%      Gross
{1:28}300.00        60.00        360.00
{2:28}450.00        90.00        540.00
{3:28}250.00        50.00        300.00"""


@pytest.mark.parametrize(
    "labels",
    [
        ("Billed so far", "Stage invoice 1031", "Stage invoice 1037", "Final payment"),
        ("Eddig", "Részszámla 1031", "Részszámla 1037", "Hátralék"),
        ("", "1. Abschlag 02.02.2026", "2. Abschlag 02.03.2026", "Verbleibend"),
    ],
)
@pytest.mark.parametrize("between", ["\n", "\n~\n"])
def test_a_final_invoice_asks_only_for_what_its_stage_invoices_leave(labels, between):
    reading = read_totals(between + STAGES.format(*labels))
    assert values(reading, "subtotal", "tax", "total", "amount_due") == (
        "1000.00",
        "200.00",
        "1200.00",
        "300.00",
    )
    assert reading.remarks == ()


@pytest.mark.parametrize("heading", ["Invoice no.", "Számlaszám"])
@pytest.mark.parametrize("ending", ["Remaining|300.00", "Please transfer £300.00 by 14 April."])
def test_stage_invoices_may_be_listed_by_number_and_date(heading, ending):
    grid = f"""
{heading:17}Date            Net        VAT        Gross
1031             02.02.2026      300.00     60.00      360.00
1037             02.03.2026      450.00     90.00      540.00
Total                            750.00     150.00     900.00
"""
    reading = read_totals(f"{grid}\n{ending}")
    assert (*values(reading, "total", "amount_due"), reading.remarks) == ("1200.00", "300.00", ())


@pytest.mark.parametrize(
    ("rows", "left"),
    [("Deposit|-300.00\nTotal|£900.00", "900.00"), ("Payments|-1,460.00\nTotal|-£260.00", "0.00")],
)
def test_payments_may_follow_the_tax_with_no_total_between(rows, left):
    reading = read_totals(sums=f"Subtotal|1,000.00\nVAT 20%|200.00\n{rows}")
    assert (reading.kind, paid(reading)) == ("invoice", left)


@pytest.mark.parametrize(
    ("sums", "own"),
    [("", "1000.00"), ("Subtotal|1,000.00", "1000.00"), ("Subtotal|1,000.00\nVAT|200.00", "1200.00")],
)
def test_a_balance_brought_forward_is_not_paid_again_although_the_only_total_includes_it(sums, own):
    reading = read_totals(f"Previous balance|500.00\nTotal|£{float(own) + 500:,.2f}", sums)
    assert (paid(reading), confident(reading)) == (own, False)


def test_many_instalments_all_come_off():
    payments = "".join(f"Payment {month:02}/2025|-{80 + month}.00\n" for month in range(1, 13))
    reading = read_totals(payments + "Balance due|162.00")
    assert (reading.value("amount_due"), confident(reading), reading.remarks) == ("162.00", True, ())


@pytest.mark.parametrize(
    "after",
    [
        "of which labour|168.00\nof which materials|1,032.00",
        "2% discount if paid by 24 March 2026|24.00\nThen pay|1,176.00",
        "24.03.2026 Ennetähtaegselt 2%|1,176.00",
        "14.04.2026|600.00\n14.05.2026|600.00",
        "Due 14 April 2026|700.00\nDue 14 May 2026|500.00",
        "Ebböl áfa 20%|200.00\nAlap|1,000.00",
        "Elözö egyenleg|500.00\nBefizetés|-500.00",
        "Discount included|-35.00",
        "\nCredit balance on your account £50.00",
        "\nContract sum|20,000.00\nPreviously invoiced|500.00",
        "Previous balance|500.00\nPayment 2 March|-425.00\nUnpaid balance|75.00",
        "Unpaid balance|75.00\nNew charges|1,200.00\nAccount balance|1,275.00",
        "Részlet 1|700.00\nRészlet 2|500.00",
        "Previous balance|500.00\nAmount due|1,700.00",
        "Previous balance|500.00\nPayment received|-500.00",
        "Hátralék|500.00\nÖsszesen|1,700.00",
    ],
)
def test_what_is_no_deduction_leaves_the_total_to_pay(after):
    assert paid(read_totals(after)) == "1200.00"


def test_a_credit_before_the_only_total_is_kept_apart_from_it():
    reading = read_totals(
        sums="Subtotal|1,000.00\nVAT 20%|200.00\nLess credit note CN-7|240.00\nTotal due|£960.00"
    )
    assert values(reading, "total", "amount_due") == ("1200.00", "960.00")


@pytest.mark.parametrize(
    "rows", ["Rounding|0.30\nAmount payable", "Kerekítés|0.30\nFizetendö", "Amount payable"]
)
def test_a_rounded_amount_payable_is_what_is_paid(rows):
    sums = f"Subtotal|70.00\nVAT 21%|14.70\nTotal|£84.70\n{rows}|£85.00"
    reading = read_totals(sums=sums, items="")
    assert (paid(reading), reading.adjustment, reading.remarks) == ("85.00", "0.30", ())


def test_a_folio_that_lists_its_payment_is_an_invoice_with_nothing_due():
    items = table("Description|Amount\nRoom|310.00\nBreakfast|24.50\nVisa ending 4417|-334.50")
    reading = read_totals(sums="Total|£0.00\nBalance|£0.00", items=items)
    assert (reading.kind, *values(reading, "total", "amount_due")) == ("invoice", "334.50", "0.00")


def test_a_folio_with_columns_for_charges_and_credits_has_nothing_due():
    items = """\
Date          Description              Charges        Credits
12/03/2026    Room                     310.00
13/03/2026    Breakfast                24.50
13/03/2026    Visa ending 4417                        334.50
              Total                    334.50         334.50
              Balance                  £0.00"""
    assert values(read_totals(sums="", items=items), "total", "amount_due") == ("334.50", "0.00")


def test_the_net_of_a_commission_is_the_total():
    reading = read_totals(sums="Gross total|£1,000.00\nAgency commission 15%|£150.00\nNet|£850.00")
    assert (reading.value("total"), paid(reading), reading.remarks) == ("850.00", "850.00", ())


def test_a_bill_with_a_total_for_each_service_is_paid_as_a_whole():
    sums = (
        "Net|400.00\nVAT 20%|80.00\nTotal electricity|480.00\n\n"
        "Net|90.00\nVAT 5%|4.50\nTotal gas|94.50\n\nAmount due|£574.50"
    )
    reading = read_totals(sums=sums, items="")
    assert values(reading, "subtotal", "tax", "total") == ("490.00", "84.50", "574.50")
