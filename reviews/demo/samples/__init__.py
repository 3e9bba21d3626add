"""Invented invoices with known answers, for training the reader, for tests and for the demo."""

from extraction.samples.bill import Bill, Item, Party
from extraction.samples.drawing import draw
from extraction.samples.generator import generate
from extraction.samples.sample import Sample
from extraction.samples.scanning import scan
from extraction.samples.style import Style
from extraction.samples.styles import random_style, showcase_style

__all__ = [
    "Bill",
    "Item",
    "Party",
    "Sample",
    "Style",
    "draw",
    "generate",
    "random_style",
    "scan",
    "showcase_style",
]
