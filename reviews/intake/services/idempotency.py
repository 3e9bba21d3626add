"""Receives a file only once, however often it is sent with the same idempotency key."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import IO

from reviews.accounts.models import STAFF, User
from reviews.core.errors import KeyReusedError
from reviews.core.guards import require_role
from reviews.core.lock import write_lock
from reviews.intake.models import KeyedUpload
from reviews.intake.services import intake
from reviews.invoices.models import Source
from reviews.invoices.services import documents


@dataclass(frozen=True, slots=True)
class UploadResult:
    sha256: str
    invoice_ids: list[int]
    problem: str
    is_repeat: bool = False


def receive_once(
    *,
    file: IO[bytes],
    name: str,
    key: str,
    source: Source,
    actor: User | None = None,
    event_data: Mapping[str, object] | None = None,
) -> UploadResult:
    """The key is saved in the same transaction as the invoices, so no race or crash can separate them."""
    if actor:
        require_role(actor, *STAFF)
    sha256 = documents.file_digest(file)
    if earlier := _earlier_result(actor, key, sha256):
        return earlier
    save = intake.prepare_intake(file=file, name=name, source=source, actor=actor, event_data=event_data)
    with write_lock():
        if earlier := _earlier_result(actor, key, sha256):
            return earlier
        result = save()
        ids = [invoice.pk for invoice in result.invoices]
        if key:
            KeyedUpload.objects.create(
                sender=actor, key=key, sha256=sha256, invoice_ids=ids, problem=result.problem
            )
    return UploadResult(sha256, ids, result.problem)


def _earlier_result(actor: User | None, key: str, sha256: str) -> UploadResult | None:
    earlier = KeyedUpload.objects.filter(sender=actor, key=key).first()
    if earlier is None:
        return None
    if earlier.sha256 != sha256:
        raise KeyReusedError("You have used that key for another file. Give each file a key of its own.")
    return UploadResult(sha256, earlier.invoice_ids, earlier.problem, is_repeat=True)
