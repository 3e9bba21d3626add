"""A stored file: untouched, and kept once under its hash."""

from typing import IO

from django.core.files.storage import default_storage
from django.db import models


class Document(models.Model):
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
