"""Invented invoices with known answers, for training the reader, for tests and for the demo."""

from reviews.demo.samples.bill import Bill, Item, Party
from reviews.demo.samples.drawing import draw
from reviews.demo.samples.sample import Sample
from reviews.demo.samples.scanning import scan
from reviews.demo.samples.style import Style, showcase_style

__all__ = [
    "Bill",
    "Item",
    "Party",
    "Sample",
    "Style",
    "draw",
    "scan",
    "showcase_style",
]
