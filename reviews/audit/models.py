"""The audit trail. Database triggers keep it append-only."""

import json
from functools import cached_property
from typing import Any

from django.db import models

from reviews.core import chain
from reviews.core.canonical import digest
from reviews.invoices.models import State
from reviews.models.fields import Singleton


class AuditHead(Singleton):
    """The number and hash of the latest event. This row is also the write lock."""

    number = models.PositiveBigIntegerField(default=0)
    hash = models.CharField(max_length=64, default=chain.GENESIS)

    def __str__(self) -> str:
        return f"{self.number}:{self.hash}"


class Event(models.Model):
    """`text` is the record and is what is hashed; the other columns repeat parts of it for queries."""

    number = models.PositiveBigIntegerField(primary_key=True)
    at = models.DateTimeField(db_index=True)
    # None is InvoiceFlow itself.
    actor = models.ForeignKey("User", models.PROTECT, null=True, db_index=False, related_name="+")
    action = models.CharField(max_length=40)
    invoice = models.ForeignKey("Invoice", models.PROTECT, null=True, related_name="events")
    subject = models.CharField(max_length=60, blank=True, db_index=True)  # Such as "supplier:3".
    from_state = models.CharField(max_length=20, choices=State.choices, blank=True)
    to_state = models.CharField(max_length=20, choices=State.choices, blank=True)
    text = models.TextField()
    hash = models.CharField(max_length=64)

    class Meta:
        ordering = ["number"]
        indexes = [
            models.Index(fields=["actor", "at", "number"], name="event_by_actor"),
            models.Index(fields=["action", "at", "number"], name="event_by_action"),
        ]

    def __str__(self) -> str:
        return f"Event {self.number}: {self.action}"

    @staticmethod
    def subject_for(instance: models.Model) -> str:
        return f"{instance._meta.model_name}:{instance.pk}"

    @cached_property
    def content(self) -> dict[str, Any]:
        return dict(json.loads(self.text))

    @property
    def note(self) -> str:
        return str(self.content["note"])

    @property
    def changes(self) -> dict[str, list[Any]]:
        return dict(self.content["changes"])

    @property
    def data(self) -> dict[str, Any]:
        return dict(self.content["data"])

    @property
    def link(self) -> chain.ChainLink:
        return chain.ChainLink(self.number, digest(self.text), self.hash)

    def columns(self) -> dict[str, object]:
        """The columns as `text` must repeat them."""
        return {
            "number": self.number,
            "at": self.at.isoformat(timespec="microseconds"),
            "actor_id": self.actor_id,
            "action": self.action,
            "invoice_id": self.invoice_id,
            "subject": self.subject,
            "from": self.from_state,
            "to": self.to_state,
        }
