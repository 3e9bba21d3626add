"""Verifies an evidence pack without the database or the data folder."""

import hashlib
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import IO, Any

import msgspec

from reviews.audit.formats import evidence as pack
from reviews.audit.formats.checkpoint import Checkpoint, InvalidCheckpointError
from reviews.audit.formats.evidence import PackError, printable_name
from reviews.core import chain


@dataclass(frozen=True, slots=True)
class VerifiedPack:
    invoices: int
    events: int
    checkpoint: Checkpoint  # Where the pack's chain ends.
    covered_events: int  # How many of the pack's events the trusted checkpoint covers.


class _PackedEvent(msgspec.Struct, frozen=True, rename={"from_state": "from", "to_state": "to"}):
    number: int
    action: str
    invoice_id: int | None
    from_state: str
    to_state: str
    data: dict[str, Any]


def verify(file: IO[bytes], *, trusted: Checkpoint | None = None) -> VerifiedPack:
    """Raises `PackError` at the first problem."""
    with pack.read_pack(file) as reader:
        manifest, checkpoint = reader.manifest(), _read_checkpoint(reader)
        export_text = reader.read(pack.EXPORT)
        export = _parse_event(export_text)
        if export.number != checkpoint.number or export.data.get("manifest_sha256") != reader.digest(
            pack.MANIFEST
        ):
            raise PackError("The manifest is not the one that the export recorded.")
        _check_files(reader, manifest)
        texts = reader.read(pack.EVENTS).splitlines()
        events = [_parse_event(text) for text in texts]
        included = [*zip(events, texts, strict=True), (export, export_text)]
        digests = {event.number: hashlib.sha256(text).hexdigest() for event, text in included}
        if [event.number for event, _ in included] != sorted(digests):
            raise PackError("The events are repeated or out of order.")
        _check_chain(reader, manifest, digests, checkpoint, trusted)
    _check_invoices(manifest, events)
    covered_events = sum(event.number <= trusted.number for event in events) if trusted else 0
    return VerifiedPack(len(manifest.invoices), len(events), checkpoint, covered_events)


def _read_checkpoint(reader: pack.PackReader) -> Checkpoint:
    try:
        return Checkpoint.parse(reader.read(pack.CHECKPOINT))
    except InvalidCheckpointError:
        raise PackError(f"{pack.CHECKPOINT} is damaged.") from None


def _parse_event(text: bytes) -> _PackedEvent:
    try:
        return msgspec.json.decode(text, type=_PackedEvent)
    except (ValueError, RecursionError):
        raise PackError("An event in the pack cannot be read.") from None


def _check_files(reader: pack.PackReader, manifest: pack.PackManifest) -> None:
    if added := set(reader.names) - {*manifest.files, *pack.SEALS}:
        raise PackError(f"{printable_name(min(added))} has been added to the pack.")
    for name, sha256 in manifest.files.items():
        if reader.digest(name) != sha256:
            raise PackError(f"{printable_name(name)} has been altered.")


def _check_chain(
    reader: pack.PackReader,
    manifest: pack.PackManifest,
    digests: Mapping[int, str],
    checkpoint: Checkpoint,
    trusted: Checkpoint | None,
) -> None:
    """The chain must hold every included event, pass the trusted checkpoint and end at the pack's own."""
    if trusted and not manifest.after_number < trusted.number <= checkpoint.number:
        raise PackError(
            f"The checkpoint is at event {trusted.number}, so it does not cover this pack, "
            f"whose chain runs from event {manifest.after_number + 1} to {checkpoint.number}."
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
            raise PackError(f"The chain differs from the checkpoint at or before event {number}.")
    if Checkpoint(reached, running) != checkpoint:
        raise PackError("The chain does not lead to the pack's own checkpoint.")


def _check_invoices(manifest: pack.PackManifest, events: Sequence[_PackedEvent]) -> None:
    """The files must match the hashes in the audit events, whatever the manifest says."""
    transitions = defaultdict[int | None, list[_PackedEvent]](list)
    for event in events:
        if event.to_state:
            transitions[event.invoice_id].append(event)
    mails = _recorded_hashes(events, "receive_mail", "sha256")
    for invoice in manifest.invoices:
        own = transitions[invoice.id]
        if [step.from_state for step in own] != ["", *(step.to_state for step in own[:-1])]:
            raise PackError(f"A step is missing from the history of invoice #{invoice.id}.")
        if _manifest_hashes(manifest, invoice.original) != _recorded_hashes(own, "receive", "sha256"):
            raise PackError(f"The file of invoice #{invoice.id} is not the one that was received.")
        if _manifest_hashes(manifest, invoice.reading) != _recorded_hashes(own, "read", "reading_sha256"):
            raise PackError(f"The reading of invoice #{invoice.id} is not the one that was recorded.")
        if not _manifest_hashes(manifest, invoice.mail) <= mails:
            raise PackError(f"The mail of invoice #{invoice.id} is not one that was received.")


def _recorded_hashes(events: Sequence[_PackedEvent], action: str, key: str) -> set[str]:
    return {str(event.data.get(key)) for event in events if event.action == action}


def _manifest_hashes(manifest: pack.PackManifest, name: str | None) -> set[str]:
    return set() if name is None else {manifest.files.get(name, "")}
