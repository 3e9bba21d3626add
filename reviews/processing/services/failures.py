"""Fails an invoice with a reason, and lets people cancel, retry, reopen or close one."""

from collections.abc import Mapping

from extraction.reading import VERSION as READER_VERSION
from reviews.accounts.models import Role, User
from reviews.checks.selectors.duplicates import first_with_same_file
from reviews.checks.services import checking, originals
from reviews.core import audit
from reviews.core.errors import RefusedError
from reviews.core.guards import clean_note, require_role
from reviews.core.lock import locked_invoice
from reviews.core.outbox import notify
from reviews.intake.models import MailPart
from reviews.intake.rules.attachment_grouping import amounts_in
from reviews.intake.services import attachment_grouping, mail_tasks, resends
from reviews.invoices.models import (
    BAD_FILES,
    TIMEOUTS,
    WORKFLOW_VERSION,
    WORKING,
    Filing,
    Invoice,
    Reason,
    Route,
    State,
    StoredReading,
)
from reviews.invoices.services import transitions
from reviews.invoices.services.transitions import move


def fail(invoice: Invoice, reason: Reason, message: str, *, for_reviewers: bool = False) -> None:
    """Fail a locked invoice, and notify the admins.

    Reviewers are also notified of a file that gave no invoice, because it may still be one.
    """
    data = {"attempt": invoice.failed_attempts}
    event = move(invoice, invoice.fail, reason, message, actor=None, note=message, data=data)
    people = list(User.objects.holding(Role.ADMIN))
    if for_reviewers or reason in BAD_FILES:
        if invoice.mail_id:
            mail_tasks.flag_mail(invoice.mail_id, f"{invoice.file_name}: {message}")
        else:
            people += mail_tasks.reviewers_or_admins()
    text = f"{invoice} failed: {reason.label.lower()}."
    notify(event, people, text=text, detail=message, path=invoice.get_absolute_url())
    _release_waiting_files(invoice)


def fail_for_bad_file(invoice: Invoice, reason: Reason, message: str, *, attempts: int) -> None:
    invoice.failed_attempts = attempts
    if original := first_with_same_file(invoice):
        fail_as_duplicate(invoice, original)
    elif reason == Reason.UNREADABLE and MailPart.objects.filter(invoice=invoice).exclude(taken_by=None):
        move(invoice, invoice.fail, reason, message, actor=None, note=message)
        _release_waiting_files(invoice)
        checking.recheck(invoice)
        note = "A person marked this file as an invoice, so it must be entered manually."
        move(invoice, invoice.reopen, actor=None, note=note, data=checking.findings_data(invoice))
    else:
        fail(invoice, reason, message)


def fail_as_duplicate(invoice: Invoice, original: Invoice) -> None:
    """Closed without notice only if it is the same file as an invoice that is paid or in progress."""
    is_same_file = original.document_id == invoice.document_id
    if not is_same_file and _has_extra_content(invoice, original):
        invoice.route = Route.REVIEW
        checking.recheck(invoice)
        note = (
            f"This file repeats invoice #{original.pk}, but has more pages and other amounts. "
            "It may need splitting."
        )
        move(invoice, invoice.request_review, actor=None, note=note, data=checking.findings_data(invoice))
        return
    invoice.duplicate_of = original
    if not is_same_file:
        fail(invoice, Reason.DUPLICATE, f"Invoice #{original.pk} has the same supplier, number and total.")
    elif unpaid := resends.reopen_timed_out([original]):
        fail(invoice, Reason.DUPLICATE, resends.describe_unpaid(unpaid), for_reviewers=True)
        if all(each.failure_reason in BAD_FILES and not each.closed_at for each in unpaid):
            move(invoice, invoice.close, actor=None)  # One open failure is enough for one bad file.
    else:
        message = f"This is the same file as invoice #{original.pk}."
        move(invoice, invoice.fail, Reason.DUPLICATE, message, actor=None, note=message)
        move(invoice, invoice.close, actor=None)
        _release_waiting_files(invoice)
    audit.record("duplicate_received", actor=None, invoice=original, data={"duplicate": invoice.pk})


def cancel(*, invoice_id: int, actor: User, note: str) -> None:
    """Cancel an invoice that is not yet in a payment run. A worker busy with it loses its lease."""
    note = clean_note(note, required_to="say why it is cancelled")
    with locked_invoice(invoice_id) as invoice:
        move(invoice, invoice.cancel, note, actor=actor, note=note)
        originals.reopen_original(invoice)
        _release_waiting_files(invoice)


def can_retry(invoice: Invoice) -> bool:
    """Bad input and a person's decision would end the same way again, so they are not retried."""
    if invoice.failure_reason == Reason.CANCELLED:
        return invoice.failed_in in WORKING and invoice.filed_as != Filing.SPLIT
    return invoice.failure_reason in (Reason.ATTEMPTS_EXHAUSTED, Reason.ENCRYPTED)


def retry(*, invoice_id: int, actor: User, password: str = "") -> None:
    """Rerun only the stage that failed."""
    require_role(actor, Role.ADMIN)
    with locked_invoice(invoice_id) as invoice:
        if not can_retry(invoice):
            raise RefusedError("Only a technical failure can be retried. Reopen or close this one instead.")
        if invoice.failure_reason == Reason.ENCRYPTED and not password:
            raise RefusedError("Enter the file's password to read it.")
        if password:
            invoice.file_password = password
        mail_tasks.remove_problem(invoice.mail, f"{invoice.file_name}: {invoice.failure_message}")
        rerun_failed_stage(invoice, actor=actor)


def rerun_failed_stage(
    invoice: Invoice, *, actor: User | None, data: Mapping[str, object] | None = None
) -> None:
    """Send a locked invoice back to the stage that failed. Earlier stages are not repeated."""
    if reason := version_conflict(invoice):
        raise RefusedError(reason)
    transition = invoice.retry_reading if invoice.failed_in == State.RECEIVED else invoice.retry_screening
    move(invoice, transition, actor=actor, data=data)


def version_conflict(invoice: Invoice) -> str:
    """Why this release must not continue work that a later one began; empty if it may."""
    versions = (
        ("workflow", str(invoice.workflow_version), WORKFLOW_VERSION),
        ("reader", invoice.reader_version, int(READER_VERSION)),
    )
    for part, written, ours in versions:
        if written.isdecimal() and int(written) > ours:
            return (
                f"A newer InvoiceFlow has processed this invoice, with version {written} of the {part}; "
                f"this one has version {ours}. Upgrade first."
            )
    return ""


def reopen(*, invoice_id: int, actor: User, note: str = "") -> None:
    """Send a failed invoice to review, where it is keyed by hand if it was never read."""
    with locked_invoice(invoice_id) as invoice:
        transitions.require_allowed(invoice, "reopen", actor=actor)
        if invoice.filed_as == Filing.SPLIT and invoice.excerpts.exclude(state=State.FAILED).exists():
            raise RefusedError("First cancel the invoices that this file was split into.")
        timed_out = invoice.failure_reason in TIMEOUTS
        note = clean_note(note, required_to="" if timed_out else "say why it is reopened")
        checking.recheck(invoice)
        move(invoice, invoice.reopen, actor=actor, note=note, data=checking.findings_data(invoice))


def close(*, invoice_id: int, actor: User, note: str = "") -> None:
    """Take an invoice off the list of failures. It can still be reopened."""
    with locked_invoice(invoice_id) as invoice:
        move(invoice, invoice.close, actor=actor, note=clean_note(note))


def _has_extra_content(copy: Invoice, original: Invoice) -> bool:
    """Compares pages and amounts, so it catches a second invoice that the reader did not recognise."""
    rows = StoredReading.objects.defer(None).defer("pages_json").in_bulk([copy.pk, original.pk])
    if not ((ours := rows.get(copy.pk)) and (theirs := rows.get(original.pk))):
        return False
    is_longer = ours.result.page_count > theirs.result.page_count > 0
    return is_longer and not amounts_in(ours.text) <= amounts_in(theirs.text)


def _release_waiting_files(invoice: Invoice) -> None:
    """The other files of the same mail may have been waiting for this one to be read."""
    if invoice.mail_id and invoice.failed_in == State.RECEIVED:
        attachment_grouping.group_files(invoice)
