"""Draws invented invoices with known answers, for the demo. bench/training/layouts builds on it."""

from reviews.demo.samples.bill import Bill, Item, Party
from reviews.demo.samples.drawing import Sample, draw
from reviews.demo.samples.style import Style, showcase_style

__all__ = ["Bill", "Item", "Party", "Sample", "Style", "draw", "showcase_style"]
