"""Which files are opened, and how the rest are refused."""

import io
import zlib

import pytest
from PIL import Image, TiffImagePlugin, TiffTags
from reportlab.lib.pdfencrypt import StandardEncryption
from reportlab.lib.utils import ImageReader

from extraction.errors import DocumentError, EncryptedError, TooLargeError
from extraction.limits import MEGABYTE, Limits
from extraction.pages.files import render_page, split_pages
from extraction.pages.load import load_pages
from extraction.pages.media import media_type
from tests.extraction.pdfs import LINES, encoded, first_page, huge_png, letter, pdf, raw_pdf, stream, text

NOISE = Image.effect_noise((200, 200), 60)
HELLO = b"BT /F 12 Tf 60 700 Td (Hello) Tj ET"


def tiff(pages):
    return encoded(NOISE, "TIFF", save_all=True, append_images=[NOISE] * (pages - 1))


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        (b"%PDF-1.4\n", "application/pdf"),
        (b"junk from a mailer\r\n%PDF-1.4\n", "application/pdf"),
        (encoded(NOISE, "PNG"), "image/png"),
        (encoded(NOISE, "JPEG"), "image/jpeg"),
        (tiff(1), "image/tiff"),
        (b'\xef\xbb\xbf\n<Invoice xmlns="urn:x"/>', "application/xml"),
        ('<?xml version="1.0"?><a/>'.encode("utf-16"), "application/xml"),
        (b'<html xmlns="http://www.w3.org/1999/xhtml">', None),
        (b"PK\x03\x04 stored.pdf %PDF-1.4", None),
        (encoded(NOISE, "GIF"), "image/gif"),
        (encoded(NOISE, "WEBP"), "image/webp"),
        (b"BMW invoice, in plain text", None),
        (b"", None),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_type_comes_from_the_content(data, expected):
    assert media_type(data) == expected


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (b"Dear Sir", "not a PDF"),
        (b"%PDF-1.4\nnonsense\n%%EOF", "damaged"),
        (pdf(letter)[:-30], "cut off"),
        (pdf(letter) + b"9 0 obj\n<</Type/Page", "cut off"),
        (encoded(NOISE, "PNG")[:9000], "cut off"),
        (encoded(NOISE, "JPEG")[:9000], "cut off"),
        (tiff(2)[:30000], "cut off"),
        (tiff(2)[:60000], "cut off"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_refused_with_its_cause(data, cause):
    with pytest.raises(DocumentError, match=cause) as refusal:
        load_pages(data, limits=Limits())
    assert refusal.value.reason == "unreadable"


def test_junk_before_and_after_a_pdf_is_tolerated():
    data = b"Warning: headers sent\n" + pdf(letter) + b"\0" * 3000 + b"<p>footer</p>"
    assert text(first_page(data).words) == " ".join(LINES)


def test_a_pdf_with_a_wrong_table_of_objects_is_repaired():
    assert (
        text(first_page(raw_pdf(HELLO).replace(b"1.7\n", b"1.7\n% shifted by a careless tool\n")).words)
        == "Hello"
    )


@pytest.mark.parametrize(
    ("data", "limits", "message"),
    [
        (b"%PDF-" + bytes(2 * MEGABYTE), Limits(file_bytes=MEGABYTE), "is 2 MB, over the limit of 1 MB"),
        (pdf(letter, letter, letter), Limits(pages=2), "more pages than the limit of 2"),
        (tiff(3), Limits(pages=2), "more pages than the limit of 2"),
        (huge_png(9_000), Limits(), "9,000 by 9,000 pixels, over the limit of 60 megapixels"),
        (huge_png(100_000), Limits(), "limit of 60 megapixels"),
        (
            pdf(lambda canvas: canvas.drawImage(ImageReader(NOISE), 0, 0, 595, 842)),
            Limits(pixels=30_000),
            "200 by 200 pixels",
        ),
    ],
    ids=["bytes", "pdf pages", "tiff pages", "pixels", "absurd pixels", "pixels in a pdf"],
)
def test_an_oversized_file_is_refused_with_the_limit(data, limits, message):
    with pytest.raises(TooLargeError, match=message):
        load_pages(data, limits=limits)


@pytest.mark.parametrize("layers", [1, 2])
def test_a_decompression_bomb_is_refused(layers):
    bomb = bytes(9 * MEGABYTE)
    for _ in range(layers):
        bomb = zlib.compress(bomb)
    data = raw_pdf(HELLO, extra=[stream(bomb, b"/Filter[%s]" % (b"/FlateDecode" * layers))])
    with pytest.raises(TooLargeError, match="unpacks to more than the limit of 8 MB"):
        load_pages(data, limits=Limits(file_bytes=8 * MEGABYTE, pixels=1_000_000))


@pytest.mark.parametrize("password", [None, "needless"])
def test_an_owner_password_does_not_stop_reading(password):
    data = pdf(letter, encrypt=StandardEncryption("", "owner", canCopy=0, strength=128))
    assert text(first_page(data, password=password).words) == " ".join(LINES)


def test_a_user_password_must_be_supplied():
    data = pdf(letter, encrypt=StandardEncryption("sesame", strength=128))
    with pytest.raises(EncryptedError, match="needs a password"):
        first_page(data)
    with pytest.raises(EncryptedError, match="does not open"):
        first_page(data, password="wrong")
    assert text(first_page(data, password="sesame").words) == " ".join(LINES)
    assert render_page(data, 1, limits=Limits(), password="sesame")[8:12] == b"WEBP"


def test_embedded_files_are_found_under_any_name_and_on_the_page():
    data = raw_pdf(
        HELLO,
        catalog=b"/Names<</EmbeddedFiles<</Names[(odd.bin)<</F(odd.bin)/EF<</F 8 0 R>>>>]>>>>",
        page=b"/Annots[<</Subtype/FileAttachment/Rect[0 0 9 9]/FS<</F(b)/EF<</F 9 0 R>>>>>>]",
        extra=[stream(b"<one/>"), stream(b"<two/>")],
    )
    assert load_pages(data, limits=Limits()).attachments == (b"<one/>", b"<two/>")


def test_an_embedded_file_over_the_limit_is_left_out():
    data = raw_pdf(
        HELLO,
        catalog=b"/Names<</EmbeddedFiles<</Names[(a)<</F(a)/EF<</F 8 0 R>>>>]>>>>",
        extra=[stream(zlib.compress(bytes(2 * MEGABYTE)), b"/Filter/FlateDecode")],
    )
    assert load_pages(data, limits=Limits(file_bytes=MEGABYTE)).attachments == ()


def rendered(data, number=1):
    return Image.open(io.BytesIO(render_page(data, number, limits=Limits()))).convert("L")


def test_a_page_that_does_not_exist_is_not_rendered():
    with pytest.raises(DocumentError, match="no page 2"):
        rendered(pdf(letter), 2)


def test_a_page_of_any_size_is_rendered_1600_pixels_wide():
    assert rendered(pdf(letter, size=(14_000, 7_000))).size == (1600, 800)


def test_transparency_is_white_paper():
    assert rendered(encoded(Image.new("RGBA", (40, 20), (0, 0, 0, 0)), "PNG")).getextrema() == (255, 255)


def test_sixteen_bit_grey_keeps_its_shade():
    shade = rendered(encoded(Image.new("I;16", (40, 20), 0x4000), "PNG")).getpixel((9, 9))
    assert shade == pytest.approx(0x40, abs=2)


@pytest.mark.parametrize("kind", ["JPEG", "TIFF"])
def test_a_photo_is_turned_as_its_exif_says(kind):
    photo = Image.new("L", (200, 100), "white")
    photo.paste(0, (0, 0, 20, 20))
    exif = Image.Exif()
    exif[0x0112] = 6
    page = rendered(encoded(photo, kind, exif=exif))
    assert page.size == (1600, 3200)
    assert page.getpixel((1500, 100)) < 30


def test_a_fax_is_stretched_to_its_true_shape():
    assert rendered(encoded(Image.new("1", (1700, 1100)), "TIFF", dpi=(200, 100))).height == 2071


@pytest.mark.parametrize(
    ("kind", "resolution"), [(TiffTags.ASCII, "high"), (TiffTags.RATIONAL, TiffImagePlugin.IFDRational(0, 0))]
)
def test_a_tiff_whose_resolution_is_no_number_is_drawn_and_split(kind, resolution):
    tags = TiffImagePlugin.ImageFileDirectory_v2()
    for tag in (TiffImagePlugin.X_RESOLUTION, TiffImagePlugin.Y_RESOLUTION):
        tags.tagtype[tag], tags[tag] = kind, resolution
    data = encoded(Image.new("L", (300, 20)), "TIFF", tiffinfo=tags)
    assert render_page(data, 1, limits=Limits())[8:12] == b"WEBP"
    (part,) = split_pages(data, [(1, 1)], limits=Limits())
    assert Image.open(io.BytesIO(part)).size == (300, 20)
