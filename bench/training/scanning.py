"""Turns a sample into what a scanner or a phone would make of its printout."""

from dataclasses import replace
from io import BytesIO
from random import Random
from typing import Literal

import numpy as np
import pypdfium2
from PIL import Image, ImageDraw, ImageFilter, ImageFont
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas

from reviews.core.fonts import FALLBACK, font_file
from reviews.demo.samples.drawing import Sample
from reviews.demo.samples.wording import vocabulary

ScanFormat = Literal["pdf", "png", "jpeg", "tiff"]
TURNS = (Image.Transpose.ROTATE_90, Image.Transpose.ROTATE_180, Image.Transpose.ROTATE_270)


def scan(sample: Sample, seed: int, *, format: ScanFormat = "pdf", damage: float = 0.3) -> Sample:  # noqa: A002
    """Damage runs from 0, a clean render, to 1. PNG and JPEG hold several pages one below the other."""
    if not 0 <= damage <= 1:
        raise ValueError(f"Damage runs from 0 to 1, not to {damage}.")
    if format not in ("pdf", "png", "jpeg", "tiff"):
        raise ValueError(f"A scan is a pdf, png, jpeg or tiff, not {format!r}.")
    rng = Random(f"scan/{seed}")
    dpi = round(200 - 70 * damage * rng.random())
    pages = _render(sample.data, dpi)
    if rng.random() < damage:
        _draw_stamp(pages[0], vocabulary(sample.locale)["received"][0].upper(), rng)
    pages = [_degrade(page, damage, rng) for page in pages]
    if format in ("png", "jpeg"):
        pages = [_stacked(pages)]
    if rng.random() < damage * 0.4:
        turn = rng.choice(TURNS)
        pages = [page.transpose(turn) for page in pages]
    return replace(sample, data=_encode(pages, format, dpi, quality=round(90 - 55 * damage)))


def _render(data: bytes, dpi: int) -> list[Image.Image]:
    document = pypdfium2.PdfDocument(data)
    try:
        return [page.render(scale=dpi / 72).to_pil().convert("L") for page in document]
    finally:
        document.close()


def _draw_stamp(page: Image.Image, word: str, rng: Random) -> None:
    """The post room's stamp, faint enough to leave what it covers legible."""
    size = page.width // 45
    font = ImageFont.truetype(font_file(FALLBACK, bold=True), size, layout_engine=ImageFont.Layout.BASIC)
    mask = Image.new("L", (int(font.getlength(word)) + 2 * size, 3 * size))
    pen = ImageDraw.Draw(mask)
    pen.rounded_rectangle((2, 2, mask.width - 3, mask.height - 3), 8, outline=130, width=3)
    pen.text((mask.width / 2, mask.height / 2), word, fill=130, font=font, anchor="mm")
    mask = mask.rotate(rng.uniform(-20, 20), Image.Resampling.BILINEAR, expand=True)
    page.paste(60, (int(page.width * rng.uniform(0.3, 0.6)), int(page.height * rng.uniform(0.05, 0.7))), mask)


def _degrade(page: Image.Image, damage: float, rng: Random) -> Image.Image:
    if not damage:
        return page
    page = page.rotate(rng.uniform(-4, 4) * damage, Image.Resampling.BILINEAR, expand=True, fillcolor=255)
    page = page.filter(ImageFilter.GaussianBlur(damage * rng.uniform(0.3, 1)))
    across = np.linspace(0, 1, page.width, dtype=np.float32)[:: rng.choice((1, -1))]
    down = np.linspace(rng.random(), rng.random(), page.height, dtype=np.float32)
    light = 1 - damage * (0.06 + 0.4 * rng.random() * np.outer(down, across**2))
    noise = np.random.default_rng(rng.getrandbits(32)).standard_normal(light.shape, dtype=np.float32)
    pixels = np.asarray(page) * light + noise * 12 * damage
    return Image.fromarray(pixels.clip(0, 255).astype(np.uint8))


def _stacked(pages: list[Image.Image]) -> Image.Image:
    strip = Image.new("L", (max(page.width for page in pages), sum(page.height for page in pages)), 255)
    top = 0
    for page in pages:
        strip.paste(page, (0, top))
        top += page.height
    return strip


def _encode(pages: list[Image.Image], kind: ScanFormat, dpi: int, *, quality: int) -> bytes:
    out = BytesIO()
    if kind == "pdf":
        canvas = Canvas(out, invariant=True)
        for page in pages:
            size = (page.width * 72 / dpi, page.height * 72 / dpi)
            canvas.setPageSize(size)
            canvas.drawImage(ImageReader(BytesIO(_encode([page], "jpeg", dpi, quality=quality))), 0, 0, *size)
            canvas.showPage()
        canvas.save()
    elif kind == "tiff":
        pages[0].save(
            out, kind, dpi=(dpi, dpi), save_all=True, append_images=pages[1:], compression="tiff_lzw"
        )
    else:
        pages[0].save(out, kind, dpi=(dpi, dpi), quality=quality, compress_level=1)
    return out.getvalue()
