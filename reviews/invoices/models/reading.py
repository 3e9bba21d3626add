"""What the reader made of an invoice's file. Corrections never change it."""

from dataclasses import replace
from functools import cached_property
from typing import Self

import msgspec
from django.db import models

from extraction.document import Page
from extraction.reading import Reading
from extraction.sentences import Sentence, find_sentences
from reviews.core.text import fold


class StoredReadingManager(models.Manager["StoredReading"]):
    def get_queryset(self) -> models.QuerySet["StoredReading"]:
        return super().get_queryset().defer("pages_json", "text")


class StoredReading(models.Model):
    """The JSON is kept as text because PostgreSQL's JSON type refuses some characters that documents hold."""

    invoice = models.OneToOneField("Invoice", models.PROTECT, primary_key=True, related_name="+")
    result_json = models.TextField()
    pages_json = models.TextField()  # Large, so loaded only on demand.
    text = models.TextField()  # Folded, for search.
    sentences_json = models.TextField(blank=True)  # A reading of 0.1.0 has none.
    # A reading of 0.1.0 with its payment terms added. The trail vouches for `result_json`, so that stays.
    reread_json = models.TextField(blank=True)

    objects = StoredReadingManager()

    def __str__(self) -> str:
        return f"Reading of invoice #{self.pk}"

    @classmethod
    def from_reading(cls, invoice_id: int, reading: Reading) -> Self:
        words = [word.text for page in reading.pages for word in page.words]
        words += [value for section in reading.transcript for _, value in section.rows]
        return cls(
            invoice_id=invoice_id,
            result_json=msgspec.json.encode(replace(reading, pages=())).decode(),
            pages_json=msgspec.json.encode(reading.pages).decode(),
            text=fold(" ".join(words)),
            sentences_json=msgspec.json.encode(find_sentences(reading)).decode(),
        )

    @cached_property
    def result(self) -> Reading:
        """The reading without its pages."""
        return msgspec.json.decode(self.reread_json or self.result_json, type=Reading)

    @cached_property
    def sentences(self) -> tuple[Sentence, ...]:
        if not self.sentences_json:
            return find_sentences(replace(self.result, pages=self.pages))
        return msgspec.json.decode(self.sentences_json, type=tuple[Sentence, ...])

    @cached_property
    def pages(self) -> tuple[Page, ...]:
        return msgspec.json.decode(self.pages_json, type=tuple[Page, ...])
