"""A manager's decision, which holds only for the round and the snapshot that they saw."""

from dataclasses import dataclass

from django.db.models import Exists, OuterRef, Q
from django.urls import reverse
from django.utils import timezone

from reviews.accounts.models import Role, User
from reviews.approvals.models import ApprovalGroup, ApprovalRound, Decision, Delegation, Verdict
from reviews.approvals.services import approvers, briefings, old_rounds, rounds
from reviews.checks.services import checking, originals
from reviews.companies.models import Company
from reviews.core import audit
from reviews.core.errors import NotPermittedError, RefusedError, StaleError
from reviews.core.guards import clean_note, require_role
from reviews.core.lock import locked_invoice
from reviews.core.outbox import notify
from reviews.invoices.models import Invoice, InvoiceQuerySet, Reason, State
from reviews.invoices.services import transitions
from reviews.invoices.services.transitions import move
from reviews.notifications.models import Notice
from reviews.processing.rules.deadlines import Lateness


@dataclass(frozen=True, slots=True)
class SeenRound:
    """The round, the snapshot and the step that a manager had before them."""

    invoice_id: int
    round_number: int
    digest: str
    step: int = 1

    @classmethod
    def of(cls, current: ApprovalRound) -> "SeenRound":
        return cls(current.invoice_id, current.number, current.digest, current.step)


def decide(
    *, seen: SeenRound, verdict: Verdict, actor: User, note: str = "", unopened: bool = False
) -> Invoice:
    """A decision that is stale, or not the actor's to make, is refused and the refusal is recorded.

    `unopened` is for deciding from a list, which is allowed only for an invoice with no warning.
    """
    verdict = Verdict(verdict)  # Plain text would fail every `is` below, and so pass for an approval.
    check_old_rounds(seen.invoice_id)
    try:
        with locked_invoice(seen.invoice_id) as invoice:
            require_role(actor, Role.MANAGER)
            current = _require_same_round(invoice, seen)
            if unopened and (found := current_warnings(invoice)):
                raise RefusedError(f"Open it to approve it. {found[0]}")
            _record_decision(invoice, current, verdict, actor, note)
    except (StaleError, NotPermittedError) as refusal:
        with locked_invoice(seen.invoice_id) as invoice:
            data = {"verdict": verdict, "round": seen.round_number, "step": seen.step}
            audit.record("decision_refused", actor=actor, invoice=invoice, note=str(refusal), data=data)
        raise
    return invoice


def current_warnings(invoice: Invoice) -> list[str]:
    """What a manager should know before approving the invoice's round."""
    return briefings._all_warnings(invoice, briefings.display_snapshot(invoice)) if invoice.round else []


def waiting_for(user: User) -> InvoiceQuerySet:
    """The invoices whose open step this manager can approve, in their own name or as a delegate."""
    invoices, company = Invoice.objects.filter(state=State.AWAITING_APPROVAL), Company.load()
    if not user.holds(Role.MANAGER):
        return invoices.none()
    lent = Delegation.objects.on(company.today()).filter(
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
    staff, step = approvers.load_roster(), invoice.round.open_step
    if user.pk not in staff.acting_for(staff.named_by(step)):
        return f"This step is for: {step.name}."
    authority = approvers.remaining_authority(invoice, staff)
    if verdict is not Verdict.APPROVE or user.pk in authority.approvers:
        return ""
    if user.pk in authority.reserved:
        return "A later step needs you, so another manager must approve this one."
    if invoice.round.decisions.filter(Q(user=user) | Q(on_behalf_of=user)).exists():
        return "An earlier step was yours, so another manager must approve this one."
    if user.pk in approvers.involved_user_ids(invoice):
        return (
            "You worked on this invoice or its bank account, or made a change that helped it pass, "
            "so another manager must approve it."
        )
    return "The manager whom you stand in for could not approve this step, so neither can you."


def absent_manager(invoice: Invoice, user: User) -> User | None:
    """The absent manager in whose name this one would decide the open step."""
    assert invoice.round is not None
    staff = approvers.load_roster()
    named = staff.acting_for(staff.named_by(invoice.round.open_step))
    manager_id = {**named, **approvers.remaining_authority(invoice, staff).approvers}.get(user.pk, user.pk)
    return None if manager_id == user.pk else User.objects.get(pk=manager_id)


def send_back_approved(*, invoice_id: int, revision: int, actor: User, note: str) -> None:
    """Withdraw the approval of an invoice that has not been paid."""
    note = clean_note(note, required_to="say what needs another look")
    with locked_invoice(invoice_id) as invoice:
        if invoice.state != State.PAYMENT_READY or invoice.revision != revision:
            raise StaleError("The invoice has moved on since you opened it.")
        send_back(invoice, actor=actor, note=note)


def send_back_blocked(*, invoice_id: int, actor: User) -> None:
    """An admin's way out of a round that nobody can finish. The next round follows today's rules."""
    require_role(actor, Role.ADMIN)
    with locked_invoice(invoice_id) as invoice:
        is_waiting = invoice.state == State.AWAITING_APPROVAL
        if not (
            is_waiting and (step := approvers.remaining_authority(invoice, approvers.load_roster()).blocked)
        ):
            raise StaleError("This invoice is no longer stuck.")
        note = f"{actor} had it sent back, because nobody was able to approve the step “{step.name}”."
        send_back(invoice, actor=None, note=note, data={"asked_by": actor.username})


def check_old_rounds(invoice_id: int | None = None) -> None:
    """Once for each round that was open at the upgrade from 0.1.0, or for this invoice's only."""
    unchecked = (
        old_rounds.unchecked_invoices().filter(pk=invoice_id)
        if invoice_id
        else old_rounds.unchecked_invoices()
    )
    for pk in list(unchecked.values_list("pk", flat=True)):
        with locked_invoice(pk) as invoice:
            if unchecked.filter(pk=pk).exists() and (reason := old_rounds._recheck_old_round(invoice)):
                send_back(invoice, actor=None, note=f"{reason} Submit it again, for a new approval.")


def send_back(
    invoice: Invoice, *, actor: User | None, note: str, data: dict[str, object] | None = None
) -> None:
    """Return a locked invoice to the reviewers."""
    submitter = invoice.round.submitted_by if invoice.round else None
    checking.refresh(invoice)
    event = move(invoice, invoice.send_back, actor=actor, note=note, data=data)
    people = (
        [submitter] if submitter and submitter.holds(Role.REVIEWER) else User.objects.holding(Role.REVIEWER)
    )
    notify(event, people, text=f"{invoice} was sent back.", detail=note, path=invoice.get_absolute_url())


def _require_same_round(invoice: Invoice, seen: SeenRound) -> ApprovalRound:
    current = invoice.round
    if current and not current.closed_at and seen == SeenRound.of(current):
        return current
    if last := Decision.objects.filter(round__invoice=invoice, round__number=seen.round_number).last():
        raise StaleError(f"A decision has been made since you opened it. {last}.")
    raise StaleError("The invoice has changed since you opened it. Look at it again before you decide.")


def _record_decision(
    invoice: Invoice, current: ApprovalRound, verdict: Verdict, actor: User, note: str
) -> None:
    transitions.check(invoice, verdict, actor=actor)
    if reason := refusal_reason(invoice, actor, verdict):
        raise NotPermittedError(reason)
    note = clean_note(note, required_to=_note_purpose(verdict, current, Company.load()))
    absent = absent_manager(invoice, actor)
    deciders = {actor.pk, (absent or actor).pk}
    own_work = verdict is Verdict.APPROVE and bool(deciders & approvers.involved_user_ids(invoice))
    current.decisions.create(
        step=current.step, user=actor, on_behalf_of=absent, verdict=verdict, note=note, own_work=own_work
    )
    data = {**rounds.round_reference(current), "step": current.step, "own_work": own_work}
    if absent:
        data |= {"on_behalf_of": str(absent), "on_behalf_of_id": absent.pk}
    if len(current.steps) > 1:
        data["step_name"] = current.open_step.name
    if verdict is Verdict.SEND_BACK:
        send_back(invoice, actor=actor, note=note, data=data)
    elif verdict is Verdict.REJECT:
        event = move(invoice, invoice.reject, Reason.REJECTED, note, actor=actor, note=note, data=data)
        people = invoice.editors.filter(is_active=True)
        notify(event, people, text=f"{invoice} was rejected.", detail=note, path=invoice.get_absolute_url())
        originals.reopen(invoice)
    elif current.step == len(current.steps):
        move(invoice, invoice.approve, actor=actor, note=note, data=data)
    else:
        _open_next_step(invoice, current)
        approvers.notify_approvers(
            invoice, audit.record("approve_step", actor=actor, invoice=invoice, note=note, data=data)
        )


def _open_next_step(invoice: Invoice, current: ApprovalRound) -> None:
    """Each step has a clock of its own, and the requests for the last one are answered."""
    current.open(current.step + 1)
    current.save()
    invoice.clock_started_at, invoice.lateness = timezone.now(), Lateness.ON_TIME
    invoice.save(update_fields=["clock_started_at", "lateness"])
    Notice.objects.filter(event__invoice=invoice, path=reverse("approve", args=[invoice.pk])).update(
        seen=True
    )


def _is_barred(user_id: int) -> Q:
    """`approvers.involved` and the reserved managers, for a whole queue at once."""
    decided = Decision.objects.filter(Q(user=user_id) | Q(on_behalf_of=user_id), round=OuterRef("round"))
    return (
        Q(editors=user_id)
        | Q(round__bank_account__proposed_by=user_id)
        | Q(round__bank_account__first_proposed_by=user_id)
        | Q(round__reserved=user_id)
        | Q(Exists(decided))
    )


def _note_purpose(verdict: Verdict, current: ApprovalRound, company: Company) -> str:
    if verdict is Verdict.REJECT:
        return "say why it is rejected"
    if verdict is Verdict.SEND_BACK:
        return "say what needs another look"
    if current.snapshot.waivers:
        return "approve it in spite of the warning"
    return "approve it" if company.note_required else ""
