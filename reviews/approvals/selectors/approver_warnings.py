"""What a manager should hear of an invoice, beyond the findings that a reviewer waived."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import msgspec
from django.db.models import CharField, Q, Value
from django.db.models.functions import Cast, Concat

from extraction.reading import Kind
from reviews.approvals.models import ApprovalRound
from reviews.approvals.rules import briefing, helping_changes
from reviews.approvals.rules.briefing import BriefingItem
from reviews.approvals.rules.snapshot import Snapshot
from reviews.audit.models import Event
from reviews.checks.context import InvoiceContext
from reviews.checks.rules.new_wording import NewWording
from reviews.checks.rules.wording import WordingMeaning
from reviews.coding.models import LedgerCode
from reviews.invoices.models import APPROVED, Invoice, Reason
from reviews.ledger.rules import tax
from reviews.purchasing.models import PurchaseOrder
from reviews.suppliers.models import BankAccount

_SETBACKS = {
    "reject": "rejected it",
    "cancel": "cancelled it",
    "send_back": "sent it back",
    "reverse_payment": "reversed its payment",
    "fail": "stopped it",
}
_HARMLESS_REASONS = (
    Reason.REVIEW_TIMEOUT,
    Reason.APPROVAL_TIMEOUT,
    Reason.ATTEMPTS_EXHAUSTED,
    Reason.ENCRYPTED,
)
_INVOICE_ACTIONS = (*_SETBACKS, "receive", "correct", "apply_usual_coding", "hold", "release_hold")
_NOTABLE_ACTIONS = (*_SETBACKS, *helping_changes.RECORD_ACTIONS, *helping_changes.SETTINGS_ACTIONS)


@dataclass(frozen=True, slots=True)
class ApproverBriefing:
    cautions: tuple[str, ...]
    notes: tuple[str, ...]
    authors: frozenset[int]  # Of the changes that helped it pass. They may not approve it.


def build_briefing(
    context: InvoiceContext, snapshot: Snapshot, account: BankAccount | None
) -> ApproverBriefing:
    """Screening asks for every invoice that skips review, so it usually costs only two small queries."""
    invoice = context.invoice
    events = _relevant_events(invoice)
    own = [event for event in events if event.invoice_id == invoice.pk]
    helps = list(_describe_helping_changes(context, snapshot, events))
    details = invoice.details
    paid = account.identity if account and briefing.is_by_transfer(snapshot) else None
    points = [
        *_describe_history(invoice, own),
        *briefing.compare_with_document(snapshot, details, paid, context.printed_accounts),
        *_compare_with_earlier_invoices(invoice, snapshot),
        *_compare_with_email(context, snapshot),
        *_accepted_wording(invoice),
        *briefing.check_amount_due(snapshot, context.reading, context.company.thresholds.payment_fields),
        *_check_tax_codes(context, snapshot),
        *check_cost_centre_rules(context, snapshot),
        *_describe_corrections(own),
        *(point for _, point in helps),
    ]
    return ApproverBriefing(
        cautions=tuple(point.text for point in points if point.is_warning),
        notes=tuple(point.text for point in points if not point.is_warning),
        authors=frozenset(event.actor_id for event, _ in helps if event.actor_id),
    )


def _relevant_events(invoice: Invoice) -> list[Event]:
    """Its own events, and the changes to its supplier, its order and the settings since its file arrived."""
    origin = invoice
    while origin.split_from:
        origin = origin.split_from
    if (
        invoice.is_new
        and not Event.objects.filter(action__in=_NOTABLE_ACTIONS, at__gte=origin.received_at).exists()
    ):
        return []  # The usual case at screening, where building the query below costs five times as much.
    records = Q(subject=f"supplier:{invoice.supplier_id}")
    if invoice.order_key:
        subject = Concat(Value("purchaseorder:"), Cast("pk", CharField()))
        records |= Q(subject__in=PurchaseOrder.objects.filter(key=invoice.order_key).values(name=subject))
    wanted = (
        Q(invoice__in={invoice.pk, origin.pk}, action__in=_INVOICE_ACTIONS)
        | Q(records, action__in=helping_changes.RECORD_ACTIONS, at__gte=origin.received_at)
        | Q(action__in=helping_changes.SETTINGS_ACTIONS, at__gte=origin.received_at)
    )
    # Sorted here, or the database may walk the whole trail in order.
    events = sorted(Event.objects.filter(wanted).order_by().prefetch_related("actor"), key=lambda e: e.number)
    arrival = next((event.number for event in events if event.action == "receive"), 0)
    return [event for event in events if event.number > arrival]


def _compare_with_earlier_invoices(invoice: Invoice, snapshot: Snapshot) -> Iterator[BriefingItem]:
    """The last approved, and any cancelled copy, which may have been paid another way. In one query."""
    theirs = Q(supplier=invoice.supplier_id)
    approved = Invoice.objects.filter(theirs, kind=Kind.INVOICE, state__in=APPROVED).exclude(pk=invoice.pk)
    wanted = Q(pk__in=approved.order_by("-pk").values("pk")[:1]) | Q(theirs, number_key=invoice.number_key)
    columns = ("pk", "state", "kind", "failure_reason", "filed_as", "failure_message", "round__snapshot_text")
    last = None
    for row in sorted(Invoice.objects.filter(wanted).order_by().values_list(*columns)):
        pk, state, kind, reason, filing, why, text = row
        if state in APPROVED and kind == Kind.INVOICE and pk != invoice.pk:
            last = msgspec.json.decode(text, type=Snapshot)
        elif reason == Reason.CANCELLED and not filing and pk not in (invoice.pk, invoice.replaces_id):
            yield BriefingItem(f"Invoice #{pk} had the same number, and was cancelled: {why}")
    yield from briefing.compare_with_last_invoice(snapshot, last)


def _describe_history(invoice: Invoice, events: Sequence[Event]) -> Iterator[BriefingItem]:
    hold = None
    for event in events:
        if event.action in _SETBACKS and event.data.get("reason") not in _HARMLESS_REASONS:
            yield BriefingItem(f"Earlier, {_actor_name(event)} {_SETBACKS[event.action]}: {event.note}")
        elif event.action == "hold":
            hold = event
        elif event.action == "release_hold" and hold and event.actor:
            yield BriefingItem(f"{event.actor} ended a hold, whose reason was: {hold.note}", is_warning=False)
            hold = None
    if hold and not invoice.hold_until:
        yield BriefingItem(f"Earlier, {hold.actor} put it on hold, and no person ended that: {hold.note}")
    if invoice.replaces and invoice.replaces.hold_until:
        yield BriefingItem(f"The invoice that it replaces was on hold: {invoice.replaces.hold_reason}")
    if not invoice.reader_version:
        yield BriefingItem("The file could not be read, so every value was keyed by hand.")


def _accepted_wording(invoice: Invoice) -> Iterator[BriefingItem]:
    """One key accepts a sentence for good, so a second person reads it too."""
    for finding in () if invoice.is_new else invoice.findings.filter(code=NewWording.code):
        if finding.answer == WordingMeaning.NOTHING:
            yield BriefingItem(f"{finding.message} {finding.waived_by} accepted this.", is_warning=False)


def _compare_with_email(context: InvoiceContext, snapshot: Snapshot) -> Iterator[BriefingItem]:
    if briefing.is_by_transfer(snapshot) and context.invoice.mail and context.reading:
        yield from briefing.compare_with_email(snapshot, context.invoice.mail.text, context.reading)


def _check_tax_codes(context: InvoiceContext, snapshot: Snapshot) -> Iterator[BriefingItem]:
    """Said now, because the coding of a paid invoice can no longer be corrected."""
    splits = [(posting.amount, posting.tax_code) for posting in snapshot.coding]
    if splits and all(code for _, code in splits):
        rates = LedgerCode.objects.for_coding(context.coding).rates()
        taxed = tax.allocate_tax(splits, rates, snapshot.tax, snapshot.currency)
        if taxed.problem and taxed.is_known:
            taxes = context.reading.taxes if context.reading else ()
            parts = tax.describe_rate_splits(taxes, snapshot.total, snapshot.currency)
            yield BriefingItem(f"{taxed.problem} Send it back to be recoded{f' as {parts}' * bool(parts)}.")


def check_cost_centre_rules(context: InvoiceContext, snapshot: Snapshot) -> Iterator[BriefingItem]:
    """Coding is optional, and leaving it out must not get round a cost centre's limit unseen."""
    if not (snapshot.coding and all(posting.cost_centre for posting in snapshot.coding)):
        coded = {posting.cost_centre for posting in snapshot.coding}
        for rule in context.approval_rules:
            is_reached = rule.at_least and rule.covers(snapshot.total, snapshot.currency)
            if (
                is_reached
                and rule.cost_centre not in ("", *coded)
                and rule.supplier_id in (None, snapshot.supplier_id)
            ):
                yield BriefingItem(
                    f"It lacks a cost centre. In {rule.cost_centre}, the rule “{rule.name}” would apply."
                )


def _describe_corrections(events: Sequence[Event]) -> Iterator[BriefingItem]:
    """Each value that reviewers changed, from the first that it had to the last."""
    by_field: dict[str, list[Event]] = {}
    for event in events:
        for name in event.changes if event.action == "correct" else ():
            by_field.setdefault(name, []).append(event)
    for name, edits in by_field.items():
        old, new = edits[0].changes[name][0], edits[-1].changes[name][1]
        if name == "coding":  # No document gives one, so the first that it had counts.
            old = next((before for edit in edits if (before := edit.changes[name][0])), "")
        if point := briefing.describe_correction(
            " and ".join(dict.fromkeys(map(_actor_name, edits))), name, old, new
        ):
            yield point


def _describe_helping_changes(
    context: InvoiceContext, snapshot: Snapshot, events: Sequence[Event]
) -> Iterator[tuple[Event, BriefingItem]]:
    invoice = context.invoice
    case = helping_changes.InvoiceTraits(
        currency=snapshot.currency,
        names_an_order=bool(invoice.order_key),
        came_by_mail=invoice.mail_id is not None,
        codes=frozenset(code for split in context.coding for code in split.codes.values()),
        has_foreign_rules=any(
            rule.currency not in ("", snapshot.currency) for rule in context.approval_rules
        ),
    )
    has_own_coding = False
    for event in events:
        if event.invoice_id:
            has_own_coding |= event.invoice_id == invoice.pk and "coding" in event.changes
        elif not (event.action == "set_usual_coding" and has_own_coding):
            subject = event.content["subject_name"]
            if point := helping_changes.describe_change(
                _actor_name(event), event.action, subject, event.changes, case
            ):
                yield event, point


def _actor_name(event: Event) -> str:
    return str(event.actor or "InvoiceFlow")


def current_warnings(invoice: Invoice) -> list[str]:
    """What a manager should know before approving the invoice's round."""
    return _all_warnings(invoice, display_snapshot(invoice)) if invoice.round else []


def display_snapshot(invoice: Invoice) -> Snapshot:
    """The round's snapshot. What one of 0.1.0 lacks is worked out now, and is not stored."""
    current = _round(invoice)
    snapshot, account = current.snapshot, current.bank_account
    if not snapshot.is_from_first_release:
        return snapshot
    payee = account.holder_name if account else ""
    snapshot = replace(snapshot, payment_method=invoice.method_to_pay, payee=payee, tax=invoice.details.tax)
    if current.closed_at:
        return snapshot
    found = build_briefing(InvoiceContext(invoice), snapshot, account)
    return replace(snapshot, cautions=found.cautions, notes=found.notes)


def _all_warnings(invoice: Invoice, snapshot: Snapshot) -> list[str]:
    """The waived findings, and then the rest."""
    return [*snapshot.waivers, *unwaived_warnings(invoice, snapshot)]


def unwaived_warnings(invoice: Invoice, snapshot: Snapshot) -> list[str]:
    """The cautions that the round opened with, and whatever is amiss now."""
    found, account = list(snapshot.cautions), _round(invoice).bank_account
    if briefing.is_by_transfer(snapshot):
        if account is None:
            found.append("No bank account is on file, so it will not go in a bank file.")
        elif not account.is_verified:
            found.append("The bank account has not been verified yet.")
    if invoice.method_to_pay != snapshot.payment_method:
        method = briefing.METHODS[invoice.method_to_pay]
        found.append(f"Since approval was asked for, its supplier has been set to be paid by {method}.")
    if invoice.needs_rereading:
        found.append("It arrived before the upgrade, and its payment terms have not been read yet.")
    if invoice.hold_until:
        found.append(f"It is on hold: {invoice.hold_reason}")
    return found


def email_summary(invoice: Invoice) -> str:
    """A line for the payment, and one for each warning and note. No account is given in full."""
    snapshot = display_snapshot(invoice)
    found = [f"Warning: {text}" for text in _all_warnings(invoice, snapshot)] or ["No warnings."]
    return briefing.mask_accounts("\n".join([briefing.describe_payment(snapshot), *found, *snapshot.notes]))


def _round(invoice: Invoice) -> ApprovalRound:
    assert invoice.round is not None
    return invoice.round
