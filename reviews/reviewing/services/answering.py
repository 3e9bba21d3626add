"""Record a reviewer's answers to findings, and apply their effects."""

from collections.abc import Mapping
from dataclasses import replace

from reviews.accounts.models import User
from reviews.checks.context import InvoiceContext
from reviews.checks.models import InvoiceFinding
from reviews.checks.rules.findings import FindingChoice, pick_choice
from reviews.checks.rules.new_wording import NewWording
from reviews.checks.rules.payment_terms import ALWAYS, PAY_PAYEE, payee_remark
from reviews.checks.rules.wording import WordingMeaning
from reviews.checks.services import known_wording
from reviews.core import audit
from reviews.core.errors import RefusedError
from reviews.core.guards import clean_note
from reviews.core.text import one_line
from reviews.invoices.fields import MAX_LENGTHS, InvoiceFields
from reviews.invoices.models import Invoice
from reviews.suppliers.services import bank_accounts


def record_answers(
    invoice: Invoice, notes: Mapping[str, str], answers: Mapping[str, str], actor: User
) -> bool:
    """`notes` and `answers` are by finding key. Needs the write lock. True if anything changed."""
    changed = []
    for finding in invoice.findings.filter(key__in=answers):
        note, choice = clean_note(notes.get(finding.key, "")), _find_choice(finding, answers[finding.key])
        is_complete = choice is not None and not (choice.needs_note and not note) if finding.choices else note
        answer = choice.value if choice else ""
        if finding.can_be_waived and is_complete and (note, answer) != (finding.waiver_note, finding.answer):
            finding.waived_by, finding.waiver_note, finding.answer = actor, note, answer
            data = {"code": finding.code, "message": finding.message}
            data |= {"answer": choice.label} if choice else {}
            audit.record("answer" if choice else "waive", actor=actor, invoice=invoice, note=note, data=data)
        elif choice and not is_complete and finding.answer not in ("", answer):
            finding.waived_by, finding.waiver_note, finding.answer = None, "", ""
        else:
            continue
        finding.save()
        changed.append(finding)
    for finding in changed:
        _apply_answer(finding, invoice, actor)
    if any(finding.code == NewWording.code for finding in changed):
        known_wording.remember_meanings(InvoiceContext(invoice))
    invoice.revision += bool(changed)
    return bool(changed)


def propose_printed_account(invoice: Invoice, actor: User, *, holder: str) -> bool:
    """An empty `holder` means the supplier itself. False if there is nothing to propose."""
    printed = bank_accounts.account_to_propose(invoice.details, invoice.supplier)
    if not (invoice.supplier and printed):
        return False
    account = bank_accounts.propose(
        supplier=invoice.supplier,
        iban=printed.iban,
        routing_number=printed.bank_code,
        account_number=printed.account_number,
        holder_name=one_line(holder, MAX_LENGTHS["supplier_name"]),
        actor=actor,
    )
    audit.record("propose_its_account", actor=actor, invoice=invoice, data={"account": str(account)})
    return True


def _find_choice(finding: InvoiceFinding, answer: str) -> FindingChoice | None:
    choice = pick_choice(finding.choices, answer or finding.answer)
    if answer and not choice and answer != finding.answer:
        offered = ", ".join(each.value for each in finding.choices) or "none"
        raise RefusedError(f"“{answer}” is not an answer to “{finding.message}” The choices are: {offered}.")
    return choice


def _apply_answer(finding: InvoiceFinding, invoice: Invoice, actor: User) -> None:
    if finding.answer == ALWAYS and invoice.supplier:
        audit.save_and_record(invoice.supplier, {"payment_method": invoice.payment_method}, actor=actor)
    elif finding.answer == PAY_PAYEE and (remark := payee_remark(InvoiceContext(invoice).remarks)):
        propose_printed_account(invoice, actor, holder=remark.value)


def undo_withdrawn_answers(
    invoice: Invoice, details: InvoiceFields, answers: Mapping[str, str]
) -> InvoiceFields:
    """When an answer about new wording changes, restore the read values that the old answer had replaced."""
    withdrawn = {
        finding.answer
        for finding in invoice.findings.filter(code=NewWording.code, key__in=answers)
        if answers[finding.key] not in ("", finding.answer)
    } - {"", WordingMeaning.NOTHING}
    if not (withdrawn and (reading := InvoiceContext(invoice).reading)):
        return details
    as_read = InvoiceFields.from_reading(reading)
    if WordingMeaning.ALREADY_PAID in withdrawn and details.amount_due == 0:
        details = replace(details, amount_due=as_read.amount_due)
    if details.payment_method in withdrawn:
        details = replace(details, payment_method=as_read.payment_method)
    return details
