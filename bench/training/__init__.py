"""Fits the weights of the reader's clues, on generated and labelled documents."""
