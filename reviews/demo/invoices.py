"""One invoice in a story, and what people do with it. Every act is a call to a service."""

from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Any

from reviews.accounts.models import User
from reviews.approvals.models import Verdict
from reviews.approvals.services import approvals, approver_warnings
from reviews.companies.models import Company
from reviews.demo.documents import Paper
from reviews.invoices.models import Invoice, Reason, State
from reviews.invoices.services import comments, holds
from reviews.processing.services import pipeline
from reviews.reviewing.services import review


@dataclass(frozen=True, slots=True)
class Case:
    invoice_id: int
    paper: Paper
    reviewer: User
    manager: User

    @property
    def invoice(self) -> Invoice:
        return Invoice.objects.get(pk=self.invoice_id)

    @property
    def as_it_stands(self) -> dict[str, Any]:
        return {"invoice_id": self.invoice_id, "revision": self.invoice.revision}

    def process(self) -> None:
        pipeline.run_until_done(invoice_id=self.invoice_id)

    def correct(self, *, add_supplier: bool = False, **changes: Any) -> None:
        """Put right whatever was misread, make the changes, and confirm whatever else is doubted."""
        invoice = self.invoice
        work = review.ReviewInput(
            details=replace(self.paper.put_right(invoice.details), **changes),
            confirmed=frozenset(f.field for f in invoice.findings.all() if f.can_be_confirmed),
            add_supplier=add_supplier,
            propose_account=add_supplier,
        )
        review.correct(**self.as_it_stands, review=work, actor=self.reviewer)

    def submit(self, note: str = "", *, waiver: str = "Checked against the page.") -> None:
        invoice = self.invoice
        if waivers := {f.key: waiver for f in invoice.findings.all() if f.is_open}:
            work = review.ReviewInput(invoice.details, waivers=waivers)
            review.correct(**self.as_it_stands, review=work, actor=self.reviewer)
        review.submit(**self.as_it_stands, actor=self.reviewer, note=note)

    def review_if_asked(self) -> None:
        """The reader's doubts and the spot checks decide whether there is anything to do."""
        if self.invoice.state == State.NEEDS_REVIEW:
            self.correct()
            self.submit()

    def reject_if_asked(self, reason: Reason, note: str) -> None:
        """For what screening stops by itself only when the reader is sure."""
        if self.invoice.state == State.NEEDS_REVIEW:
            review.reject(**self.as_it_stands, actor=self.reviewer, note=note, reason=reason)

    def approve(self, note: str = "") -> None:
        self.decide(
            Verdict.APPROVE,
            note or ("Seen, and agreed." if approver_warnings.current_warnings(self.invoice) else ""),
        )

    def decide(self, verdict: Verdict, note: str) -> None:
        current = self.invoice.rounds.get(closed_at=None)
        seen = approvals.SeenRound.of(current)
        approvals.decide(seen=seen, verdict=verdict, actor=self.manager, note=note)

    def hold(self, actor: User, reason: str, *, days: int) -> None:
        until = Company.load().today() + timedelta(days=days)
        holds.hold(invoice_id=self.invoice_id, until=until, reason=reason, actor=actor)

    def comment(self, actor: User, text: str) -> None:
        comments.add_comment(invoice_id=self.invoice_id, text=text, actor=actor)
