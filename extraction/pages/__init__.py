"""Turns a file into pages of positioned words, from its text layer or by OCR."""
