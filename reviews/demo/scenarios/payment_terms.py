"""Scenarios in which an invoice's wording affects payment, such as a direct debit or a factor."""

from dataclasses import replace
from random import Random

from reviews.demo.clock import DAY, HOUR, Scenario
from reviews.demo.samples.numbering import invent_iban
from reviews.demo.scenarios.routine import pass_approval
from reviews.demo.team import FinanceTeam


def new_wording(team: FinanceTeam) -> None:
    team.receive(
        team.new_document("freight").amended(note="Our Cork depot is closed for stocktaking next Friday.")
    )


def direct_debit(team: FinanceTeam) -> None:
    note = "This amount will be collected by direct debit. Please do not pay it."
    team.receive(team.new_document("cleaning").amended(note=note))


def paid_already(team: FinanceTeam) -> Scenario:
    note = "Paid in full by the company card. Thank you."
    invoice = team.receive(team.new_document("software").amended(note=note))
    yield 2 * HOUR
    invoice.submit()
    yield 3 * HOUR
    invoice.approve()


def corrected(team: FinanceTeam) -> Scenario:
    first = team.new_document("freight")
    yield from pass_approval(team.receive(first))
    yield DAY
    note = f"This invoice replaces invoice {first.bill.number}."
    team.receive(team.new_document("freight").amended(items=first.bill.items[:-1], note=note))


def assigned_to_a_factor(team: FinanceTeam) -> None:
    document = team.new_document("packaging")
    supplier = replace(document.bill.supplier, iban=invent_iban("IE", Random("factor")))
    note = "This debt has been assigned to Larchmere Invoice Finance Ltd, to whom it must be paid."
    team.receive(document.amended(supplier=supplier, note=note))
