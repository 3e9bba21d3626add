"""Scenarios with corrections, rejections, holds and other decisions by users."""

from dataclasses import replace
from datetime import timedelta
from decimal import Decimal

from reviews.approvals.models import Verdict
from reviews.demo.clock import DAY, HOUR, MINUTE, Scenario
from reviews.demo.parties import sample_suppliers
from reviews.demo.scenarios.routine import pass_approval, pass_review
from reviews.demo.team import FinanceTeam
from reviews.invoices.models import State
from reviews.payments.services import payments


def corrected(team: FinanceTeam, category: str, approved: bool = True) -> Scenario:
    document = team.new_document(category)
    invoice = team.receive(document.amended(po_number="", due=document.bill.issued + timedelta(days=7)))
    yield HOUR
    invoice.comment(f"@{invoice.manager.username} Which order is this for? The invoice quotes none.")
    yield 2 * HOUR
    answer = f"It is {document.bill.po_number}. And we agreed on 30 days, not 7."
    invoice.comment(f"@{invoice.reviewer.username} {answer}", by=invoice.manager)
    yield HOUR
    invoice.correct(po_number=document.bill.po_number, due_date=document.bill.due)
    yield 2 * MINUTE
    invoice.submit("Order added, and the due date set to the agreed terms.")
    if approved:
        yield 3 * HOUR
        invoice.approve("Matches the order and the delivery note.")


def waived(team: FinanceTeam) -> Scenario:
    invoice = team.receive(team.new_document("tools").amended(po_number=""))
    yield 3 * HOUR
    invoice.correct()
    yield 2 * MINUTE
    invoice.submit(waiver="Ordered by phone when the workshop's stand broke. No order was raised.")


def new_supplier(team: FinanceTeam) -> Scenario:
    invoice = team.receive(team.new_document("training"))
    yield 3 * HOUR
    invoice.correct(add_supplier=True, supplier_name=invoice.document.bill.supplier.name)
    invoice.comment("@payer A new supplier. Could you ring them about the bank account?")
    yield 4 * HOUR
    team.verify_account(sample_suppliers()["training"])
    yield from pass_approval(invoice)


def rejected(team: FinanceTeam) -> Scenario:
    invoice = team.receive(team.new_document("paint"))
    yield from pass_review(invoice)
    yield DAY
    invoice.decide(Verdict.REJECT, "We cancelled this order in writing, and nothing was delivered.")


def sent_back(team: FinanceTeam) -> Scenario:
    document = team.new_document("wheels")
    invoice = team.receive(document.amended(po_number="PO-3968"))
    yield from pass_review(invoice)
    yield 5 * HOUR
    invoice.decide(
        Verdict.SEND_BACK, f"They quote an order that is closed. This is for {document.bill.po_number}."
    )
    yield 3 * HOUR
    invoice.correct(po_number=document.bill.po_number)
    yield MINUTE
    invoice.submit("Now on the right order.")
    yield 2 * HOUR
    invoice.approve()


def held(team: FinanceTeam) -> Scenario:
    invoice = team.receive(team.new_document("saddles"))
    yield from pass_review(invoice)
    yield 4 * HOUR
    invoice.hold(invoice.manager, "Six saddles arrived scuffed. Waiting for the replacements.", days=21)
    yield 5 * MINUTE
    invoice.comment(
        "@reviewer If a credit note comes for this one instead, please tell me.", by=invoice.manager
    )


def returned_payment(team: FinanceTeam) -> Scenario:
    invoice = team.receive(team.new_document("racks"))
    yield from pass_approval(invoice)
    while invoice.record.state != State.PAID:
        yield DAY
    yield DAY
    note = "Returned by their bank, which was moving its accounts to a new system that day."
    payments.reverse_payment(**invoice.id_and_revision, actor=team.payer, note=note)
    yield 3 * HOUR
    invoice.correct()
    invoice.submit("They confirm by phone that the account is open and unchanged.")
    yield 4 * HOUR
    invoice.approve("Second attempt. The first payment is back in our account.")


def credit_note(team: FinanceTeam) -> Scenario:
    original = team.new_document("packaging")
    yield from pass_approval(team.receive(original))
    yield 4 * DAY
    damaged = replace(original.bill.items[0], quantity=Decimal(8))
    document = team.new_document("packaging").amended(
        kind="credit_note",
        number="CN-0214",
        corrects=original.bill.number,
        po_number=original.bill.po_number,
        items=(damaged,),
        due=None,
    )
    invoice = team.receive(document)
    yield from pass_review(invoice)
    yield 3 * HOUR
    invoice.approve("For the goods that arrived wet.")
