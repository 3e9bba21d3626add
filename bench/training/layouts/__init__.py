"""Extends the demo's sample drawing with the bills, layouts and quirks that only training and tests need."""
