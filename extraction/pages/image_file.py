"""Opens an image as pages: upright by EXIF, on white, and with a size in points."""

import io
import struct
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from PIL import ExifTags, Image, ImageOps

from extraction.errors import DocumentError, TooLargeError
from extraction.limits import Limits
from extraction.pages.media import HEIC, media_type
from extraction.pages.validation import check_page_count, check_pixels, pixel_limit

_FORMATS = ("PNG", "JPEG", "TIFF", "WEBP", "GIF", "BMP", "AVIF")
_FORMATS_WITH_PAGES = ("TIFF", "HEIF")  # Further frames of the others are previews or animation.
_A4_WIDTH = 595.0
_PAPER_WIDTHS = (150, 860)  # Points: from a till roll to A3.
_LEAST_SCANNER_DPI = 97  # Cameras and screens claim 72 or 96, whatever they show.
_DECODING_ERRORS = (OSError, ValueError, SyntaxError, EOFError, TypeError, KeyError, IndexError, struct.error)


class ImageFile:
    def __init__(self, data: bytes, limits: Limits) -> None:
        self._limits = limits
        self._decoded: tuple[int, Image.Image] | None = None
        with self._decoding():
            self._image = _open(data)
            self.page_count = self._count_pages()

    def close(self) -> None:
        self._image.close()

    def size(self, number: int) -> tuple[float, float]:
        """Width and height in points. Without a believable resolution the page is taken to be A4 wide."""
        width, height = self._frame(number).size
        across, down = self._resolution() or (72.0, 72.0)
        wide, high = width * 72 / across, height * 72 / down  # A fax has pixels twice as tall as wide.
        narrowest, widest = _PAPER_WIDTHS
        if max(across, down) >= _LEAST_SCANNER_DPI and narrowest <= min(wide, high) <= widest:
            return wide, high
        scale = _A4_WIDTH / min(wide, high)
        return wide * scale, high * scale

    def draw(self, number: int, scale: float, *, grey: bool = False) -> Image.Image:
        """The page on white, at `scale` pixels to the point."""
        width, height = (max(1, round(side * scale)) for side in self.size(number))
        frame = self._frame(number)
        picture = (frame.convert("L") if grey else frame).resize((width, height), Image.Resampling.BICUBIC)
        return picture if grey else picture.convert("RGB")

    def excerpt(self, first: int, last: int) -> bytes:
        """A TIFF of these pages alone, without loss."""
        copy, (front, *rest) = io.BytesIO(), [self._frame(n).copy() for n in range(first, last + 1)]
        resolution = {"dpi": dpi} if (dpi := self._resolution()) else {}
        front.save(copy, "TIFF", save_all=True, append_images=rest, compression="tiff_deflate", **resolution)
        return copy.getvalue()

    def _resolution(self) -> tuple[float, float] | None:
        """Dots to the inch, across and down. A TIFF's tags may hold anything."""
        try:
            across, down = map(float, self._image.info["dpi"])
        except (KeyError, TypeError, ValueError):
            return None
        return (across, down) if across > 0 and down > 0 and 1 / 3 < across / down < 3 else None

    def _count_pages(self) -> int:
        count = 0
        while True:
            count += 1
            check_page_count(count, self._limits)
            check_pixels(self._image.width, self._image.height, self._limits)
            if self._image.format not in _FORMATS_WITH_PAGES:
                return count
            try:
                self._image.seek(count)
            except EOFError:
                return count

    def _frame(self, number: int) -> Image.Image:
        if not self._decoded or self._decoded[0] != number:
            with self._decoding():
                self._image.seek(number - 1)
                self._image.load()
                turned = self._image.getexif().get(ExifTags.Base.Orientation, 1) != 1
                upright = ImageOps.exif_transpose(self._image) if turned else self._image
                self._decoded = number, _on_white(upright)
        return self._decoded[1]

    @contextmanager
    def _decoding(self) -> Iterator[None]:
        try:
            with warnings.catch_warnings(action="ignore"):  # Of odd metadata, and of sizes that we check.
                yield
        except Image.DecompressionBombError as error:
            raise TooLargeError(f"The image is over {pixel_limit(self._limits)}.") from error
        except (*_DECODING_ERRORS, RuntimeError) as error:
            raise DocumentError("The image is damaged or cut off.") from error


def _open(data: bytes) -> Image.Image:
    if media_type(data) != HEIC:
        return Image.open(io.BytesIO(data), formats=_FORMATS)
    import pi_heif  # noqa: PLC0415 - few files need its libraries.

    pi_heif.register_heif_opener(thumbnails=False, decode_threads=1)
    return Image.open(io.BytesIO(data), formats=("AVIF", "HEIF"))


def _on_white(image: Image.Image) -> Image.Image:
    if image.mode.startswith("I;16"):  # Pillow would clip these to white, not scale them.
        return image.convert("I").point(lambda level: level / 257).convert("L")
    if image.has_transparency_data:
        layer = image.convert("RGBA")
        page = Image.new("RGB", image.size, "white")
        page.paste(layer, mask=layer)
        return page
    return image.convert("L" if image.mode in ("1", "L") else "RGB")
