"""Fits the weights of the reader's clues. Only `python -m bench.training` needs this package."""
