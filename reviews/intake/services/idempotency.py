"""Receiving a document once, however often a program sends it under the same key."""

from dataclasses import dataclass
from typing import IO

from reviews.accounts.models import STAFF, KeyedUpload, User
from reviews.core.errors import KeyReusedError
from reviews.core.guards import require_role
from reviews.core.lock import write_lock
from reviews.intake.services import intake
from reviews.invoices.models import Source
from reviews.invoices.services import documents


@dataclass(frozen=True, slots=True)
class UploadResult:
    sha256: str
    invoice_ids: list[int]
    problem: str
    is_repeat: bool = False


def receive_once(*, file: IO[bytes], name: str, key: str, actor: User) -> UploadResult:
    """The key is stored in the invoices' own transaction, so no race or crash can part them."""
    require_role(actor, *STAFF)
    sha256 = documents.file_digest(file)
    if earlier := _earlier_answer(actor, key, sha256):
        return earlier
    enter = intake.prepare_intake(file=file, name=name, source=Source.API, actor=actor)
    with write_lock():
        if earlier := _earlier_answer(actor, key, sha256):
            return earlier
        receipt = enter()
        ids = [invoice.pk for invoice in receipt.invoices]
        if key:
            KeyedUpload.objects.create(
                sender=actor, key=key, sha256=sha256, invoice_ids=ids, problem=receipt.problem
            )
    return UploadResult(sha256, ids, receipt.problem)


def _earlier_answer(actor: User, key: str, sha256: str) -> UploadResult | None:
    earlier = KeyedUpload.objects.filter(sender=actor, key=key).first()
    if earlier is None:
        return None
    if earlier.sha256 != sha256:
        raise KeyReusedError("You have used that key for another file. Give each file a key of its own.")
    return UploadResult(sha256, earlier.invoice_ids, earlier.problem, is_repeat=True)
