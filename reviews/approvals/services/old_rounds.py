"""Holding the approvals that 0.1.0 opened to today's rules on who must, and who may not, approve."""

from collections.abc import Collection

from django.db.models import Exists, OuterRef, Subquery

from reviews.approvals.services import approver_warnings, approvers, briefings, policy
from reviews.audit.models import Event
from reviews.checks.services.context import Dossier
from reviews.core import audit
from reviews.invoices.models import Invoice, InvoiceQuerySet, State


def unchecked_invoices() -> InvoiceQuerySet:
    """Those that await approval in a round of 0.1.0, whose snapshot has no way to pay."""
    checked = Event.objects.filter(invoice=OuterRef("pk"), action="recheck_round")
    waiting = Invoice.objects.filter(~Exists(checked), state=State.AWAITING_APPROVAL)
    return waiting.exclude(round__snapshot_text__contains='"payment_method":')


def _recheck_old_round(invoice: Invoice) -> str:
    """Bar whoever helped the locked invoice pass. Gives the reason if its round cannot go on."""
    assert invoice.round is not None
    if reason := policy.missing_step_reasons([invoice.round]).get(invoice.pk):
        return reason
    authors = approver_warnings.build_briefing(
        Dossier(invoice), briefings.display_snapshot(invoice), invoice.round.bank_account
    ).authors
    if invoice.round.decisions.filter(user__in=authors, own_work=False).exists():
        return "A step was approved by someone whose change helped the invoice pass."
    invoice.editors.add(*authors)
    audit.record("recheck_round", actor=None, invoice=invoice)
    approvers.reassess_rounds(Invoice.objects.filter(pk=invoice.pk))
    return ""


def payment_obstacles(invoices: Collection[Invoice]) -> dict[int, str]:
    """Why some unpaid invoices that 0.1.0 approved need a new approval, by id. Give it their rounds."""
    rounds = [each.round for each in invoices if each.round and each.state == State.PAYMENT_READY]
    if not (old := [each for each in rounds if each.snapshot.is_from_first_release]):
        return {}
    latest = Event.objects.filter(invoice=OuterRef("invoice"), action__in=["hold", "release_hold"]).reverse()
    lapsed = Event.objects.filter(invoice__in=[each.invoice_id for each in old], action="release_hold")
    lapsed = lapsed.filter(actor=None, number=Subquery(latest.values("number")[:1]))
    reasons = dict.fromkeys(
        lapsed.values_list("invoice", flat=True), "Its hold ended by itself, and no person released it."
    )
    return reasons | policy.missing_step_reasons(old)
