"""A stored file, and the reader's result for an invoice's file."""

from dataclasses import replace
from functools import cached_property
from typing import IO, Self

import msgspec
from django.core.files.storage import default_storage
from django.db import models

from extraction.document import Page
from extraction.reading import Reading
from extraction.sentences import Sentence, find_sentences
from reviews.core.text import fold


class Document(models.Model):
    """An original file, stored once under its hash and never changed."""

    sha256 = models.CharField(max_length=64, unique=True)
    size = models.PositiveBigIntegerField()
    media_type = models.CharField(max_length=100)  # Judged by content, never by name.

    def __str__(self) -> str:
        return self.sha256

    @property
    def storage_name(self) -> str:
        return f"originals/{self.sha256[:2]}/{self.sha256}"

    def open(self) -> IO[bytes]:
        return default_storage.open(self.storage_name)

    def read(self) -> bytes:
        with self.open() as file:
            return file.read()


class StoredReadingManager(models.Manager["StoredReading"]):
    def get_queryset(self) -> models.QuerySet["StoredReading"]:
        return super().get_queryset().defer("pages_json", "text")


class StoredReading(models.Model):
    """Never changed by corrections. The JSON is text, as PostgreSQL's JSON type refuses some characters."""

    invoice = models.OneToOneField("Invoice", models.PROTECT, primary_key=True, related_name="+")
    result_json = models.TextField()
    pages_json = models.TextField()  # Large, so loaded only on demand.
    text = models.TextField()  # Folded, for search.
    sentences_json = models.TextField(blank=True)  # A reading of 0.1.0 has none.
    # A reading of 0.1.0 with its payment terms added. `result_json` stays, as the audit trail has its hash.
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
