"""Scenarios that leave an invoice in review, each for a different reason."""

from dataclasses import replace
from datetime import timedelta
from random import Random

from reviews.demo.clock import HOUR, Scenario
from reviews.demo.documents import scan_pdf
from reviews.demo.samples.numbering import invent_iban
from reviews.demo.team import FinanceTeam


def unknown_supplier(team: FinanceTeam) -> None:
    team.receive(team.new_document("photography"))


def missing_order(team: FinanceTeam) -> None:
    team.receive(team.new_document("lights", days_old=12).amended(po_number=""))


def wrong_total(team: FinanceTeam) -> Scenario:
    document = team.new_document("freight", days_old=6)
    invoice = team.receive(document.amended(printed_total=document.bill.total + 90))
    yield 3 * HOUR
    invoice.comment("The total is 90.00 more than the lines and the tax. I have asked them why.")


def ambiguous_date(team: FinanceTeam) -> None:
    """An American supplier writes a date in the European way, with no due date to tell the order by."""
    document = team.new_document("testing")
    issued = document.bill.issued
    while issued.day > 12 or issued.day == issued.month:
        issued -= timedelta(days=1)
    team.receive(document.amended(issued=issued, due=None).restyled(date_format="dd.MM.y"))


def due_in_the_wrong_year(team: FinanceTeam) -> None:
    document = team.new_document("tyres")
    team.receive(document.amended(due=document.bill.issued + timedelta(days=30 - 365)))


def changed_account(team: FinanceTeam) -> Scenario:
    document = team.new_document("tubing")
    supplier = document.bill.supplier
    impostor = replace(
        supplier, iban=invent_iban("DE", Random("impostor")), email="konto@falkenreid-rohrwerk.example"
    )
    invoice = team.receive(
        document.amended(supplier=impostor), subject=f"{document.title}: neue Bankverbindung"
    )
    yield HOUR
    invoice.comment("@payer A new IBAN, and the sender's domain is misspelt. Please ring them.")


def scanned(team: FinanceTeam) -> None:
    document = team.new_document("paint", days_old=24).amended(po_number="")
    team.upload(document, pdf=scan_pdf(document.render().data))
