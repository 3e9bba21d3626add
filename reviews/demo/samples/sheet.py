"""Pages to draw on, measured in points from the top left, and turned into a PDF at the end."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from io import BytesIO
from typing import Literal

from PIL.Image import Image
from reportlab.lib.colors import HexColor
from reportlab.lib.utils import ImageReader
from reportlab.pdfbase.pdfmetrics import stringWidth
from reportlab.pdfgen.canvas import Canvas

from reviews.core.fonts import font_for

Align = Literal["left", "centre", "right"]
Shape = Callable[[Canvas], object]


@dataclass(frozen=True, slots=True)
class Pen:
    family: str
    size: float
    colour: str
    bold: bool = False
    align: Align = "left"
    spacing: float = 0
    angle: float = 0
    line_height: float = 1.4

    @property
    def leading(self) -> float:
        return self.size * self.line_height

    def aligned(self, align: Align) -> "Pen":
        return replace(self, align=align)

    def width(self, text: str) -> float:
        font = font_for(text, self.family, bold=self.bold)
        return stringWidth(text, font, self.size) + self.spacing * (len(text) - 1)

    def fitted(self, text: str, room: float) -> "Pen":
        scale = room / max(self.width(text), room)
        return replace(self, size=self.size * scale, spacing=self.spacing * scale)

    def wrap(self, text: str, room: float) -> list[str]:
        lines: list[str] = []
        for word in text.split():
            if lines and self.width(f"{lines[-1]} {word}") <= room:
                lines[-1] += f" {word}"
            else:
                lines.append(word)
        return lines


@dataclass(frozen=True, slots=True)
class PlacedText:
    x: float
    y: float  # The top of its line.
    content: str
    pen: Pen


@dataclass(slots=True)
class SheetPage:
    shapes: list[Shape] = field(default_factory=list)
    texts: list[PlacedText] = field(default_factory=list)


class Sheet:
    def __init__(self, width: float, height: float) -> None:
        self.width, self.height = width, height
        self.page = SheetPage()  # The page being drawn on.
        self.pages = [self.page]

    def add_page(self) -> None:
        self.page = SheetPage()
        self.pages.append(self.page)

    def text(self, x: float, y: float, content: str, pen: Pen, room: float | None = None) -> float:
        """Write one line, shrunk if need be to fit the room, and return the top of the next."""
        if content:
            fitted = pen.fitted(content, room) if room else pen
            self.page.texts.append(PlacedText(x, y + pen.size - fitted.size, content, fitted))
        return y + pen.leading

    def lines(self, x: float, y: float, lines: Iterable[str], pen: Pen, room: float | None = None) -> float:
        for line in filter(None, lines):
            y = self.text(x, y, line, pen, room)
        return y

    def rule(self, left: float, right: float, y: float, colour: str, weight: float = 0.5) -> None:
        self.box(left, y - weight / 2, right - left, weight, fill=colour)

    def box(
        self,
        x: float,
        y: float,
        width: float,
        height: float,
        *,
        fill: str = "",
        edge: str = "",
        radius: float = 0,
    ) -> None:
        def paint(canvas: Canvas) -> None:
            canvas.setFillColor(HexColor(fill or "#ffffff"))
            canvas.setStrokeColor(HexColor(edge or "#ffffff"))
            canvas.setLineWidth(0.6)
            frame = (x, self.height - y - height, width, height)
            if radius:
                canvas.roundRect(*frame, radius, stroke=bool(edge), fill=bool(fill))
            else:
                canvas.rect(*frame, stroke=bool(edge), fill=bool(fill))

        self.page.shapes.append(paint)

    def polygon(self, corners: Sequence[tuple[float, float]], fill: str) -> None:
        def paint(canvas: Canvas) -> None:
            path = canvas.beginPath()
            for index, (x, y) in enumerate(corners):
                (path.lineTo if index else path.moveTo)(x, self.height - y)
            canvas.setFillColor(HexColor(fill))
            canvas.drawPath(path, stroke=0, fill=1)

        self.page.shapes.append(paint)

    def image(self, picture: Image, x: float, y: float, width: float, height: float) -> None:
        bottom = self.height - y - height
        self.page.shapes.append(
            lambda canvas: canvas.drawImage(ImageReader(picture), x, bottom, width, height)
        )

    def pdf(self) -> bytes:
        out = BytesIO()
        canvas = Canvas(out, pagesize=(self.width, self.height), invariant=True, pageCompression=1)
        canvas.setTitle("Sample document")
        for page in self.pages:
            for paint in page.shapes:
                paint(canvas)
            for text in page.texts:
                self._write(canvas, text)
            canvas.showPage()
        canvas.save()
        return out.getvalue()

    def _write(self, canvas: Canvas, text: PlacedText) -> None:
        pen = text.pen
        shift = {"left": 0, "centre": 0.5, "right": 1}[pen.align] * pen.width(text.content)
        canvas.saveState()
        canvas.translate(text.x, self.height - text.y - pen.size)
        if pen.angle:
            canvas.rotate(pen.angle)
        canvas.setFillColor(HexColor(pen.colour))
        canvas.setFont(font_for(text.content, pen.family, bold=pen.bold), pen.size)
        canvas.drawString(-shift, 0, text.content, charSpace=pen.spacing)
        canvas.restoreState()


def tint(colour: str, strength: float) -> str:
    """The colour mixed with white: all of it at strength 1, none at 0."""
    return "#" + bytes(round(255 - (255 - part) * strength) for part in bytes.fromhex(colour[1:])).hex()
