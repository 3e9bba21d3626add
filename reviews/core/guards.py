"""Role, revision and note validation that many services share."""

from reviews.accounts.models import Role, User
from reviews.core.errors import NotPermittedError, RefusedError, StaleError
from reviews.core.text import storable
from reviews.invoices.models import Invoice

MAX_NOTE_LENGTH = 2000


def require_role(actor: User, *roles: Role) -> None:
    if not actor.holds(*roles):
        raise NotPermittedError(f"This needs the {' or '.join(roles)} role.")


def require_revision(invoice: Invoice, revision: int) -> None:
    if invoice.revision != revision:
        raise StaleError("Someone else has changed this invoice since you opened it.")


def clean_note(note: str, *, required_to: str = "") -> str:
    """`required_to` completes "Write a note to ..." where the note may not be empty."""
    note = storable(note).strip()
    if len(note) > MAX_NOTE_LENGTH:
        raise RefusedError(f"A note can have at most {MAX_NOTE_LENGTH:,} characters.")
    if required_to and not note:
        raise RefusedError(f"Write a note to {required_to}.")
    return note
