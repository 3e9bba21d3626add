"""Converts a mail's HTML to plain text, which cannot load or run anything, and text to a PDF."""

import io
import re
from contextlib import suppress
from html.parser import HTMLParser
from itertools import islice

_HIDDEN_TAGS = frozenset({"script", "style", "title", "template"})
_BLOCK_TAGS = frozenset("address blockquote br div h1 h2 h3 h4 h5 h6 hr li p pre table tr".split())
_MAX_HTML_LENGTH = 2_000_000
_MARGIN, _TYPE_SIZE, _LEADING = 56, 10, 15
_GAP = "\ue000" * 3  # Stands for a tab while lines are wrapped, which would turn it into a space.


class _TextCollector(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.pieces: list[str] = []
        self._hidden_tag = self._link = ""

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag in _HIDDEN_TAGS:
            self._hidden_tag = tag
        elif tag == "a":
            self._link = dict(attrs).get("href") or ""
        elif tag in _BLOCK_TAGS:
            self.pieces.append("\n")

    def handle_endtag(self, tag: str) -> None:
        if tag == self._hidden_tag:
            self._hidden_tag = ""
        elif tag == "a" and self._link.startswith("http") and self.pieces[-1:] != [self._link]:
            self.pieces.append(f" <{self._link}>")  # Show the real target, whatever the link's text.
        elif tag in ("td", "th"):
            self.pieces.append("\t")
        elif tag in _BLOCK_TAGS - {"br", "li", "tr", "div"}:
            self.pieces.append("\n")

    def handle_data(self, data: str) -> None:
        if not self._hidden_tag:
            self.pieces.append(re.sub(r"\s+", " ", data))


def html_to_text(html: str) -> str:
    """A table's rows become lines, with tabs between their cells."""
    collector = _TextCollector()
    with suppress(AssertionError):  # Raised for some malformed declarations. The text so far is kept.
        collector.feed(html[:_MAX_HTML_LENGTH])
        collector.close()
    rows = ([cell.strip() for cell in line.split("\t")] for line in "".join(collector.pieces).split("\n"))
    return re.sub(r"\n{3,}", "\n\n", "\n".join("\t".join(filter(None, row)) for row in rows)).strip()


def text_to_pdf(text: str) -> bytes:
    """The same text always gives the same bytes."""
    # Imported late: with numpy and PDFium, these would add 25 MB to every process.
    from reportlab.lib.pagesizes import A4  # noqa: PLC0415
    from reportlab.lib.utils import simpleSplit  # noqa: PLC0415
    from reportlab.pdfgen.canvas import Canvas  # noqa: PLC0415

    from reviews.core.fonts import FALLBACK, font_for  # noqa: PLC0415

    width, height = A4
    font, file = font_for("", FALLBACK, bold=False), io.BytesIO()
    canvas = Canvas(file, pagesize=A4, invariant=True, initialFontName=font, initialFontSize=_TYPE_SIZE)
    lines = (
        line
        for paragraph in text.splitlines()
        for line in simpleSplit(paragraph.replace("\t", _GAP), font, _TYPE_SIZE, width - 2 * _MARGIN) or [""]
    )
    while page := list(islice(lines, int(height - 2 * _MARGIN) // _LEADING)):
        for row, line in enumerate(page):
            left = float(_MARGIN)
            for cell in line.split(_GAP):
                canvas.drawString(left, height - _MARGIN - row * _LEADING, cell)
                left += canvas.stringWidth(cell) + 2 * _TYPE_SIZE
        canvas.showPage()
    canvas.save()
    return file.getvalue()
