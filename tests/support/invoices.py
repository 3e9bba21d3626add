"""Bringing an invoice to any state through the real services. Only the reader is stood in for.

    invoice_in("payment_ready", currency="USD")     # keywords change the bill
    screened(make_bill(), unsure=["total"])         # keywords change the reading
    process(receive(make_pdf()))                    # the real reader, in its child process

Each step acts as the person named after its role, and returns the invoice as it then is.
"""

import io
import uuid
from contextlib import contextmanager
from dataclasses import replace
from unittest import mock

from extraction.sandbox import Sandbox
from reviews.approvals.models import Verdict
from reviews.approvals.services import approvals
from reviews.intake.services import intake
from reviews.invoices.models import Invoice, Source, State
from reviews.payments.services import manual_payments, plans, runs
from reviews.processing.models import Stage
from reviews.processing.services import pipeline
from reviews.reviewing.services import review
from reviews.suppliers.models import Supplier
from reviews.suppliers.services import bank_accounts, suppliers
from tests.support.bills import SELLER, make_bill, make_pdf, pdf_of, reading_of
from tests.support.people import the, the_company


def the_supplier(party=SELLER):
    """The party on file, with an account that the reviewer proposed and the payer verified."""
    if known := Supplier.objects.filter(
        **({"tax_id": party.tax_id} if party.tax_id else {"name": party.name})
    ).first():
        return known
    supplier = suppliers.save(values={"name": party.name, "tax_id": party.tax_id}, actor=the("reviewer"))
    account = bank_accounts.propose(supplier=supplier, iban=party.iban, actor=the("reviewer"))
    bank_accounts.verify(account_id=account.pk, actor=the("payer"), note="Called their accounts office.")
    return supplier


def invoice_in(state, **changes):
    """In `needs_review` its total is in doubt; `failed` is a manager's rejection; the rest skip review."""
    bill = make_bill(**changes)
    the_supplier()
    match State(state):
        case State.RECEIVED:
            invoice = receive(pdf_of(bill))
        case State.EXTRACTED:
            invoice = extracted(bill)
        case State.NEEDS_REVIEW:
            invoice = screened(bill, unsure=["total"])
        case State.AWAITING_APPROVAL:
            invoice = screened(bill)
        case State.PAYMENT_READY:
            invoice = decide(screened(bill))
        case State.EXPORTED:
            export(invoice := decide(screened(bill)))
        case State.PAID:
            export(invoice := decide(screened(bill)))
            settle(fresh(invoice))
        case State.FAILED:
            invoice = decide(screened(bill), Verdict.REJECT, note="We never ordered this.")
    invoice = fresh(invoice)
    assert invoice.state == state, f"It is {invoice.state}: {invoice.failure_message or codes(invoice)}"
    return invoice


def extracted(bill=None, **options):
    """Read, and queued for screening. Takes the options of `screened`."""
    return _received_then(read_only, bill, **options)


def screened(bill=None, **options):
    """Takes `data` (the file), a whole `reading`, or the keywords of `reading_of`."""
    return _received_then(lambda invoice: run(invoice, Stage.READ), bill, **options)


def _received_then(step, bill, *, data=None, reading=None, **misreadings):
    bill = bill or make_bill()
    the_supplier()
    invoice = receive(data or pdf_of(bill))
    with reader_gives(reading or reading_of(bill, **misreadings)):
        return step(invoice)


@contextmanager
def reader_gives(*outcomes):
    """Each call of the reader returns the next reading, or raises the next error."""
    with (
        mock.patch.object(Sandbox, "read", side_effect=outcomes) as read,
        mock.patch.object(Sandbox, "reread", side_effect=lambda reading, *args, **kwargs: reading),
    ):
        yield read


def receive(data=None, name="invoice.pdf"):
    the_company()
    file = io.BytesIO(make_pdf() if data is None else data)
    (invoice,) = intake.receive(file=file, name=name, source=Source.UPLOAD).invoices
    return fresh(invoice)


def read_only(invoice):
    pipeline.read_without_screening(invoice_id=invoice.pk)
    return fresh(invoice)


def run(invoice, stage):
    pipeline.run_job(invoice_id=invoice.pk, stage=stage)
    return fresh(invoice)


def process(invoice):
    pipeline.run_until_done(invoice_id=invoice.pk)
    return fresh(invoice)


def correct(invoice, *, actor=None, confirm=(), waive=None, answer=None, add_supplier=False, **details):
    """`waive` is a note for every finding that can be waived; `answer` is a choice for each code.

    Other keywords change the details.
    """
    work = review.ReviewInput(
        details=replace(invoice.details, **details),
        confirmed=frozenset(confirm),
        waivers={finding.key: waive for finding in invoice.findings.all()} if waive else {},
        answers={f.key: answer[f.code] for f in invoice.findings.all() if f.code in (answer or {})},
        add_supplier=add_supplier,
        propose_account=add_supplier,
    )
    actor = actor or the("reviewer")
    review.correct(invoice_id=invoice.pk, revision=invoice.revision, review=work, actor=actor)
    return fresh(invoice)


def submit(invoice, *, actor=None):
    review.submit(invoice_id=invoice.pk, revision=invoice.revision, actor=actor or the("reviewer"))
    return fresh(invoice)


def seen(invoice):
    return approvals.SeenRound.from_round(invoice.round)


def decide(invoice, verdict=Verdict.APPROVE, *, actor=None, note=""):
    approvals.decide(seen=seen(invoice), verdict=Verdict(verdict), actor=actor or the("manager"), note=note)
    return fresh(invoice)


def export(*invoices, actor=None, key=None, account=None, plan=None, **options):
    """Returns the payment run. `plan` is what the payer saw, if that is not how things stand now."""
    ids = [invoice.pk for invoice in invoices]
    return runs.create_run(
        account_id=account and account.pk,
        invoice_ids=ids,
        digest=(plan or plans.plan_run(account=account, invoice_ids=ids)).digest,
        request_key=key or uuid.uuid4().hex,
        actor=actor or the("payer"),
        **options,
    )


def settle(invoice, *, actor=None, **options):
    manual_payments.mark_invoice_paid(
        invoice_id=invoice.pk, revision=invoice.revision, actor=actor or the("payer"), **options
    )
    return fresh(invoice)


def fresh(invoice):
    """`refresh_from_db` would switch off the protection of the state field."""
    return Invoice.objects.select_related("round").get(pk=invoice.pk)


def actions(invoice):
    return list(invoice.events.values_list("action", flat=True))


def codes(invoice):
    """Of its open findings."""
    return sorted({finding.code for finding in invoice.findings.all() if finding.is_open})
