"""Line items are found in tables of any shape."""

from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bench.training.generator import generate
from extraction.fields.lines import read_lines
from extraction.limits import Limits
from extraction.pages.load import load_pages
from tests.extraction.typewriter import typewrite

PLAIN = """
    Description            Qty     Unit price       Amount
    Copy paper               2          12.50        25.00
    Toner                    1          80.00        80.00
                                     Subtotal       105.00
                                     VAT 20%         21.00
                                     Total          126.00
"""


def read(*pages, targets=(), mark=None):
    return read_lines(typewrite(*pages), decimal_mark=mark, targets=[Decimal(target) for target in targets])


def amounts(*pages, **options):
    return [line.amount for line in read(*pages, **options)]


def rows(lines):
    return [(line.description, line.quantity, line.unit_price, line.amount) for line in lines]


def test_a_plain_table_gives_each_part_of_each_line():
    lines = read(PLAIN)
    assert rows(lines) == [("Copy paper", "2", "12.50", "25.00"), ("Toner", "1", "80.00", "80.00")]
    assert lines[0].page == 1
    assert lines[0].box.bottom <= lines[1].box.top


def test_a_table_without_headings_is_found_by_its_arithmetic():
    page = """
        Бумага         3       1 200,00      3 600,00
        Тонер          2         450,50        901,00
        Итого                                4 501,00
    """
    assert rows(read(page)) == [("Бумага", "3", "1200.00", "3600.00"), ("Тонер", "2", "450.50", "901.00")]


@pytest.mark.parametrize(
    "headings",
    [
        "Bezeichnung Einzelpreis Menge Gesamtpreis",
        "Désignation P.U. Qté Montant",
        "Omschrijving Prijs Aantal Bedrag",
        "Concepto Precio Cantidad Importe",
        "Descrizione Prezzo Q.tà Importo",
        "Descrição Preço Qtd. Valor",
        "Nazwa Cena Ilość Wartość",
        "Popis Cena Množství Celkem",
        "Benämning À-pris Antal Belopp",
        "Tekst Enhedspris Antal Beløb",
        "Beskrivelse Pris Antall Beløp",
        "Tuote Hinta Määrä Yhteensä",
    ],
)
def test_headings_tell_the_price_from_the_quantity(headings):
    table = [headings.split(), ["Xyz", "4,00", "6,00", "24,00"]]
    page = "\n".join("".join(cell.rjust(16) for cell in row) for row in table)
    assert rows(read(page)) == [("Xyz", "6", "4.00", "24.00")]


def test_a_table_runs_on_over_pages_past_its_carry_overs():
    first = """
        Pos   Leistung                 Betrag
        1     Beratung                 300,00
        2     Schulung                 200,00
              Übertrag                 500,00
    """
    second = """
              Übertrag                 500,00
        3     Reise                     45,00
              Summe                    545,00
    """
    assert [(line.amount, line.page) for line in read(first, second)] == [
        ("300.00", 1),
        ("200.00", 1),
        ("45.00", 2),
    ]


def test_section_subtotals_are_not_lines():
    page = """
        Description                   Amount
        Design                        400.00
        Build                         600.00
        Subtotal                    1,000.00
        Train                          80.00
        Hotel                         120.00
        Subtotal                      200.00
        Total                       1,200.00
    """
    assert amounts(page, targets=["1200"]) == ["400.00", "600.00", "80.00", "120.00"]


def test_a_description_may_take_several_rows():
    page = PLAIN.replace("    Toner ", "    white, 80 gsm\n\n    Toner ")
    assert [line.description for line in read(page)] == ["Copy paper white, 80 gsm", "Toner"]


def test_discounts_count_in_a_column_and_as_a_line():
    page = """
        Item              Qty      Price     Discount       Amount
        Chair               4      50.00          10%       180.00
        Loyalty discount                                   (30.00)
                                             Subtotal       150.00
                                             Shipping         9.00
                                             Total          159.00
    """
    assert rows(read(page, targets=["150", "159"])) == [
        ("Chair", "4", "50.00", "180.00"),
        ("Loyalty discount", None, None, "-30.00"),
    ]


def test_the_net_column_is_preferred_to_the_gross():
    page = """
        Artikel        Menge     Preis      Netto     MwSt.     Brutto
        Schraube          10      1,00      10,00       19%      11,90
        Mutter            20      1,00      20,00       19%      23,80
        Summe                               30,00                35,70
    """
    assert amounts(page, targets=["30", "35.70"]) == ["10.00", "20.00"]


def test_a_copy_in_the_same_file_is_read_once():
    assert [(line.amount, line.page) for line in read(PLAIN, PLAIN, targets=["105"])] == [
        ("25.00", 1),
        ("80.00", 1),
    ]


def test_items_that_look_like_totals_are_still_items():
    page = """
        Description                   Amount
        Filter                         50.00
        Hose                           50.00
        Pump                          100.00
        Total care cleaning kit        12.00
        Bookkeeping and tax return     30.00
        Total                         242.00
    """
    assert amounts(page) == ["50.00", "50.00", "100.00", "12.00", "30.00"]


def test_a_receipt_may_print_quantity_and_price_under_the_item():
    page = """
        Coffee                     7.00
          2 x 3.50
        Cake                      12.60
          3 x 4.20
        TOTAL                     19.60
    """
    assert rows(read(page)) == [("Coffee", "2", "3.50", "7.00"), ("Cake", "3", "4.20", "12.60")]


def test_a_credit_notes_lines_are_positive():
    page = """
        Artikel        Menge     Preis     Betrag
        Schraube         -10      1,00     10,00-
        Mutter           -20      1,00     20,00-
    """
    assert rows(read(page)) == [("Schraube", "10", "1.00", "10.00"), ("Mutter", "20", "1.00", "20.00")]


def test_the_decimal_mark_settles_amounts_without_cents():
    page = """
        Item           Qty       Price      Amount
        Tea              2      ¥1,500      ¥3,000
    """
    assert amounts(page, mark=".") == ["3000.00"]


def test_a_page_without_a_table_has_no_lines():
    assert read("Dear customer,\nplease pay 120.00 by 3 May.\nTotal       120.00", "", targets=["120"]) == ()


def test_generated_invoices_are_read():
    samples = [sample for sample in map(generate, range(20)) if sample.line_amounts]
    found = [read_lines(load_pages(sample.data, limits=Limits()).pages) for sample in samples]
    right = [
        [Decimal(line.amount) for line in lines] == list(map(Decimal, sample.line_amounts))
        for sample, lines in zip(samples, found, strict=True)
    ]
    assert sum(right) >= 0.8 * len(samples) > 0


SCRAPS = [
    "Total",
    "Qty",
    "Amount",
    "Price",
    "VAT",
    "Rope",
    "0",
    "1",
    "2",
    "000",
    "2.00",
    "4,00",
    "-",
    "(",
    "€",
    "%",
]


@settings(derandomize=True, max_examples=75, deadline=None)
@given(
    st.lists(
        st.tuples(st.sampled_from([*SCRAPS, "9" * 15]), st.sampled_from([" ", "    ", "\n"])), max_size=40
    )
)
def test_any_jumble_gives_lines_in_order_or_none(scraps):
    lines = read("".join(word + space for word, space in scraps), targets=["4"])
    bottoms = [line.box.bottom for line in lines]
    assert bottoms == sorted(bottoms)
