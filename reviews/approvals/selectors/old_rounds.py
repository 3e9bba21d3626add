"""Find approval rounds of version 0.1.0 that fall short of today's rules."""

from collections.abc import Collection

from django.db.models import Exists, OuterRef, Subquery

from reviews.approvals.models import ApprovalRound, ApprovalRule
from reviews.approvals.rules.policy import Purchase, amount_rules, satisfies
from reviews.audit.models import Event
from reviews.invoices.models import Invoice, InvoiceQuerySet, State


def unchecked_invoices() -> InvoiceQuerySet:
    """Invoices that await approval in a round of 0.1.0, whose snapshot has no payment method."""
    checked = Event.objects.filter(invoice=OuterRef("pk"), action="recheck_round")
    waiting = Invoice.objects.filter(~Exists(checked), state=State.AWAITING_APPROVAL)
    return waiting.exclude(round__snapshot_text__contains='"payment_method":')


def payment_obstacles(invoices: Collection[Invoice]) -> dict[int, str]:
    """By invoice id, why an unpaid invoice that 0.1.0 approved needs a new approval. Reads `round`."""
    rounds = [each.round for each in invoices if each.round and each.state == State.PAYMENT_READY]
    if not (old := [each for each in rounds if each.snapshot.is_from_first_release]):
        return {}
    latest = Event.objects.filter(invoice=OuterRef("invoice"), action__in=["hold", "release_hold"]).reverse()
    lapsed = Event.objects.filter(invoice__in=[each.invoice_id for each in old], action="release_hold")
    lapsed = lapsed.filter(actor=None, number=Subquery(latest.values("number")[:1]))
    reasons = dict.fromkeys(
        lapsed.values_list("invoice", flat=True), "A hold on the invoice expired, and nobody released it."
    )
    return reasons | missing_step_reasons(old)


def missing_step_reasons(rounds: Collection[ApprovalRound]) -> dict[int, str]:
    """By invoice id, why a round of 0.1.0 has too few steps. Rules added after the round do not count."""
    old = [each for each in rounds if each.snapshot.is_from_first_release]
    if not old:
        return {}
    rows = {Event.subject_for(row): row.rule for row in ApprovalRule.objects.with_steps()}
    added = dict(Event.objects.filter(action="add_rule").values_list("subject", "at"))
    reasons = {}
    for each in old:
        snapshot = each.snapshot
        centres = tuple(posting.cost_centre for posting in snapshot.coding)
        rules = [rule for key, rule in rows.items() if added.get(key, each.opened_at) <= each.opened_at]
        for rule in amount_rules(
            rules, Purchase(snapshot.total, snapshot.currency, snapshot.supplier_id, centres)
        ):
            if not satisfies(each.steps, rule):
                reasons[each.invoice_id] = f"The approval lacks the steps of the amount rule “{rule.name}”."
    return reasons
