"""Who can decide in a round today, and telling the admins when nobody can."""

from collections import defaultdict

from django.urls import reverse

from reviews.accounts.models import Role, User
from reviews.approvals.models import ApprovalGroup, ApprovalRound, Delegation
from reviews.approvals.rules.authority import ApprovalAuthority, ManagerRoster, UserIds, resolve_authority
from reviews.approvals.services import briefings
from reviews.audit.models import Event
from reviews.companies.models import Company
from reviews.core import audit, money
from reviews.core.lock import assert_locked
from reviews.core.outbox import notify
from reviews.invoices.models import Invoice, InvoiceQuerySet, State


def load_roster(company: Company | None = None, *, with_groups: bool = True) -> ManagerRoster:
    company, groups = company or Company.load(), defaultdict(set)
    members = ApprovalGroup.members.through.objects
    for group_id, member_id in members.values_list("approvalgroup", "user") if with_groups else ():
        groups[group_id].add(member_id)
    return ManagerRoster(
        managers=frozenset(User.objects.holding(Role.MANAGER).order_by().values_list("pk", flat=True)),
        groups={group_id: frozenset(people) for group_id, people in groups.items()},
        delegates=dict(Delegation.objects.on(company.today()).values_list("manager", "delegate")),
        small_team=company.small_team,
    )


def involved_user_ids(invoice: Invoice) -> UserIds:
    """Whoever edited, submitted or helped it pass, entered its bank account, or decided an earlier step."""
    ids: set[int | None] = {editor.pk for editor in invoice.editors.all()}
    if current := invoice.round:
        for decision in current.decisions.all() if current.step > 1 or current.closed_at else ():
            ids |= {decision.user_id, decision.on_behalf_of_id}
        if account := current.bank_account:
            ids |= {account.proposed_by_id, account.first_proposed_by_id}
    return frozenset(filter(None, ids))


def remaining_authority(invoice: Invoice, today: ManagerRoster) -> ApprovalAuthority:
    current = current_round(invoice)
    return resolve_authority(current.steps[current.step - 1 :], today, involved_user_ids(invoice))


def eligible_approvers(invoice: Invoice) -> list[User]:
    """The people who are able to approve the open step, delegates included."""
    if invoice.round is None or invoice.round.closed_at:
        return []
    return list(User.objects.filter(pk__in=remaining_authority(invoice, load_roster()).approvers))


def blocked_invoices() -> InvoiceQuerySet:
    return Invoice.objects.filter(state=State.AWAITING_APPROVAL).exclude(round__blocked_step="")


def notify_approvers(invoice: Invoice, event: Event, company: Company | None = None) -> None:
    """A step has opened: tell those who can approve it, and the admins if the round cannot be finished."""
    today = load_roster(company, with_groups=any(step.group_id for step in current_round(invoice).steps))
    found, snapshot = remaining_authority(invoice, today), current_round(invoice).snapshot
    if not _store_authority(invoice, found) and found.blocked:
        _alert_admins([invoice], _record_block(invoice))
    people = User.objects.filter(pk__in=found.approvers).only("email", "daily_digest")
    amount = money.show(snapshot.amount_to_pay, snapshot.currency)
    text = (
        f"Please approve {invoice}, {f'for {amount}' if snapshot.amount_to_pay else 'with nothing to pay'}."
    )
    path = reverse("approve", args=[invoice.pk])
    notify(event, people, text=text, detail=briefings.email_summary(invoice), path=path, is_routine=True)


def reassess_rounds(among: InvoiceQuerySet | None = None) -> None:
    """After any change to people, groups or the small-team setting, in the same transaction."""
    assert_locked()
    waiting = (Invoice.objects.all() if among is None else among).filter(state=State.AWAITING_APPROVAL)
    waiting = waiting.select_related("supplier", "round__bank_account")
    today, stuck = load_roster(), {}
    for invoice in waiting.prefetch_related("editors", "round__decisions", "round__reserved"):
        found = remaining_authority(invoice, today)
        was_blocked = _store_authority(invoice, found)
        if found.blocked and not was_blocked:
            stuck[invoice] = _record_block(invoice)
        elif was_blocked and not found.blocked:
            notify_approvers(invoice, audit.record("approval_unblocked", actor=None, invoice=invoice))
    if stuck:
        _alert_admins(list(stuck), next(iter(stuck.values())))


def current_round(invoice: Invoice) -> ApprovalRound:
    assert invoice.round is not None
    return invoice.round


def _store_authority(invoice: Invoice, found: ApprovalAuthority) -> bool:
    """Store on the round what the queues filter by. True if it was blocked before."""
    current = current_round(invoice)
    before, current.blocked_step = current.blocked_step, found.blocked.name if found.blocked else ""
    if current.blocked_step != before:
        current.save(update_fields=["blocked_step"])
    if len(current.steps) > 1 and found.reserved != {person.pk for person in current.reserved.all()}:
        current.reserved.set(found.reserved)
    return bool(before)


def _record_block(invoice: Invoice) -> Event:
    data = {"step_name": current_round(invoice).blocked_step}
    return audit.record("approval_blocked", actor=None, invoice=invoice, data=data)


def _alert_admins(invoices: list[Invoice], event: Event) -> None:
    first, more = invoices[0], len(invoices) - 1
    text = f"Nobody is able to approve {first}{f' and {more} more' * bool(more)}."
    detail = (
        f"The step “{current_round(first).blocked_step}” needs a manager who has had no part in the invoice."
    )
    notify(event, User.objects.holding(Role.ADMIN), text=text, detail=detail, path=reverse("approval_rules"))
