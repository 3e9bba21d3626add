"""A sample invoice, and the actions that the sample users take on it."""

from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Any

from reviews.accounts.models import User
from reviews.approvals.models import Verdict
from reviews.approvals.selectors import approver_warnings
from reviews.approvals.services import approvals
from reviews.companies.models import Company
from reviews.demo.documents import SampleDocument
from reviews.invoices.models import Invoice, Reason, State
from reviews.invoices.services import comments, holds
from reviews.processing.services import pipeline
from reviews.reviewing.services import review


@dataclass(frozen=True, slots=True)
class SampleInvoice:
    invoice_id: int
    document: SampleDocument
    reviewer: User
    manager: User

    @property
    def record(self) -> Invoice:
        return Invoice.objects.get(pk=self.invoice_id)

    @property
    def id_and_revision(self) -> dict[str, Any]:
        return {"invoice_id": self.invoice_id, "revision": self.record.revision}

    def process(self) -> None:
        pipeline.run_until_done(invoice_id=self.invoice_id)

    def correct(self, *, add_supplier: bool = False, **changes: Any) -> None:
        """Correct misread fields, apply `changes`, and confirm the other low-confidence fields."""
        invoice = self.record
        review_input = review.ReviewInput(
            details=replace(self.document.correct_details(invoice.details), **changes),
            confirmed=frozenset(f.field for f in invoice.findings.all() if f.can_be_confirmed),
            add_supplier=add_supplier,
            propose_account=add_supplier,
        )
        review.correct(**self.id_and_revision, review=review_input, actor=self.reviewer)

    def submit(self, note: str = "", *, waiver: str = "Checked against the document.") -> None:
        invoice = self.record
        if waivers := {f.key: waiver for f in invoice.findings.all() if f.is_open}:
            review_input = review.ReviewInput(invoice.details, waivers=waivers)
            review.correct(**self.id_and_revision, review=review_input, actor=self.reviewer)
        review.submit(**self.id_and_revision, actor=self.reviewer, note=note)

    def review_if_needed(self) -> None:
        """Whether an invoice needs review depends on the reader's confidence and on spot checks."""
        if self.record.state == State.NEEDS_REVIEW:
            self.correct()
            self.submit()

    def reject_if_in_review(self, reason: Reason, note: str) -> None:
        """Screening rejects such an invoice by itself only if the reader is confident."""
        if self.record.state == State.NEEDS_REVIEW:
            review.reject(**self.id_and_revision, actor=self.reviewer, note=note, reason=reason)

    def approve(self, note: str = "") -> None:
        needs_note = approver_warnings.current_warnings(self.record)
        self.decide(Verdict.APPROVE, note or ("Checked and agreed." if needs_note else ""))

    def decide(self, verdict: Verdict, note: str) -> None:
        current = self.record.rounds.get(closed_at=None)
        seen = approvals.SeenRound.from_round(current)
        approvals.decide(seen=seen, verdict=verdict, actor=self.manager, note=note)

    def hold(self, actor: User, reason: str, *, days: int) -> None:
        until = Company.load().today() + timedelta(days=days)
        holds.hold(invoice_id=self.invoice_id, until=until, reason=reason, actor=actor)

    def comment(self, text: str, *, by: User | None = None) -> None:
        comments.add_comment(invoice_id=self.invoice_id, text=text, actor=by or self.reviewer)
