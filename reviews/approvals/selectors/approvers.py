"""Who can decide in a round today, and telling the admins when nobody can."""

from collections import defaultdict

from django.db.models import Exists, OuterRef, Q

from reviews.accounts.models import Role, User
from reviews.approvals.models import ApprovalGroup, ApprovalRound, Decision, Delegation, Verdict
from reviews.approvals.rules.authority import ApprovalAuthority, ManagerRoster, UserIds, resolve_authority
from reviews.companies.models import Company
from reviews.invoices.models import Invoice, InvoiceQuerySet, State


def load_roster(company: Company | None = None, *, with_groups: bool = True) -> ManagerRoster:
    company, groups = company or Company.load(), defaultdict(set)
    members = ApprovalGroup.members.through.objects
    for group_id, member_id in members.values_list("approvalgroup", "user") if with_groups else ():
        groups[group_id].add(member_id)
    return ManagerRoster(
        managers=frozenset(User.objects.holding(Role.MANAGER).order_by().values_list("pk", flat=True)),
        groups={group_id: frozenset(people) for group_id, people in groups.items()},
        delegates=dict(Delegation.objects.active_on(company.today()).values_list("manager", "delegate")),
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


def current_round(invoice: Invoice) -> ApprovalRound:
    assert invoice.round is not None
    return invoice.round


def waiting_for(user: User) -> InvoiceQuerySet:
    """The invoices whose open step this manager can approve, in their own name or as a delegate."""
    invoices, company = Invoice.objects.filter(state=State.AWAITING_APPROVAL), Company.load()
    if not user.holds(Role.MANAGER):
        return invoices.none()
    lent = Delegation.objects.active_on(company.today()).filter(
        delegate=user, manager__in=User.objects.holding(Role.MANAGER)
    )
    steps = Q(round__step_user=None, round__step_group=None)
    for manager_id in [user.pk, *lent.values_list("manager", flat=True)]:
        groups = ApprovalGroup.objects.filter(members=manager_id)
        theirs = Q(round__step_user=manager_id) | Q(round__step_group__in=groups)
        steps |= theirs if company.small_team or manager_id == user.pk else theirs & ~_is_barred(manager_id)
    return invoices.filter(steps if company.small_team else steps & ~_is_barred(user.pk))


def refusal_reason(invoice: Invoice, user: User, verdict: Verdict) -> str:
    """Why this manager cannot give that verdict on the open step, or nothing if they can."""
    assert invoice.round is not None
    staff, step = load_roster(), invoice.round.open_step
    if user.pk not in staff.acting_for(staff.named_by(step)):
        return f"This step is for: {step.name}."
    authority = remaining_authority(invoice, staff)
    if verdict is not Verdict.APPROVE or user.pk in authority.approvers:
        return ""
    if user.pk in authority.reserved:
        return "A later step needs you, so another manager must approve this one."
    if invoice.round.decisions.filter(Q(user=user) | Q(on_behalf_of=user)).exists():
        return "An earlier step was yours, so another manager must approve this one."
    if user.pk in involved_user_ids(invoice):
        return (
            "You worked on this invoice or its bank account, or made a change that helped it pass, "
            "so another manager must approve it."
        )
    return "The manager whom you stand in for could not approve this step, so neither can you."


def absent_manager(invoice: Invoice, user: User) -> User | None:
    """The absent manager in whose name this one would decide the open step."""
    assert invoice.round is not None
    staff = load_roster()
    named = staff.acting_for(staff.named_by(invoice.round.open_step))
    manager_id = {**named, **remaining_authority(invoice, staff).approvers}.get(user.pk, user.pk)
    return None if manager_id == user.pk else User.objects.get(pk=manager_id)


def _is_barred(user_id: int) -> Q:
    """`involved` and the reserved managers, for a whole queue at once."""
    decided = Decision.objects.filter(Q(user=user_id) | Q(on_behalf_of=user_id), round=OuterRef("round"))
    return (
        Q(editors=user_id)
        | Q(round__bank_account__proposed_by=user_id)
        | Q(round__bank_account__first_proposed_by=user_id)
        | Q(round__reserved=user_id)
        | Q(Exists(decided))
    )
