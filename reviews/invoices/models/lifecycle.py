"""The invoice state machine. Only `services.transitions` calls its transitions."""

from dataclasses import dataclass
from typing import Any

from django.db import models
from django.utils import timezone
from django_fsm import FSMField, transition

from reviews.accounts.models import Role
from reviews.invoices.models.states import BEFORE_EXPORT, WAITING, WORKFLOW_VERSION, Filing, Reason, State
from reviews.processing.rules.deadlines import Lateness


@dataclass(frozen=True)
class Actors:
    """Who may make a transition: people with one of the roles, or InvoiceFlow itself, which is `None`."""

    roles: tuple[Role, ...] = ()
    system: bool = False

    def __call__(self, invoice: models.Model, actor: Any) -> bool:
        return self.system if actor is None else bool(actor.holds(*self.roles))

    def __or__(self, other: "Actors") -> "Actors":
        return Actors(self.roles + other.roles, self.system or other.system)


SYSTEM = Actors(system=True)
REVIEWER, MANAGER = Actors((Role.REVIEWER,)), Actors((Role.MANAGER,))
PAYER, ADMIN = Actors((Role.PAYER,)), Actors((Role.ADMIN,))


def not_held(invoice: Any) -> bool:
    """The invoice is on hold. End the hold first."""
    return invoice.hold_until is None


def failed_in_reading(invoice: Any) -> bool:
    """The invoice did not fail while it was being read."""
    return bool(invoice.failed_in == State.RECEIVED)


def failed_in_screening(invoice: Any) -> bool:
    """The invoice did not fail while it was being checked."""
    return bool(invoice.failed_in == State.EXTRACTED)


def not_closed(invoice: Any) -> bool:
    """The invoice is closed already."""
    return invoice.closed_at is None


class Lifecycle(models.Model):
    """When a transition's condition is not met, the user is shown the condition's docstring."""

    state = FSMField(max_length=20, choices=State.choices, default=State.RECEIVED, protected=True)
    state_since = models.DateTimeField(default=timezone.now)
    revision = models.PositiveIntegerField(default=1)  # Rises with each change, to detect stale forms.
    workflow_version = models.PositiveSmallIntegerField(default=WORKFLOW_VERSION)

    clock_started_at = models.DateTimeField(default=timezone.now)  # For deadlines, which a hold postpones.
    lateness = models.PositiveSmallIntegerField(default=Lateness.ON_TIME.value)  # The last level acted on.
    held_at = models.DateTimeField(null=True)
    hold_until = models.DateField(null=True)
    hold_reason = models.TextField(blank=True)

    failure_reason = models.CharField(max_length=20, choices=Reason.choices, blank=True)
    failure_message = models.TextField(blank=True)
    failed_in = models.CharField(max_length=20, choices=State.choices, blank=True)
    failed_attempts = models.PositiveSmallIntegerField(default=0)
    nightly_retries = models.PositiveSmallIntegerField(default=0)  # Never reset.
    last_error = models.TextField(blank=True)
    duplicate_of = models.ForeignKey("reviews.Invoice", models.PROTECT, null=True, related_name="duplicates")
    closed_at = models.DateTimeField(null=True)

    filed_as = models.CharField(max_length=12, choices=Filing.choices, blank=True)
    supports = models.ForeignKey(
        "reviews.Invoice", models.PROTECT, null=True, related_name="supporting_files"
    )
    split_from = models.ForeignKey("reviews.Invoice", models.PROTECT, null=True, related_name="excerpts")

    class Meta:
        abstract = True

    @transition(state, State.RECEIVED, State.EXTRACTED, permission=SYSTEM)
    def read(self) -> None: ...

    @transition(state, State.EXTRACTED, State.NEEDS_REVIEW, permission=SYSTEM)
    def request_review(self) -> None: ...

    @transition(state, State.EXTRACTED, State.AWAITING_APPROVAL, permission=SYSTEM)
    def request_approval(self) -> None: ...

    @transition(state, State.NEEDS_REVIEW, State.NEEDS_REVIEW, permission=REVIEWER)
    def correct(self) -> None: ...

    @transition(
        state, State.NEEDS_REVIEW, State.AWAITING_APPROVAL, conditions=[not_held], permission=REVIEWER
    )
    def submit(self) -> None: ...

    @transition(
        state, State.AWAITING_APPROVAL, State.PAYMENT_READY, conditions=[not_held], permission=MANAGER
    )
    def approve(self) -> None: ...

    @transition(state, State.AWAITING_APPROVAL, State.NEEDS_REVIEW, permission=MANAGER | SYSTEM)
    @transition(state, State.PAYMENT_READY, State.NEEDS_REVIEW, permission=MANAGER | PAYER | SYSTEM)
    def send_back(self) -> None: ...

    @transition(state, State.PAYMENT_READY, State.EXPORTED, conditions=[not_held], permission=PAYER)
    def export(self) -> None: ...

    @transition(
        state, [State.PAYMENT_READY, State.EXPORTED], State.PAID, conditions=[not_held], permission=PAYER
    )
    def settle(self) -> None: ...

    @transition(state, [State.EXPORTED, State.PAID], State.NEEDS_REVIEW, permission=PAYER)
    def reverse_payment(self) -> None: ...

    @transition(state, BEFORE_EXPORT, State.FAILED, permission=SYSTEM)
    def fail(self, reason: Reason, message: str) -> None:
        self._set_failure(reason, message)

    @transition(state, State.NEEDS_REVIEW, State.FAILED, permission=REVIEWER)
    @transition(state, State.AWAITING_APPROVAL, State.FAILED, permission=MANAGER)
    def reject(self, reason: Reason, message: str) -> None:
        self._set_failure(reason, message)

    @transition(state, BEFORE_EXPORT, State.FAILED, permission=REVIEWER | ADMIN)
    def cancel(self, message: str) -> None:
        self._set_failure(Reason.CANCELLED, message)

    @transition(
        state, State.FAILED, State.RECEIVED, conditions=[failed_in_reading], permission=ADMIN | SYSTEM
    )
    def retry_reading(self) -> None:
        self._clear_failure()

    @transition(
        state, State.FAILED, State.EXTRACTED, conditions=[failed_in_screening], permission=ADMIN | SYSTEM
    )
    def retry_screening(self) -> None:
        self._clear_failure()

    @transition(state, State.FAILED, State.NEEDS_REVIEW, permission=ADMIN | SYSTEM)
    def reopen(self) -> None:
        self._clear_failure()

    @transition(state, State.FAILED, State.FAILED, conditions=[not_closed], permission=ADMIN | SYSTEM)
    def close(self) -> None:
        self.closed_at = timezone.now()

    @transition(state, State.EXTRACTED, State.FAILED, permission=SYSTEM)
    @transition(state, [*WAITING, State.FAILED], State.FAILED, permission=REVIEWER | ADMIN)
    def set_aside(self, filing: Filing, message: str, supports_id: int | None) -> None:
        stage = self.failed_in or self.state
        self._set_failure(Reason.CANCELLED if filing is Filing.SPLIT else Reason.NOT_AN_INVOICE, message)
        self.failed_in, self.closed_at = stage, timezone.now()
        self.filed_as, self.supports_id = filing, supports_id

    @transition(state, State.FAILED, State.NEEDS_REVIEW, permission=REVIEWER | ADMIN)
    def restore(self) -> None:
        self._clear_failure()

    def _set_failure(self, reason: Reason, message: str) -> None:
        self.failure_reason, self.failure_message, self.failed_in = reason, message, self.state

    def _clear_failure(self) -> None:
        self.failure_reason = self.failure_message = self.failed_in = self.last_error = self.filed_as = ""
        self.failed_attempts = 0
        self.duplicate_of = self.supports = self.closed_at = None


class Stay(models.Model):
    """How long an invoice spent in a state that it has left. Reports use it for time in status."""

    invoice = models.ForeignKey("Invoice", models.PROTECT, related_name="stays")
    state = models.CharField(max_length=20, choices=State.choices)
    ended_at = models.DateTimeField()
    milliseconds = models.BigIntegerField()

    class Meta:
        indexes = [
            models.Index(fields=["ended_at", "state", "milliseconds"], name="stay_by_end"),
            models.Index(fields=["state", "milliseconds", "ended_at"], name="stay_by_length"),
        ]

    def __str__(self) -> str:
        return f"Invoice #{self.invoice_id} in {self.state}"
