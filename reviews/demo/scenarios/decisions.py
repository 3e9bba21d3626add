"""Invoices on which a reviewer, a manager or the payer had something to say."""

from dataclasses import replace
from datetime import timedelta
from decimal import Decimal

from reviews.approvals.models import Verdict
from reviews.demo.clock import DAY, HOUR, MINUTE, Story
from reviews.demo.parties import traders
from reviews.demo.scenarios.routine import to_a_manager, to_the_payer
from reviews.demo.team import Office
from reviews.invoices.models import State
from reviews.payments.services import payments


def corrected(office: Office, trade: str, approved: bool = True) -> Story:
    paper = office.bill(trade)
    case = office.mail(paper.amended(po_number="", due=paper.bill.issued + timedelta(days=7)))
    yield HOUR
    case.comment(case.reviewer, f"@{case.manager.username} Which order is this for? It names none.")
    yield 2 * HOUR
    answer = f"It is {paper.bill.po_number}. And we agreed on 30 days, not 7."
    case.comment(case.manager, f"@{case.reviewer.username} {answer}")
    yield HOUR
    case.correct(po_number=paper.bill.po_number, due_date=paper.bill.due)
    yield 2 * MINUTE
    case.submit("Order added, and the due date set to the agreed terms.")
    if approved:
        yield 3 * HOUR
        case.approve("Matches the order and the delivery note.")


def waived(office: Office) -> Story:
    case = office.mail(office.bill("tools").amended(po_number=""))
    yield 3 * HOUR
    case.correct()
    yield 2 * MINUTE
    case.submit(waiver="Ordered by phone when the workshop's stand broke. No order was raised.")


def new_supplier(office: Office) -> Story:
    case = office.mail(office.bill("training"))
    yield 3 * HOUR
    case.correct(add_supplier=True, supplier_name=case.paper.bill.supplier.name)
    case.comment(case.reviewer, "@payer A new supplier. Could you ring them about the bank account?")
    yield 4 * HOUR
    office.verify_account(traders()["training"])
    yield from to_the_payer(case)


def rejected(office: Office) -> Story:
    case = office.mail(office.bill("paint"))
    yield from to_a_manager(case)
    yield DAY
    case.decide(Verdict.REJECT, "We cancelled this order in writing, and nothing was delivered.")


def sent_back(office: Office) -> Story:
    paper = office.bill("wheels")
    case = office.mail(paper.amended(po_number="PO-3968"))
    yield from to_a_manager(case)
    yield 5 * HOUR
    case.decide(Verdict.SEND_BACK, f"They quote an order that is closed. This is for {paper.bill.po_number}.")
    yield 3 * HOUR
    case.correct(po_number=paper.bill.po_number)
    yield MINUTE
    case.submit("Now on the right order.")
    yield 2 * HOUR
    case.approve()


def held(office: Office) -> Story:
    case = office.mail(office.bill("saddles"))
    yield from to_a_manager(case)
    yield 4 * HOUR
    case.hold(case.manager, "Six saddles arrived scuffed. Waiting for the replacements.", days=21)
    yield 5 * MINUTE
    case.comment(case.manager, "@reviewer If a credit note comes for this one instead, please tell me.")


def returned_payment(office: Office) -> Story:
    case = office.mail(office.bill("racks"))
    yield from to_the_payer(case)
    while case.invoice.state != State.PAID:
        yield DAY
    yield DAY
    note = "Returned by their bank, which was moving its accounts to a new system that day."
    payments.reverse_payment(**case.as_it_stands, actor=office.payer, note=note)
    yield 3 * HOUR
    case.correct()
    case.submit("They confirm by phone that the account is open and unchanged.")
    yield 4 * HOUR
    case.approve("Second attempt. The first payment is back in our account.")


def credit_note(office: Office) -> Story:
    invoice = office.bill("packaging")
    yield from to_the_payer(office.mail(invoice))
    yield 4 * DAY
    damaged = replace(invoice.bill.items[0], quantity=Decimal(8))
    paper = office.bill("packaging").amended(
        kind="credit_note",
        number="CN-0214",
        corrects=invoice.bill.number,
        po_number=invoice.bill.po_number,
        items=(damaged,),
        due=None,
    )
    case = office.mail(paper)
    yield from to_a_manager(case)
    yield 3 * HOUR
    case.approve("For the goods that arrived wet.")
