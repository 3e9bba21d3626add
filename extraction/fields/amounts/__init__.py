"""Reads a document's amounts: their labels, how they add up, and which are the total, tax and due."""
