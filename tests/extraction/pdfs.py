"""Small PDFs and images for the tests of `extraction.pages`, and ways to inspect what was read."""

import io
import struct
import zlib

import pypdfium2
import zxingcpp
from PIL import Image
from reportlab.pdfbase.pdfmetrics import getFont
from reportlab.pdfgen.canvas import Canvas

from extraction.limits import Limits
from extraction.pages.load import load_pages

WIDTH, HEIGHT = 595, 842
LINES = (
    "Harbour Supplies Ltd",
    "Invoice number 20417",
    "Müller Straße à Genève",
    "Total due £1,452.40 or €99",
)
FONT = b"<</Type/Font/Subtype/Type1/Encoding/WinAnsiEncoding%s>>"
WIDTHS = " ".join(map(str, getFont("Helvetica").widths)).encode()


def pdf(*painters, size=(WIDTH, HEIGHT), **options):
    """A page for each painter, which is handed the canvas."""
    buffer = io.BytesIO()
    canvas = Canvas(buffer, pagesize=size, invariant=True, **options)
    for paint in painters:
        paint(canvas)
        canvas.showPage()
    canvas.save()
    return buffer.getvalue()


def letter(canvas):
    for index, line in enumerate(LINES):
        canvas.drawString(60, canvas._pagesize[1] - 40 - 25 * index, line)


def raw_pdf(content, *, page=b"", catalog=b"", characters=None, extra=()):
    """One page from PDF operators. Font /F is Helvetica; so is /M, but its codes stand for `characters`.

    The objects in `extra` are numbered from 8.
    """
    pairs = "".join(
        f"<{ord(code):02x}> <{text.encode('utf-16-be').hex()}>\n" for code, text in (characters or {}).items()
    )
    cmap = f"begincmap {len(characters or {})} beginbfchar\n{pairs}endbfchar endcmap".encode()
    objects = [
        b"<</Type/Catalog/Pages 2 0 R%s>>" % catalog,
        b"<</Type/Pages/Kids[3 0 R]/Count 1>>",
        b"<</Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]/Contents 4 0 R"
        b"/Resources<</Font<</F 5 0 R/M 6 0 R>>>>%s>>" % page,
        stream(content),
        FONT % b"/BaseFont/Helvetica",
        FONT % (b"/BaseFont/ArialMT/FirstChar 0/LastChar 255/Widths[%s]/ToUnicode 7 0 R" % WIDTHS),
        stream(cmap),
        *extra,
    ]
    body, offsets = b"%PDF-1.7\n", b""
    for number, text in enumerate(objects, start=1):
        offsets += b"%010d 00000 n \n" % len(body)
        body += b"%d 0 obj\n%s\nendobj\n" % (number, text)
    size = len(objects) + 1
    table = b"xref\n0 %d\n0000000000 65535 f \n%s" % (size, offsets)
    return body + table + b"trailer\n<</Size %d/Root 1 0 R>>\nstartxref\n%d\n%%%%EOF\n" % (size, len(body))


def stream(content, keys=b""):
    return b"<</Length %d%s>>\nstream\n%s\nendstream" % (len(content), keys, content)


def picture(data):
    with pypdfium2.PdfDocument(data) as document:
        return document[0].render(scale=2).to_pil().convert("RGB")


def encoded(image, kind, **options):
    buffer = io.BytesIO()
    image.save(buffer, kind, **options)
    return buffer.getvalue()


def huge_png(side):
    """Only its header is that of a huge image, which is all that a refusal may look at."""
    data = bytearray(encoded(Image.new("1", (8, 8)), "PNG"))
    data[16:24] = struct.pack(">II", side, side)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    return bytes(data)


def qr_code(text):
    symbol = zxingcpp.create_barcode(text, zxingcpp.BarcodeFormat.QRCode)
    return Image.fromarray(symbol.to_image(scale=6))


def first_page(data, **options):
    return load_pages(data, limits=Limits(), **options).pages[0]


def text(words):
    return " ".join(word.text for word in words)


def ink_box(webp):
    """The box round everything dark in a rendered page, as fractions of it."""
    with Image.open(io.BytesIO(webp)) as image:
        box = image.convert("L").point(lambda level: 255 * (level < 128)).getbbox()
        return [edge / side for edge, side in zip(box, image.size * 2, strict=True)]


def words_box(words):
    lefts, tops, rights, bottoms = zip(*(word.box for word in words), strict=True)
    return [min(lefts), min(tops), max(rights), max(bottoms)]
