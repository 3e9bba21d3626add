"""The evidence pack format: a zip whose manifest lists every file with its hash."""

import hashlib
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import resources
from typing import IO, Literal
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

import msgspec

from extraction.limits import MEGABYTE

README, INDEX, EVENTS = "README.txt", "invoices.csv", "events.jsonl"
MANIFEST, EXPORT, CHAIN, CHECKPOINT = "manifest.json", "export.json", "chain.txt", "head.json"
SEALS = (MANIFEST, EXPORT, CHAIN, CHECKPOINT)  # These depend on the manifest, so it cannot list them.

MAX_UNPACKED_BYTES = 4000 * MEGABYTE
_MAX_LOADED_BYTES = 200 * MEGABYTE
_MAX_CHAIN_LINE_BYTES = 100
# What zipfile raises for a member that is damaged, or marked as encrypted or patched.
_ZIP_ERRORS = (BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError)


class PackError(Exception):
    """The file cannot be read as an evidence pack. The message is a sentence that says why."""


@dataclass(frozen=True, slots=True)
class PackedInvoice:
    """The names of an invoice's files in the pack."""

    id: int
    original: str
    reading: str | None
    mail: str | None


@dataclass(frozen=True, slots=True)
class PackManifest:
    after_number: int  # The chain in the pack starts after this event, which has this hash.
    after_hash: str
    invoices: tuple[PackedInvoice, ...]
    files: dict[str, str]  # The SHA-256 of each, by name.
    format: Literal["invoiceflow-evidence-1"] = "invoiceflow-evidence-1"

    def as_text(self) -> str:
        return msgspec.json.format(msgspec.json.encode(self).decode()) + "\n"


def readme() -> bytes:
    return resources.files(__package__).joinpath("evidence_readme.txt").read_bytes()


def chain_line(number: int, text_digest: str) -> bytes:
    return f"{number} {text_digest}\n".encode()


class PackWriter:
    def __init__(self, archive: ZipFile) -> None:
        self._archive = archive
        self.digests: dict[str, str] = {}

    def add(self, name: str, chunks: Iterable[bytes]) -> str:
        """Stream one file into the pack, and return its SHA-256."""
        sha256 = hashlib.sha256()
        with self._archive.open(name, "w") as member:
            for chunk in chunks:
                sha256.update(chunk)
                member.write(chunk)
        self.digests[name] = sha256.hexdigest()
        return self.digests[name]


class PackReader:
    """Reads members in place and unpacks nothing, so their names can do no harm."""

    def __init__(self, archive: ZipFile) -> None:
        self._archive = archive
        self.names = [member.filename for member in archive.infolist() if not member.filename.endswith("/")]
        if MANIFEST not in self.names:
            raise PackError("This is not an evidence pack: the zip has no manifest.")
        if len(set(self.names)) != len(self.names):
            raise PackError("The pack holds two files with the same name.")
        if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise PackError(f"The pack unpacks to more than {MAX_UNPACKED_BYTES // MEGABYTE:,} MB.")

    def manifest(self) -> PackManifest:
        try:
            return msgspec.json.decode(self.read(MANIFEST), type=PackManifest)
        except (ValueError, RecursionError):
            raise PackError(
                "The manifest is not that of an evidence pack, or is from a newer version."
            ) from None

    def read(self, name: str) -> bytes:
        with self._open(name) as member:
            if self._archive.getinfo(name).file_size > _MAX_LOADED_BYTES:
                raise PackError(f"{name} is larger than {_MAX_LOADED_BYTES // MEGABYTE} MB.")
            return member.read(_MAX_LOADED_BYTES)

    def digest(self, name: str) -> str:
        with self._open(name) as member:
            return hashlib.file_digest(member, "sha256").hexdigest()  # type: ignore[arg-type]

    def links(self) -> Iterator[tuple[int, str]]:
        """Each event's number and digest."""
        with self._open(CHAIN) as member:
            while line := member.readline(_MAX_CHAIN_LINE_BYTES):
                number, text_digest = line.decode("ascii").split()
                yield int(number), text_digest

    @contextmanager
    def _open(self, name: str) -> Iterator[IO[bytes]]:
        try:
            info = self._archive.getinfo(name)
        except KeyError:
            raise PackError(f"{printable_name(name)} is missing from the pack.") from None
        if info.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
            raise PackError(
                f"{printable_name(name)} uses a compression method that evidence packs do not use."
            )
        try:
            with self._archive.open(info) as member:
                yield member
        except _ZIP_ERRORS:
            raise PackError(f"{printable_name(name)} is damaged.") from None


@contextmanager
def write_pack(file: IO[bytes]) -> Iterator[PackWriter]:
    with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        yield PackWriter(archive)


@contextmanager
def read_pack(file: IO[bytes]) -> Iterator[PackReader]:
    try:
        archive = ZipFile(file)
    except _ZIP_ERRORS:
        raise PackError("This is not an evidence pack: it is not a zip, or it was cut short.") from None
    with archive:
        yield PackReader(archive)


def printable_name(name: str) -> str:
    """A name from an untrusted zip, made safe to print on one line."""
    return ascii(name[:100])[1:-1]
