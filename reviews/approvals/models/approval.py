"""Approval rounds, each bound to a snapshot, and the decisions made in them."""

from functools import cached_property

import msgspec
from django.db import models
from django.db.models import Q
from django.utils import timezone

from reviews.accounts.models import User
from reviews.approvals.rules.snapshot import Snapshot, Step


class ApprovalRound(models.Model):
    invoice = models.ForeignKey("Invoice", models.PROTECT, related_name="rounds")
    number = models.PositiveSmallIntegerField()
    snapshot_text = models.TextField()
    digest = models.CharField(max_length=64)
    bank_account = models.ForeignKey("BankAccount", models.PROTECT, null=True, related_name="rounds")
    steps_json = models.JSONField()
    reason = models.TextField()  # Why it has these steps.
    policy_version = models.PositiveIntegerField()
    opened_at = models.DateTimeField(default=timezone.now)
    submitted_by = models.ForeignKey("User", models.PROTECT, null=True, related_name="+")
    closed_at = models.DateTimeField(null=True)

    # The open step, from 1, and what the queues need to know of it. A decision works those out anew.
    step = models.PositiveSmallIntegerField(default=1)
    step_user = models.ForeignKey("User", models.PROTECT, null=True, related_name="+")
    step_group = models.ForeignKey("ApprovalGroup", models.SET_NULL, null=True, related_name="+")
    reserved = models.ManyToManyField(User, related_name="reserved_rounds")  # For a later step.
    blocked_step = models.TextField(blank=True)  # The name of one that nobody is able to approve.

    class Meta:
        ordering = ["invoice_id", "number"]
        constraints = [
            models.UniqueConstraint(fields=["invoice", "number"], name="round_number_once"),
            models.UniqueConstraint(fields=["invoice"], condition=Q(closed_at=None), name="one_open_round"),
        ]

    def __str__(self) -> str:
        return f"Round {self.number} of invoice #{self.invoice_id}"

    @cached_property
    def snapshot(self) -> Snapshot:
        return msgspec.json.decode(self.snapshot_text, type=Snapshot)

    @property
    def steps(self) -> tuple[Step, ...]:
        return msgspec.convert(self.steps_json, tuple[Step, ...])

    @property
    def open_step(self) -> Step:
        return self.steps[self.step - 1]

    def open(self, step: int) -> None:
        self.step = step
        self.step_user_id, self.step_group_id = self.open_step.user_id, self.open_step.group_id


class Verdict(models.TextChoices):
    APPROVE = "approve", "Approved"
    REJECT = "reject", "Rejected"
    SEND_BACK = "send_back", "Sent back"


class Decision(models.Model):
    round = models.ForeignKey(ApprovalRound, models.PROTECT, related_name="decisions")
    step = models.PositiveSmallIntegerField()  # From 1.
    user = models.ForeignKey("User", models.PROTECT, related_name="decisions")
    on_behalf_of = models.ForeignKey("User", models.PROTECT, null=True, related_name="+")
    verdict = models.CharField(max_length=10, choices=Verdict.choices)
    note = models.TextField(blank=True)
    own_work = models.BooleanField(default=False)  # Allowed only by the small-team setting.
    decided_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["round_id", "step"]
        constraints = [models.UniqueConstraint(fields=["round", "step"], name="one_decision_per_step")]

    def __str__(self) -> str:
        return f"{self.get_verdict_display()} by {self.user}" + (
            f" for {self.on_behalf_of}" if self.on_behalf_of else ""
        )
