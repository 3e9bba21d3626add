"""What the controls catch: near-duplicates, an order that runs out, a block, a merge, and the imports."""

import io
from collections.abc import Sequence
from dataclasses import replace
from random import Random

from reviews.core.spreadsheet import csv_lines
from reviews.demo.clock import DAY, HOUR, Story
from reviews.demo.parties import traders
from reviews.demo.samples.companies import invent_company
from reviews.demo.scenarios.routine import to_a_manager, to_the_payer
from reviews.demo.team import Office
from reviews.imports.formats.cells import Notation
from reviews.imports.services import imports
from reviews.purchasing.models import PurchaseOrder
from reviews.purchasing.services import orders
from reviews.suppliers.models import Supplier
from reviews.suppliers.services import merging, suppliers


def renumbered(office: Office) -> Story:
    paper = office.bill("packaging")
    yield from to_the_payer(office.mail(paper))
    yield 2 * DAY
    office.mail(paper.amended(number=f"{paper.bill.number}A"), subject=f"Reminder: {paper.title}")


def paid_in_the_old_ledger(office: Office) -> Story:
    papers = [office.bill(trade, days_old=70) for trade in ("cleaning", "software")]
    bills = [paper.bill for paper in papers]
    rows = [(b.supplier.name, b.number, b.issued, b.currency, b.total) for b in bills]
    _import(office, "paid_invoices", ("Vendor", "Bill no.", "Bill date", "Currency", "Amount"), rows)
    yield 2 * HOUR
    office.mail(papers[0], subject=f"Overdue: {papers[0].title}")


def order_runs_out(office: Office) -> Story:
    first = office.bill("wheels")
    order = PurchaseOrder.objects.get(number=first.bill.po_number)
    values = {name: getattr(order, name) for name in ("number", "supplier", "currency")}
    orders.save(**values, amount=order.amount + 500, order_id=order.pk, actor=office.admin)
    yield from to_the_payer(office.mail(first))
    yield DAY
    office.mail(office.bill("wheels", order=order.number))


def blocked(office: Office) -> Story:
    case = office.mail(office.bill("saddles"))
    yield from to_a_manager(case)
    yield 3 * HOUR
    supplier = Supplier.objects.get(name=case.paper.bill.supplier.name)
    note = "Their mail has been broken into. Pay nothing until they confirm their invoices by phone."
    suppliers.block(supplier_id=supplier.pk, actor=office.payer, note=note)


def imported_and_merged(office: Office) -> Story:
    """The old ledger knew the freight company by a former name too."""
    parties = [invent_company("de_DE", Random(seed)) for seed in ("canteen", "printer")]
    rows = [*((p.name, p.tax_id, p.iban) for p in parties), ("Merrowgate Haulage", "", "")]
    _import(office, "suppliers", ("Vendor name", "VAT no.", "IBAN"), rows)
    yield HOUR
    merged, kept = (Supplier.objects.get(name=name) for name in (rows[-1][0], traders()["freight"].name))
    note = "Their former name; the company number is the same."
    merging.merge(supplier_id=merged.pk, into_id=kept.pk, actor=office.staff["reviewer"], note=note)


def for_another_company(office: Office) -> None:
    paper = office.bill("cleaning")
    neighbour = replace(invent_company("en_IE", Random("neighbour")), name="Oakhollow Joinery Ltd", iban="")
    office.mail(paper.amended(buyer=neighbour))


def _import(office: Office, table: str, header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    file = io.BytesIO(b"".join(csv_lines(header, rows)))
    batch = imports.upload(
        table=table, file=file, name=f"old-ledger-{table.replace('_', '-')}.csv", actor=office.admin
    )
    imports.run(batch=batch, notation=Notation(), actor=office.admin)
