"""Invented invoices with known answers, for training the reader, for tests and for the demo."""

from reviews.demo.samples.bill import Bill, Item, Party
from reviews.demo.samples.drawing import draw
from reviews.demo.samples.sample import Sample
from reviews.demo.samples.scanning import scan
from reviews.demo.samples.style import Style
from reviews.demo.samples.styles import random_style, showcase_style

__all__ = [
    "Bill",
    "Item",
    "Party",
    "Sample",
    "Style",
    "draw",
    "random_style",
    "scan",
    "showcase_style",
]
