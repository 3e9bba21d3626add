"""The event feed. Events are numbered under the write lock, so none ever appears behind a cursor."""

from datetime import datetime
from typing import Annotated, Any, Self

from django.db.models import Q
from ninja import Query, Router
from pydantic import Field

from reviews.accounts.models import Scope
from reviews.api.access import Request, Token
from reviews.api.paging import CursorParams, encode_cursor
from reviews.api.values import BLANK_IS_NULL, NullableText, OutSchema, QueryId
from reviews.audit import models
from reviews.audit.services.evidence import AUDIT_ROLES
from reviews.invoices.models import Reason, State

router = Router(tags=["Events"])

SERIES = "event"
# The events that every user can see on the pages of invoices, suppliers and orders.
VISIBLE_TO_ALL = (
    Q(invoice__isnull=False) | Q(subject__startswith="supplier:") | Q(subject__startswith="purchaseorder:")
)
ABOUT_RUNS = Q(subject__startswith="paymentrun:")


class Change(OutSchema):
    old: Any
    new: Any


class Event(OutSchema):
    number: int = Field(description="The event's position in the audit trail.")
    at: datetime
    action: str = Field(description="Such as `receive`, `submit`, `approve` or `verify_account`.")
    actor: str | None = Field(description="A user name, or null for InvoiceFlow itself.")
    api_token: str | None = Field(description="The name of the API token that was used.")
    invoice_id: int | None
    subject: NullableText = Field(description="The record that the event is about, such as `supplier:3`.")
    from_state: Annotated[State | None, BLANK_IS_NULL]
    to_state: Annotated[State | None, BLANK_IS_NULL]
    reason: Reason | None = Field(description="Why the invoice failed, if this event failed it.")
    note: NullableText
    changes: dict[str, Change] = Field(description="By field.")

    @classmethod
    def from_event(cls, event: models.Event) -> Self:
        return cls.from_row(
            event,
            actor=event.content["actor"],
            api_token=event.data.get("api_token", {}).get("name"),
            reason=event.data.get("reason") if event.to_state == State.FAILED else None,
            changes={name: {"old": old, "new": new} for name, (old, new) in event.changes.items()},
        )


class Feed(OutSchema):
    items: list[Event]
    next_cursor: str = Field(description="Never null. Send it as `cursor` to get later events.")
    has_more: bool = Field(description="False once you have caught up.")


class EventFilters(CursorParams):
    invoice_id: QueryId | None = None


@router.get("/events", auth=Token(Scope.READ_EVENTS), response=Feed)
def list_events(request: Request, filters: Query[EventFilters]) -> dict[str, Any]:
    """Oldest first; following the cursor gives each event exactly once. Admins and auditors get the whole
    audit trail, and others the events of invoices, suppliers and orders; payers and managers also those of
    payment runs.
    """
    position = filters.position(SERIES) or 0
    rows = models.Event.objects.filter(number__gt=position)
    if filters.invoice_id:
        rows = rows.filter(invoice=filters.invoice_id)
    elif not request.user.holds(*AUDIT_ROLES):
        sees_runs = request.user.holds(*Scope.READ_PAYMENTS.roles)
        rows = rows.filter(VISIBLE_TO_ALL | ABOUT_RUNS if sees_runs else VISIBLE_TO_ALL)
    found = list(rows[: filters.limit + 1])
    events = found[: filters.limit]
    return {
        "items": [Event.from_event(event) for event in events],
        "next_cursor": encode_cursor(SERIES, events[-1].number if events else position),
        "has_more": len(found) > filters.limit,
    }
