"""OCR. Each real reading takes seconds, so each test here covers several things."""

from dataclasses import replace

import pytest
from PIL import Image
from reportlab.lib.utils import ImageReader

from extraction.limits import Limits
from extraction.pages.files import render_page
from extraction.pages.geometry import turn_picture
from extraction.pages.letterhead import read_letterhead
from extraction.pages.load import load_pages
from extraction.pages.ocr import scan
from tests.extraction.pages.test_payment_codes import EPC
from tests.extraction.pdfs import (
    LINES,
    encoded,
    first_page,
    ink_box,
    letter,
    pdf,
    picture,
    qr_code,
    raw_pdf,
    text,
    words_box,
)

pytestmark = pytest.mark.slow

SLIP = (400, 400)


@pytest.fixture
def small_paper(monkeypatch):
    """A slip is drawn at a scanner's resolution, and not blown up to the width of a sheet of A4."""
    monkeypatch.setattr(scan, "_SHORTER_SIDE", 1100)


@pytest.mark.parametrize(("angle", "kind"), [(-2, "PNG"), (90, "JPEG"), (186, "PDF")])
@pytest.mark.usefixtures("small_paper")
def test_a_turned_scan_is_read_upright_and_its_boxes_line_up(angle, kind):
    data = encoded(turn_picture(picture(pdf(letter, size=SLIP)), angle), kind)
    loaded = load_pages(data, limits=Limits())
    (page,) = loaded.pages
    assert text(page.words) == " ".join(LINES)
    assert page.turn == pytest.approx(-angle % 360, abs=0.35)
    assert all(word.ocr_score > 0.5 for word in page.words)
    assert "rapidocr" in loaded.versions
    image = render_page(data, 1, turn=page.turn, limits=Limits())
    assert words_box(page.words) == pytest.approx(ink_box(image), abs=0.008)


@pytest.mark.usefixtures("small_paper")
def test_a_scans_payment_code_is_read():
    image = picture(pdf(letter, size=SLIP))
    image.paste(qr_code(EPC), (400, 400))
    page = first_page(encoded(image, "PNG"))
    assert [code.values["amount_due"] for code in page.codes] == ["119.50"]
    assert text(page.words) == " ".join(LINES)


def test_ocr_fills_in_only_what_a_broken_font_lost():
    content = b"BT /F 12 Tf 60 700 Td (Total due ) Tj /M 12 Tf (719.00) Tj ET"
    page = first_page(raw_pdf(content, characters={"7": "\ue001"}))
    assert [(word.text, word.ocr_score is not None) for word in page.words] == [
        ("Total", False),
        ("due", False),
        ("719.00", True),
    ]


def test_a_letterhead_that_is_an_image_is_read_on_request():
    logo = picture(pdf(lambda canvas: canvas.drawString(10, 10, "Northwind Paper GmbH"), size=(160, 30)))

    def paint(canvas):
        letter(canvas)
        canvas.drawImage(ImageReader(logo), 330, 770, 240, 45)

    data = pdf(paint)
    page = first_page(data)
    assert text(page.words) == " ".join(LINES)
    added = read_letterhead(data, page, limits=Limits()).words[len(page.words) :]
    assert text(added) == "Northwind Paper GmbH"
    assert added[0].box.left == pytest.approx(345 / 595, abs=0.01)


def test_a_letterhead_of_text_and_rules_costs_no_ocr(monkeypatch):
    def paint(canvas):
        letter(canvas)
        canvas.grid([50, 300, 420, 540], [820, 795, 770, 745, 720])

    monkeypatch.setattr(scan, "read_regions", lambda *_: pytest.fail("read by OCR"))
    data = pdf(paint)
    page = first_page(data)
    assert read_letterhead(data, page, limits=Limits()) is page


@pytest.mark.parametrize(
    ("limits", "numbers"), [(Limits(scanned_pages=5), [1, 2, 3, 11, 12]), (Limits(seconds=0), [1])]
)
def test_a_long_scan_is_read_at_its_ends_and_within_the_time_limit(monkeypatch, limits, numbers):
    monkeypatch.setattr(scan, "read_page", lambda file, page: replace(page, width=file.size(page.number)[0]))
    sheet = Image.new("L", (20, 30))
    loaded = load_pages(encoded(sheet, "TIFF", save_all=True, append_images=[sheet] * 11), limits=limits)
    assert ([page.number for page in loaded.pages], loaded.page_count) == (numbers, 12)
