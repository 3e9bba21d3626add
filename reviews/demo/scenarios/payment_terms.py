"""Invoices whose words decide what is paid: new wording, a direct debit, a correction and a factor."""

from dataclasses import replace
from random import Random

from reviews.demo.clock import DAY, HOUR, Story
from reviews.demo.samples.numbering import invent_iban
from reviews.demo.scenarios.routine import to_the_payer
from reviews.demo.team import Office


def new_wording(office: Office) -> None:
    office.mail(office.bill("freight").amended(note="Our Cork depot is closed for stocktaking next Friday."))


def direct_debit(office: Office) -> None:
    note = "This amount will be collected by direct debit. Please do not pay it."
    office.mail(office.bill("cleaning").amended(note=note))


def paid_already(office: Office) -> Story:
    note = "Paid in full by the company card. Thank you."
    case = office.mail(office.bill("software").amended(note=note))
    yield 2 * HOUR
    case.submit()
    yield 3 * HOUR
    case.approve()


def corrected(office: Office) -> Story:
    first = office.bill("freight")
    yield from to_the_payer(office.mail(first))
    yield DAY
    note = f"This invoice replaces invoice {first.bill.number}."
    office.mail(office.bill("freight").amended(items=first.bill.items[:-1], note=note))


def assigned_to_a_factor(office: Office) -> None:
    paper = office.bill("packaging")
    supplier = replace(paper.bill.supplier, iban=invent_iban("IE", Random("factor")))
    note = "This debt has been assigned to Larchmere Invoice Finance Ltd, to whom it must be paid."
    office.mail(paper.amended(supplier=supplier, note=note))
