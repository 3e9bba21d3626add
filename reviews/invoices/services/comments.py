"""Comments on an invoice. A comment is an audit event, so it cannot be edited."""

import re

from reviews.accounts.models import STAFF, User
from reviews.core import audit
from reviews.core.guards import clean_note, require_role
from reviews.core.lock import locked_invoice
from reviews.core.outbox import notify

_MENTION = re.compile(r"(?<![\w@])@([\w.@+-]*\w)")


def add_comment(*, invoice_id: int, text: str, actor: User) -> list[User]:
    """Notify the people mentioned with @name, and return them."""
    require_role(actor, *STAFF)
    text = clean_note(text, required_to="comment")
    names = {name.lower() for name in _MENTION.findall(text)}
    with locked_invoice(invoice_id) as invoice:
        people = [user for user in User.objects.filter(is_active=True) if user.username.lower() in names]
        data = {"mentions": [person.username for person in people]}
        event = audit.record("comment", actor=actor, invoice=invoice, note=text, data=data)
        notice = f"{actor} mentioned you on {invoice}."
        notify(event, people, text=notice, detail=text, path=invoice.get_absolute_url())
    return people
