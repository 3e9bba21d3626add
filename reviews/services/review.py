"""A reviewer's work: correct an invoice, answer its findings, then submit or reject it."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from django.utils import timezone

from reviews.models import Invoice, Reason, State, StoredReading, Supplier, User
from reviews.rules.coding import Coding, faults, imbalance, in_percentages
from reviews.rules.details import Changes, Details
from reviews.rules.findings import Code
from reviews.services import bank_accounts, checking, coding, learning, rounds, suppliers, usual_coding
from reviews.services.dossier import Dossier
from reviews.workflow import audit, transitions
from reviews.workflow.errors import RefusedError
from reviews.workflow.guards import clean_note, require_revision
from reviews.workflow.lock import locked_invoice
from reviews.workflow.transitions import move


class OpenFindingsError(RefusedError):
    """Some findings are neither fixed nor waived."""


@dataclass(frozen=True, slots=True)
class Review:
    details: Details
    confirmed: frozenset[str] = frozenset()  # Fields that are right as they stand.
    waivers: Mapping[str, str] = field(default_factory=dict)  # A note for each finding's key.
    add_supplier: bool = False
    po_required: bool = True  # Of the supplier that is added.
    propose_account: bool = False
    coding: Coding | None = None  # None leaves it as it is.
    make_usual: bool = False  # The coding becomes the supplier's usual one.


def correct(*, invoice_id: int, revision: int, review: Review, actor: User) -> Invoice:
    """Save the review and run the checks again. The invoice stays with the reviewers."""
    if fault := next(review.details.faults(), None):
        raise RefusedError(fault[1])
    if problem := next(faults(review.coding or ()), None):
        raise RefusedError(problem)
    with locked_invoice(invoice_id) as invoice:
        transitions.check(invoice, "correct", actor=actor)
        require_revision(invoice, revision)
        changes = invoice.details.changes_to(review.details)
        confirmed = sorted(review.confirmed - {*invoice.confirmed_fields, *changes})
        recoded = {} if review.coding is None else coding.changes(coding.of(invoice), review.coding)
        invoice.details = review.details
        invoice.confirmed_fields = sorted({*invoice.confirmed_fields, *confirmed, *changes})
        changes |= recoded
        if changes or confirmed:
            move(invoice, invoice.correct, actor=actor, changes=changes, data={"confirmed": confirmed})
        new_supplier = _add_supplier(invoice, review, actor)
        proposed = _propose_account(invoice, review, actor)
        _code(invoice, review, actor, is_changed=bool(recoded))
        checking.refresh(invoice)
        waived = _waive(invoice, review.waivers, actor)
        invoice.save()
        if changes or confirmed or new_supplier or proposed or waived:
            invoice.editors.add(actor)
    if new_supplier:
        suppliers.recheck_invoices(new_supplier)
    return invoice


def submit(*, invoice_id: int, revision: int, actor: User, note: str = "") -> Invoice:
    note = clean_note(note)
    with locked_invoice(invoice_id) as invoice:
        transitions.check(invoice, "submit", actor=actor)
        require_revision(invoice, revision)
        checking.refresh(invoice)
        findings = list(invoice.findings.select_related("other_invoice"))
        if not (open_findings := [finding for finding in findings if finding.is_open]):
            has_twin = any(f.other_invoice and f.other_invoice.state != State.FAILED for f in findings)
            invoice.discriminator = invoice.pk if has_twin else 0
            invoice.editors.add(actor)
            _note_corrections(invoice)
            data = {"discriminator": invoice.discriminator}
            rounds.start(Dossier(invoice), invoice.submit, actor=actor, note=note, data=data)
        else:
            invoice.save()
    if open_findings:  # Raised outside the transaction, so that findings which are new are kept.
        raise OpenFindingsError(f"It cannot be submitted yet. {' '.join(f.message for f in open_findings)}")
    learning.remember(invoice)
    return invoice


def reject(
    *, invoice_id: int, revision: int, actor: User, note: str, reason: Reason = Reason.REJECTED
) -> None:
    if reason not in (Reason.REJECTED, Reason.DUPLICATE, Reason.NOT_AN_INVOICE, Reason.TOTALS_MISMATCH):
        raise RefusedError("A reviewer cannot reject an invoice for that reason.")
    note = clean_note(note, required_to="say why it is rejected")
    with locked_invoice(invoice_id) as invoice:
        transitions.check(invoice, "correct", actor=actor)  # Managers reject in their round instead.
        require_revision(invoice, revision)
        if reason == Reason.DUPLICATE and (
            twin := invoice.findings.filter(code=Code.POSSIBLE_DUPLICATE).first()
        ):
            invoice.duplicate_of_id = twin.other_invoice_id
        move(invoice, invoice.reject, reason, note, actor=actor, note=note)


def changes_since_reading(invoice: Invoice) -> Changes:
    stored = StoredReading.objects.filter(invoice=invoice).first()
    return (Details.from_reading(stored.result) if stored else Details()).changes_to(invoice.details)


def _add_supplier(invoice: Invoice, review: Review, actor: User) -> Supplier | None:
    """Point the invoice at its supplier. If it has none and the reviewer asked for that, add one."""
    if checking.identify(invoice).suppliers or not review.add_supplier:
        return None
    values = {"name": review.details.supplier_name, "tax_id": review.details.supplier_tax_id}
    invoice.supplier = suppliers.write(Supplier(), {**values, "po_required": review.po_required}, actor)
    audit.record("add_its_supplier", actor=actor, invoice=invoice)
    return invoice.supplier


def _propose_account(invoice: Invoice, review: Review, actor: User) -> bool:
    supplier, iban = invoice.supplier, review.details.iban
    if not (review.propose_account and iban and supplier) or bank_accounts.on_file(supplier, iban):
        return False
    account = bank_accounts.propose(supplier=supplier, iban=iban, actor=actor)
    audit.record("propose_its_account", actor=actor, invoice=invoice, data={"account": str(account)})
    return True


def _code(invoice: Invoice, review: Review, actor: User, *, is_changed: bool) -> None:
    """What the reviewer saw is what counts, even where they have just named another supplier."""
    if review.coding is None:
        return
    if is_changed or review.make_usual or review.coding != coding.of(invoice):
        coding.store(invoice, review.coding)
    if review.make_usual and invoice.supplier_id:
        if invoice.total and (problem := imbalance(review.coding, invoice.total, invoice.currency)):
            raise RefusedError(f"It cannot be the usual coding yet. {problem}")
        splits = in_percentages(review.coding, invoice.total)
        usual_coding.save(supplier_id=invoice.supplier_id, splits=splits, actor=actor)


def _waive(invoice: Invoice, notes: Mapping[str, str], actor: User) -> bool:
    waived = False
    for finding in invoice.findings.filter(key__in=notes):
        note = clean_note(notes[finding.key])
        if finding.can_be_waived and note and note != finding.waiver_note:
            finding.waived_by, finding.waiver_note, waived = actor, note, True
            finding.save()
            data = {"code": finding.code, "message": finding.message}
            audit.record("waive", actor=actor, invoice=invoice, note=note, data=data)
    invoice.revision += waived
    return waived


def _note_corrections(invoice: Invoice) -> None:
    invoice.reviewed_at = timezone.now()
    if invoice.reader_version:  # Keying by hand corrects nothing.
        invoice.corrected_fields = list(changes_since_reading(invoice)) or None
