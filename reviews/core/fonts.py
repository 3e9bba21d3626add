"""Fonts for generated PDFs. They come from installed packages, so every machine draws the same file."""

from functools import cache
from importlib.util import find_spec
from pathlib import Path

from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.ttfonts import TTFont

# The package, then its regular and bold files.
EMBEDDED = {
    "Source Sans": ("font_source_sans_pro", "files/SourceSansPro-Regular", "files/SourceSansPro-Semibold"),
    "Source Serif": ("font_source_serif_pro", "files/SourceSerifPro-Regular", "files/SourceSerifPro-Bold"),
    "Roboto": ("font_roboto", "files/Roboto-Regular", "files/Roboto-Bold"),
    "Vera": ("reportlab", "fonts/Vera", "fonts/VeraBd"),
}
STANDARD = {
    "Helvetica": ("Helvetica", "Helvetica-Bold"),
    "Times": ("Times-Roman", "Times-Bold"),
    "Courier": ("Courier", "Courier-Bold"),
}
FALLBACK = "Roboto"


def font_file(family: str, *, bold: bool) -> Path:
    package, *files = EMBEDDED[family]
    spec = find_spec(package)
    if spec is None or spec.origin is None:
        raise ModuleNotFoundError(f"The font package {package} is not installed.")
    return Path(spec.origin).parent / f"{files[bold]}.ttf"


def font_for(text: str, family: str, *, bold: bool) -> str:
    """The registered name of the family's font, or of the fallback if it lacks one of the letters."""
    for candidate in (family, FALLBACK):
        name, letters = _register_font(candidate, bold)
        if letters.issuperset(text):
            return name
    raise ValueError(f"The sample fonts cannot print U+{ord(min(set(text) - letters)):04X}.")


@cache
def _register_font(family: str, bold: bool) -> tuple[str, frozenset[str]]:
    if family in STANDARD:
        return STANDARD[family][bold], frozenset(bytes(range(32, 256)).decode("cp1252", "ignore"))
    if family not in EMBEDDED:
        raise ValueError(f"There is no font called {family!r}. Choose from {', '.join(EMBEDDED | STANDARD)}.")
    path = font_file(family, bold=bold)
    font = TTFont(path.stem, path)
    pdfmetrics.registerFont(font)
    return path.stem, frozenset(map(chr, font.face.charToGlyph))
