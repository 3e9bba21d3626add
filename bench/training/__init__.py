"""Fits the weights of the reader's clues. Only `python -m extraction.training` needs this package."""
