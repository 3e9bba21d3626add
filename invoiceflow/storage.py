"""File storage that a crash cannot leave half written."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from django.core.files import File
from django.core.files.storage import FileSystemStorage


class StorageError(OSError):
    """The storage failed, not the file, so a retry may work. `strerror` is safe to show."""

    def __str__(self) -> str:
        return f"File storage is not working ({self.strerror})."


class PrivateStorage(FileSystemStorage):
    """Files appear whole or not at all, readable by their owner only.

    Names are derived from content, so a second writer of one name writes the same bytes.
    """

    def __init__(self) -> None:
        super().__init__(allow_overwrite=True)

    def _open(self, name: str, mode: str = "rb") -> "File[bytes]":
        with _as_storage_error(unless=FileNotFoundError):
            return File(Path(self.path(name)).open("rb"))

    def _save(self, name: str, content: "File[bytes]") -> str:
        with _as_storage_error():
            path = Path(self.path(name))
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with atomic_write(path) as file:
                file.writelines(content.chunks())
        return name


@contextmanager
def _as_storage_error(unless: type[OSError] = StorageError) -> Iterator[None]:
    try:
        yield
    except unless:
        raise
    except OSError as error:
        raise StorageError(error.errno, error.strerror or type(error).__name__) from error


@contextmanager
def atomic_write(path: Path) -> Iterator[BinaryIO]:
    """Yield a private temporary file, which replaces `path` if the block succeeds."""
    descriptor, draft = tempfile.mkstemp(dir=path.parent, prefix=".draft-")
    try:
        with os.fdopen(descriptor, "w+b") as file:
            yield file
            file.flush()
            os.fsync(descriptor)
        Path(draft).replace(path)
    finally:
        Path(draft).unlink(missing_ok=True)
    _sync_folder(path.parent)


def _sync_folder(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
