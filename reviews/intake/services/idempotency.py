"""Receiving a document once, however often a program sends it under the same key."""

from dataclasses import dataclass
from typing import IO

from reviews.models import KeyedUpload, Source, User
from reviews.models.user import STAFF
from reviews.services import documents, intake
from reviews.workflow.errors import KeyReusedError
from reviews.workflow.guards import require_role
from reviews.workflow.lock import write_lock


@dataclass(frozen=True, slots=True)
class Answer:
    sha256: str
    invoice_ids: list[int]
    problem: str
    is_repeat: bool = False


def receive(*, file: IO[bytes], name: str, key: str, actor: User) -> Answer:
    """The key is stored in the invoices' own transaction, so no race or crash can part them."""
    require_role(actor, *STAFF)
    sha256 = documents.file_digest(file)
    if earlier := _earlier_answer(actor, key, sha256):
        return earlier
    enter = intake.prepare(file=file, name=name, source=Source.API, actor=actor)
    with write_lock():
        if earlier := _earlier_answer(actor, key, sha256):
            return earlier
        receipt = enter()
        ids = [invoice.pk for invoice in receipt.invoices]
        if key:
            KeyedUpload.objects.create(
                sender=actor, key=key, sha256=sha256, invoice_ids=ids, problem=receipt.problem
            )
    return Answer(sha256, ids, receipt.problem)


def _earlier_answer(actor: User, key: str, sha256: str) -> Answer | None:
    earlier = KeyedUpload.objects.filter(sender=actor, key=key).first()
    if earlier is None:
        return None
    if earlier.sha256 != sha256:
        raise KeyReusedError("You have used that key for another file. Give each file a key of its own.")
    return Answer(sha256, earlier.invoice_ids, earlier.problem, is_repeat=True)
