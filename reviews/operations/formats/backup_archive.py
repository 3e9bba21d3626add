"""The backup archive: a compressed tar that is written and read in one pass, in bounded memory.

A header comes first, then the secret key if it is included, rows, original files, and last the manifest.
"""

import gzip
import hashlib
import io
import lzma
import re
import tarfile
import tempfile
import time
import zlib
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import datetime
from typing import IO, cast

import msgspec

FORMAT = 1
HEADER, KEY, MANIFEST = "invoiceflow-backup.json", "secret_key", "SHA256SUMS"
ROWS, ORIGINALS = "rows/", "originals/"

_MEMBER_NAME = re.compile(rf"{KEY}|{ROWS}\w+/\d+\.jsonl|{ORIGINALS}[0-9a-f]{{2}}/[0-9a-f]{{64}}")
_IN_MEMORY_BYTES = 8 << 20
_GZIP, _XZ = b"\x1f\x8b", b"\xfd7zXZ"
_NOT_A_BACKUP = "The file is not a backup of InvoiceFlow."
_FOREIGN_FILE = "The archive holds a file that does not belong in a backup."
_DECOMPRESSION_ERRORS = (tarfile.TarError, gzip.BadGzipFile, zlib.error, lzma.LZMAError, EOFError)


class ArchiveError(ValueError):
    """The archive cannot be restored. The message is a sentence for the user."""


class NewerArchiveError(ArchiveError):
    def __init__(self, version: str) -> None:
        super().__init__(
            f"The backup was made by InvoiceFlow {version}, which is newer than this one. Upgrade first."
        )


@dataclass(frozen=True, slots=True)
class TableInfo:
    columns: tuple[str, ...]  # Each row is a JSON array in this order.
    rows: int
    last_id: int = 0  # The highest id ever used, which may be that of a deleted row.


@dataclass(frozen=True, slots=True)
class ChainEnd:
    number: int
    hash: str


@dataclass(frozen=True, slots=True)
class BackupHeader:
    """Later releases read old headers, so a new attribute needs a default."""

    version: str  # Of InvoiceFlow.
    made_at: datetime
    migrations: tuple[tuple[str, str], ...]  # The latest migration of each app.
    tables: dict[str, TableInfo]
    head: ChainEnd
    key_fingerprint: str
    format: int = FORMAT


@dataclass(frozen=True, slots=True)
class _VersionHeader:
    """The header fields that every format has, including later ones."""

    version: str
    format: int


@dataclass(frozen=True, slots=True)
class ArchiveMember:
    name: str
    sha256: str
    file: IO[bytes]  # Open until the next member is read.

    @property
    def table(self) -> str:
        """The table whose rows this member holds, or an empty string."""
        return self.name.split("/")[1] if self.name.startswith(ROWS) else ""


class ArchiveWriter:
    def __init__(self, tar: tarfile.TarFile, manifest: IO[bytes]) -> None:
        self._tar, self._manifest = tar, manifest

    def add(self, name: str, content: IO[bytes] | bytes) -> None:
        file = io.BytesIO(content) if isinstance(content, bytes) else content
        digest = hashlib.sha256()
        while chunk := file.read(1 << 20):
            digest.update(chunk)
        _add_to_tar(self._tar, name, file)
        self._manifest.write(_manifest_line(name, digest.hexdigest()))


@contextmanager
def write_archive(file: IO[bytes], *, small: bool = False) -> Iterator[ArchiveWriter]:
    """Add `HEADER` first. `small` chooses xz, which is many times slower than gzip."""
    with (
        lzma.open(file, "wb") if small else gzip.GzipFile("", "wb", compresslevel=1, fileobj=file) as packed,
        tarfile.TarFile(fileobj=packed, mode="w") as tar,
        tempfile.SpooledTemporaryFile(_IN_MEMORY_BYTES) as manifest,
    ):
        yield ArchiveWriter(tar, manifest)
        _add_to_tar(tar, MANIFEST, manifest)


def read_header(file: IO[bytes]) -> BackupHeader:
    with closing(_read_tar(file)) as members:
        first = next(members, None)
        if first is None or first.name != HEADER:
            raise ArchiveError(_NOT_A_BACKUP)
        text = first.file.read(_IN_MEMORY_BYTES)
    try:
        made_by = msgspec.json.decode(text, type=_VersionHeader)
        if made_by.format > FORMAT:
            raise NewerArchiveError(made_by.version)
        return msgspec.json.decode(text, type=BackupHeader)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise ArchiveError("The backup is damaged: its header cannot be read.") from error


def read_members(file: IO[bytes]) -> Iterator[ArchiveMember]:
    """Yield each member between the header and the manifest. Damage may only be raised after the last."""
    expected, is_complete = hashlib.sha256(), False
    for member in _read_tar(file):
        if is_complete or not (member.name in (HEADER, MANIFEST) or _MEMBER_NAME.fullmatch(member.name)):
            raise ArchiveError(_FOREIGN_FILE)
        if member.name == MANIFEST:
            if member.sha256 != expected.hexdigest():
                raise ArchiveError("The backup is damaged: its contents differ from its manifest.")
            is_complete = True
            continue
        expected.update(_manifest_line(member.name, member.sha256))
        if member.name != HEADER:
            yield member
    if not is_complete:
        raise ArchiveError("The backup is cut off: its manifest is missing.")


def _read_tar(file: IO[bytes]) -> Generator[ArchiveMember, None, None]:
    with _open_tar(file) as tar:
        while entry := tar.next():
            _forget_members(tar)
            if not entry.isfile():
                raise ArchiveError(_FOREIGN_FILE)
            source, digest = cast(IO[bytes], tar.extractfile(entry)), hashlib.sha256()
            with tempfile.SpooledTemporaryFile(_IN_MEMORY_BYTES) as copy:
                while chunk := source.read(min(entry.size, 1 << 20)):
                    digest.update(chunk)
                    copy.write(chunk)
                copy.seek(0)
                yield ArchiveMember(entry.name, digest.hexdigest(), copy)
        while tar.fileobj and tar.fileobj.read(1 << 20):  # The compression's own checksum comes last.
            pass


@contextmanager
def _open_tar(file: IO[bytes]) -> Iterator[tarfile.TarFile]:
    file.seek(0)
    start = file.read(len(_XZ))
    file.seek(0)
    if not start.startswith((_XZ, _GZIP)):
        raise ArchiveError(_NOT_A_BACKUP)
    try:
        with (
            lzma.open(file) if start == _XZ else gzip.open(file) as unpacked,
            tarfile.TarFile(fileobj=unpacked) as tar,
        ):
            yield tar
    except _DECOMPRESSION_ERRORS as error:
        raise ArchiveError("The backup is damaged or cut off.") from error


def _add_to_tar(tar: tarfile.TarFile, name: str, file: IO[bytes]) -> None:
    """The file must be positioned at its end."""
    entry = tarfile.TarInfo(name)
    entry.size, entry.mode, entry.mtime = file.tell(), 0o600, int(time.time())
    file.seek(0)
    tar.addfile(entry, file)
    _forget_members(tar)


def _forget_members(tar: tarfile.TarFile) -> None:
    """tarfile would otherwise keep every member's entry in memory."""
    tar.members.clear()  # type: ignore[attr-defined]


def _manifest_line(name: str, sha256: str) -> bytes:
    return f"{sha256}  {name}\n".encode()
