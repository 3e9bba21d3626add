"""New wording is found wherever it is printed: in the line table, as a stamp or as a picture."""

import io
import itertools

import pytest
from PIL import Image
from reportlab.lib.utils import ImageReader
from reportlab.pdfbase.pdfdoc import PDFArray, PDFDictionary, PDFName, PDFStream
from reportlab.pdfgen.canvas import Canvas

from tests.support.bills import BUYER, IBAN, SELLER
from tests.support.invoices import codes, correct, process, receive, submit

pytestmark = [pytest.mark.slow, pytest.mark.real_history, pytest.mark.usefixtures("supplier")]

SETTLED = "A szamla kiegyenlitve, ne utalja at"  # Hungarian, which the reader lacks.
PAPER, TONER = ("Copier paper", 50), ("Toner", 30)
_counts = itertools.count(1)


def arrives(*rows, mark=lambda canvas: None):
    """A row is a description with a price, or a line of text."""
    count, file = next(_counts), io.BytesIO()
    canvas = Canvas(file, invariant=True)
    canvas.setFontSize(9)
    parties = (SELLER.name, *SELLER.address, f"VAT No: {SELLER.tax_id}", "", "Bill to:", BUYER.name)
    heading = (
        "INVOICE",
        f"Invoice No: INV-{count * 7919}",
        "Invoice date: 14 March 2026",
        "Order No: PO-7731",
    )
    for left, texts in ((50, parties), (380, heading)):
        for index, text in enumerate(texts):
            canvas.drawString(left, 780 - 12 * index, text)
    priced = [row if isinstance(row, str) else (row[0], row[1] * count) for row in rows or (PAPER, TONER)]
    net = sum(row[1] for row in priced if not isinstance(row, str))
    table = [
        ("Description", "Qty", "Unit price", "Amount"),
        *(
            (row,) if isinstance(row, str) else (row[0], "1", f"{row[1]:.2f}", f"{row[1]:.2f}")
            for row in priced
        ),
        (),
        ("", "", "Subtotal", f"{net:.2f}"),
        ("", "", "VAT 20%", f"{net * 0.2:.2f}"),
        ("", "", "Total EUR", f"{net * 1.2:.2f}"),
        (),
        (f"IBAN: {IBAN}",),
    ]
    for index, cells in enumerate(table):
        for left, text in zip((50, 360, 420, 500), cells, strict=False):
            canvas.drawString(left, 630 - 13 * index, text)
    mark(canvas)
    canvas.save()
    return process(receive(file.getvalue()))


def stamp(size, left, bottom):
    def mark(canvas):
        canvas.setFontSize(size)
        canvas.drawString(left, bottom, "FIZETVE")

    return mark


def picture(canvas):
    canvas.drawImage(ImageReader(Image.new("RGB", (30, 10), "red")), 200, 300, 150, 50)


def viewers_stamp(canvas):
    box = PDFArray([200, 300, 400, 340])
    font = PDFDictionary(
        {"Type": PDFName("Font"), "Subtype": PDFName("Type1"), "BaseFont": PDFName("Courier")}
    )
    form = {
        "Subtype": PDFName("Form"),
        "BBox": box,
        "Resources": PDFDictionary({"Font": PDFDictionary({"S": font})}),
    }
    look = PDFStream(PDFDictionary(form), "BT /S 20 Tf 210 310 Td (FIZETVE) Tj ET")
    appearance = PDFDictionary({"N": canvas._doc.Reference(look)})
    canvas._addAnnotation(PDFDictionary({"Subtype": PDFName("Stamp"), "Rect": box, "AP": appearance}))


def marked(invoice):
    return [finding.message.partition("“")[2][:-1] for finding in invoice.findings.all()]


@pytest.fixture(autouse=True)
def _history(supplier):
    submit(arrives())


@pytest.mark.parametrize(
    "rows",
    [
        (PAPER, TONER, SETTLED),
        (PAPER, SETTLED, TONER),
        (PAPER, f"{SETTLED}.", TONER),
        (PAPER, TONER, (SETTLED, 0)),
        (PAPER, (f"{SETTLED}.", 30)),
    ],
)
def test_a_note_in_the_table_is_marked(rows):
    assert [text.rstrip(".") for text in marked(arrives(*rows))] == [SETTLED]


@pytest.mark.parametrize(
    "mark", [stamp(14, 200, 617), stamp(30, 180, 604), stamp(36, 180, 300), viewers_stamp]
)
def test_a_level_stamp_is_marked(mark):
    assert marked(arrives(mark=mark)) == ["FIZETVE"]


def test_a_new_picture_is_asked_about_once():
    invoice = arrives(mark=picture)
    assert codes(invoice) == ["new_wording"]
    submit(correct(invoice, answer={"new_wording": ""}))
    assert codes(arrives(mark=picture)) == []


def test_other_goods_and_a_wrapped_description_are_nothing_new():
    assert codes(arrives(("Staples for the machine on the", 4), "second floor", ("Binders", 9))) == []


def test_a_form_of_description_is_asked_about_once_and_hides_no_sentence_under_the_table():
    submit(correct(arrives(PAPER, "White, 80 g", TONER), answer={"new_wording": ""}))
    assert codes(arrives(PAPER, "Recycled", TONER, "Black")) == []
    submit(correct(arrives(PAPER, "Left at the gate.", TONER), answer={"new_wording": ""}))
    described = (PAPER, "Delivered to the office.", TONER, "Fitted on site.")
    assert codes(arrives(*described)) == []
    assert marked(arrives(*described, f"{SETTLED}.")) == [f"{SETTLED}."]


def test_a_meaning_in_the_table_is_remembered_and_makes_no_form_usual():
    submit(correct(arrives(PAPER, SETTLED, TONER), answer={"new_wording": "already_paid"}))
    assert codes(arrives(PAPER, "Kerjuk ne fizesse ki", TONER)) == ["new_wording"]
    submit(correct(arrives(PAPER, "White, 80 g", TONER), answer={"new_wording": ""}))
    assert codes(arrives(PAPER, SETTLED, TONER)) == ["not_by_transfer"]


def test_a_label_is_not_joined_to_another_across_the_page():
    assert marked(arrives(mark=lambda canvas: canvas.drawString(380, 720, "Contact: Ann Lee"))) == [
        "Contact: Ann Lee"
    ]
