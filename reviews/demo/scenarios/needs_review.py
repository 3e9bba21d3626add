"""Invoices that are waiting for a reviewer, each for another reason."""

from dataclasses import replace
from datetime import timedelta
from random import Random

from reviews.demo.clock import HOUR, Story
from reviews.demo.samples import scan
from reviews.demo.samples.numbering import invent_iban
from reviews.demo.team import Office


def unknown_supplier(office: Office) -> None:
    office.mail(office.bill("photography"))


def missing_order(office: Office) -> None:
    office.mail(office.bill("lights", days_old=12).amended(po_number=""))


def wrong_sums(office: Office) -> Story:
    paper = office.bill("freight", days_old=6)
    case = office.mail(paper.amended(printed_total=paper.bill.total + 90))
    yield 3 * HOUR
    case.comment(case.reviewer, "The total is 90.00 more than the lines and the tax. I have asked them why.")


def ambiguous_date(office: Office) -> None:
    """An American supplier writes a date in the European way, with no due date to tell the order by."""
    paper = office.bill("testing")
    issued = paper.bill.issued
    while issued.day > 12 or issued.day == issued.month:
        issued -= timedelta(days=1)
    office.mail(paper.amended(issued=issued, due=None).restyled(date_format="dd.MM.y"))


def due_in_the_wrong_year(office: Office) -> None:
    paper = office.bill("tyres")
    office.mail(paper.amended(due=paper.bill.issued + timedelta(days=30 - 365)))


def changed_account(office: Office) -> Story:
    paper = office.bill("tubing")
    supplier = paper.bill.supplier
    impostor = replace(
        supplier, iban=invent_iban("DE", Random("impostor")), email="konto@falkenreid-rohrwerk.example"
    )
    case = office.mail(paper.amended(supplier=impostor), subject=f"{paper.title}: neue Bankverbindung")
    yield HOUR
    case.comment(case.reviewer, "@payer A new IBAN, and the sender's domain is misspelt. Please ring them.")


def scanned(office: Office) -> None:
    paper = office.bill("paint", days_old=24).amended(po_number="")
    office.upload(paper, pdf=scan(paper.drawn(), 3, damage=0.4).data)
