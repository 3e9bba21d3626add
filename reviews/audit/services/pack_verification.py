"""Checking an evidence pack by itself. Nothing here touches the database or the data folder."""

import hashlib
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import IO, Any

import msgspec

from reviews.audit.formats import evidence as pack
from reviews.audit.formats.evidence import PackError, shown
from reviews.audit.rules.checkpoint import Head, NotAHeadError
from reviews.core import chain


@dataclass(frozen=True, slots=True)
class Verified:
    invoices: int
    events: int
    head: Head  # Where the pack's chain ends.
    vouched_for: int  # How many of its events the trusted head covers.


class _Event(msgspec.Struct, frozen=True, rename={"from_state": "from", "to_state": "to"}):
    number: int
    action: str
    invoice_id: int | None
    from_state: str
    to_state: str
    data: dict[str, Any]


def verify(file: IO[bytes], *, trusted: Head | None = None) -> Verified:
    """Raises `PackError` at the first thing that is wrong."""
    with pack.reading(file) as reader:
        manifest, head = reader.manifest(), _head(reader)
        export_text = reader.read(pack.EXPORT)
        export = _event(export_text)
        if export.number != head.number or export.data.get("manifest_sha256") != reader.digest(pack.MANIFEST):
            raise PackError("The manifest is not the one that the export recorded.")
        _check_files(reader, manifest)
        texts = reader.read(pack.EVENTS).splitlines()
        events = [_event(text) for text in texts]
        shown_texts = [*zip(events, texts, strict=True), (export, export_text)]
        digests = {event.number: hashlib.sha256(text).hexdigest() for event, text in shown_texts}
        if [event.number for event, _ in shown_texts] != sorted(digests):
            raise PackError("The events are repeated or out of order.")
        _check_chain(reader, manifest, digests, head, trusted)
    _check_invoices(manifest, events)
    vouched_for = sum(event.number <= trusted.number for event in events) if trusted else 0
    return Verified(len(manifest.invoices), len(events), head, vouched_for)


def _head(reader: pack.PackReader) -> Head:
    try:
        return Head.parse(reader.read(pack.HEAD))
    except NotAHeadError:
        raise PackError(f"{pack.HEAD} is damaged.") from None


def _event(text: bytes) -> _Event:
    try:
        return msgspec.json.decode(text, type=_Event)
    except (ValueError, RecursionError):
        raise PackError("An event in the pack cannot be read.") from None


def _check_files(reader: pack.PackReader, manifest: pack.Manifest) -> None:
    if added := set(reader.names) - {*manifest.files, *pack.SEALS}:
        raise PackError(f"{shown(min(added))} has been added to the pack.")
    for name, sha256 in manifest.files.items():
        if reader.digest(name) != sha256:
            raise PackError(f"{shown(name)} has been altered.")


def _check_chain(
    reader: pack.PackReader,
    manifest: pack.Manifest,
    digests: Mapping[int, str],
    head: Head,
    trusted: Head | None,
) -> None:
    """Each event shown is a link, and the links lead to the pack's head by way of the trusted one."""
    if trusted and not manifest.after_number < trusted.number <= head.number:
        raise PackError(
            f"The head is at event {trusted.number}, so it says nothing of this pack, "
            f"whose chain runs from event {manifest.after_number + 1} to {head.number}."
        )
    if min(digests) <= manifest.after_number:
        raise PackError(f"Event {min(digests)} is not in the chain.")
    reached, running = manifest.after_number, manifest.after_hash
    for number, text_digest in reader.links():
        if number != reached + 1:
            raise PackError(f"Event {reached + 1} is missing from the chain.")
        if digests.get(number, text_digest) != text_digest:
            raise PackError(f"Event {number} has been altered.")
        reached, running = number, chain.next_hash(running, text_digest)
        if trusted and trusted.number == number and trusted.hash != running:
            raise PackError(f"The chain differs from the exported head at or before event {number}.")
    if Head(reached, running) != head:
        raise PackError("The chain does not lead to the pack's own head.")


def _check_invoices(manifest: pack.Manifest, events: Sequence[_Event]) -> None:
    """The files are those that the trail quotes, whatever the manifest says."""
    moves = defaultdict[int | None, list[_Event]](list)
    for event in events:
        if event.to_state:
            moves[event.invoice_id].append(event)
    mails = _quoted(events, "receive_mail", "sha256")
    for invoice in manifest.invoices:
        own = moves[invoice.id]
        if [move.from_state for move in own] != ["", *(move.to_state for move in own[:-1])]:
            raise PackError(f"A step is missing from the history of invoice #{invoice.id}.")
        if _digests(manifest, invoice.original) != _quoted(own, "receive", "sha256"):
            raise PackError(f"The file of invoice #{invoice.id} is not the one that was received.")
        if _digests(manifest, invoice.reading) != _quoted(own, "read", "reading_sha256"):
            raise PackError(f"The reading of invoice #{invoice.id} is not the one that was recorded.")
        if not _digests(manifest, invoice.mail) <= mails:
            raise PackError(f"The mail of invoice #{invoice.id} is not one that was received.")


def _quoted(events: Sequence[_Event], action: str, key: str) -> set[str]:
    return {str(event.data.get(key)) for event in events if event.action == action}


def _digests(manifest: pack.Manifest, name: str | None) -> set[str]:
    return set() if name is None else {manifest.files.get(name, "")}
