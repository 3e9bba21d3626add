"""A manager's decision, which holds only for the round and the snapshot that they saw."""

from dataclasses import dataclass

from django.db.models import Exists, OuterRef, Q
from django.urls import reverse

from reviews.models import ApprovalRound, Company, Decision, Invoice, Reason, Role, State, User, Verdict
from reviews.models.invoice import InvoiceQuerySet
from reviews.services import checking, rounds
from reviews.workflow import audit, transitions
from reviews.workflow.errors import NotPermittedError, RefusedError, StaleError
from reviews.workflow.guards import clean_note, require_role
from reviews.workflow.lock import locked_invoice
from reviews.workflow.outbox import notify
from reviews.workflow.transitions import move


@dataclass(frozen=True, slots=True)
class Seen:
    """The round and the snapshot that a manager had before them."""

    invoice_id: int
    round_number: int
    digest: str


def decide(*, seen: Seen, verdict: Verdict, actor: User, note: str = "", unopened: bool = False) -> Invoice:
    """A decision that is stale, or not the actor's to make, is refused and the refusal is recorded.

    `unopened` is for deciding from a list, which is allowed only for an invoice with no warning.
    """
    try:
        with locked_invoice(seen.invoice_id) as invoice:
            require_role(actor, Role.MANAGER)
            current = _open_round(invoice, seen)
            if unopened and (found := warnings(invoice)):
                raise RefusedError(f"Open it to approve it. {found[0]}")
            _decide(invoice, current, verdict, actor, note)
    except (StaleError, NotPermittedError) as refusal:
        with locked_invoice(seen.invoice_id) as invoice:
            data = {"verdict": verdict, "round": seen.round_number}
            audit.record("decision_refused", actor=actor, invoice=invoice, note=str(refusal), data=data)
        raise
    return invoice


def warnings(invoice: Invoice) -> list[str]:
    """What a manager should know before approving the invoice's round."""
    if invoice.round is None:
        return []
    found = list(invoice.round.snapshot.waivers)
    if (account := invoice.round.bank_account) and not account.is_verified:
        found.append("The bank account has not been verified yet.")
    if invoice.hold_until:
        found.append(f"It is on hold: {invoice.hold_reason}")
    return found


def waiting_for(user: User) -> InvoiceQuerySet:
    """The invoices that this manager is able to approve."""
    invoices = Invoice.objects.filter(state=State.AWAITING_APPROVAL)
    if not user.holds(Role.MANAGER):
        return invoices.none()
    if Company.load().small_team:
        return invoices
    return invoices.exclude(
        Q(editors=user)
        | Q(round__bank_account__proposed_by=user)
        | Exists(Decision.objects.filter(round=OuterRef("round"), user=user))
    )


def send_back_approved(*, invoice_id: int, revision: int, actor: User, note: str) -> None:
    """Withdraw the approval of an invoice that has not been paid."""
    note = clean_note(note, required_to="say what needs another look")
    with locked_invoice(invoice_id) as invoice:
        if invoice.state != State.PAYMENT_READY or invoice.revision != revision:
            raise StaleError("The invoice has moved on since you opened it.")
        send_back(invoice, actor=actor, note=note)


def send_back(
    invoice: Invoice, *, actor: User | None, note: str, data: dict[str, object] | None = None
) -> None:
    """Return a locked invoice to the reviewers."""
    submitter = invoice.round.submitted_by if invoice.round else None
    checking.refresh(invoice)
    event = move(invoice, invoice.send_back, actor=actor, note=note, data=data)
    people = [submitter] if submitter and submitter.is_active else User.objects.holding(Role.REVIEWER)
    notify(event, people, text=f"{invoice} was sent back.", detail=note, path=invoice.get_absolute_url())


def _open_round(invoice: Invoice, seen: Seen) -> ApprovalRound:
    current = invoice.round
    if current and not current.closed_at and seen == Seen(invoice.pk, current.number, current.digest):
        return current
    if last := Decision.objects.filter(round__invoice=invoice, round__number=seen.round_number).last():
        raise StaleError(f"A decision has been made since you opened it. {last}.")
    raise StaleError("The invoice has changed since you opened it. Look at it again before you decide.")


def _decide(invoice: Invoice, current: ApprovalRound, verdict: Verdict, actor: User, note: str) -> None:
    transitions.check(invoice, verdict, actor=actor)
    company, step = Company.load(), current.decisions.count()
    own_work = verdict is Verdict.APPROVE and actor.pk in rounds.contributor_ids(invoice)
    if not current.steps[step].admits(actor.pk):
        raise NotPermittedError(f"This step is for: {current.steps[step].name}.")
    if own_work and not company.small_team:
        raise NotPermittedError(
            "You worked on this invoice or its bank account, so another manager must approve it."
        )
    note = clean_note(note, required_to=_note_purpose(verdict, current, company))
    Decision.objects.create(
        round=current, step=step, user=actor, verdict=verdict, note=note, own_work=own_work
    )
    data = {**rounds.quote(current), "step": step + 1, "own_work": own_work}
    if verdict is Verdict.SEND_BACK:
        send_back(invoice, actor=actor, note=note, data=data)
    elif verdict is Verdict.REJECT:
        event = move(invoice, invoice.reject, Reason.REJECTED, note, actor=actor, note=note, data=data)
        people = invoice.editors.filter(is_active=True)
        notify(event, people, text=f"{invoice} was rejected.", detail=note, path=invoice.get_absolute_url())
    elif step + 1 == len(current.steps):
        move(invoice, invoice.approve, actor=actor, note=note, data=data)
    else:
        event = audit.record("approve_step", actor=actor, invoice=invoice, note=note, data=data)
        path = reverse("approve", args=[invoice.pk])
        notify(event, rounds.approvers(invoice), text=f"Please approve {invoice}.", path=path)


def _note_purpose(verdict: Verdict, current: ApprovalRound, company: Company) -> str:
    if verdict is Verdict.REJECT:
        return "say why it is rejected"
    if verdict is Verdict.SEND_BACK:
        return "say what needs another look"
    if current.snapshot.waivers:
        return "approve it in spite of the warning"
    return "approve it" if company.note_required else ""
