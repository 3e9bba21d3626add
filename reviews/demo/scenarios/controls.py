"""Scenarios for the controls: near-duplicates, an exceeded order, a block, a merge and imports."""

import io
from collections.abc import Sequence
from dataclasses import replace
from random import Random

from reviews.core.spreadsheet import csv_lines
from reviews.demo.clock import DAY, HOUR, Scenario
from reviews.demo.parties import sample_suppliers
from reviews.demo.samples.companies import invent_company
from reviews.demo.scenarios.routine import pass_approval, pass_review
from reviews.demo.team import FinanceTeam
from reviews.imports.formats.cells import TableNotation
from reviews.imports.services import imports
from reviews.purchasing.models import PurchaseOrder
from reviews.purchasing.services import orders
from reviews.suppliers.models import Supplier
from reviews.suppliers.services import merging, suppliers


def renumbered(team: FinanceTeam) -> Scenario:
    document = team.new_document("packaging")
    yield from pass_approval(team.receive(document))
    yield 2 * DAY
    team.receive(document.amended(number=f"{document.bill.number}A"), subject=f"Reminder: {document.title}")


def paid_in_the_old_ledger(team: FinanceTeam) -> Scenario:
    paid = [team.new_document(category, days_old=70) for category in ("cleaning", "software")]
    bills = [document.bill for document in paid]
    rows = [(b.supplier.name, b.number, b.issued, b.currency, b.total) for b in bills]
    _import_table(team, "paid_invoices", ("Vendor", "Bill no.", "Bill date", "Currency", "Amount"), rows)
    yield 2 * HOUR
    team.receive(paid[0], subject=f"Overdue: {paid[0].title}")


def order_exceeded(team: FinanceTeam) -> Scenario:
    first = team.new_document("wheels")
    order = PurchaseOrder.objects.get(number=first.bill.po_number)
    values = {name: getattr(order, name) for name in ("number", "supplier", "currency")}
    orders.save(**values, amount=order.amount + 500, order_id=order.pk, actor=team.admin)
    yield from pass_approval(team.receive(first))
    yield DAY
    team.receive(team.new_document("wheels", order=order.number))


def blocked(team: FinanceTeam) -> Scenario:
    invoice = team.receive(team.new_document("saddles"))
    yield from pass_review(invoice)
    yield 3 * HOUR
    supplier = Supplier.objects.get(name=invoice.document.bill.supplier.name)
    note = "Their email account was hacked. Pay nothing until they confirm their invoices by phone."
    suppliers.block(supplier_id=supplier.pk, actor=team.payer, note=note)


def imported_and_merged(team: FinanceTeam) -> Scenario:
    """The old ledger knew the freight company by a former name too."""
    parties = [invent_company("de_DE", Random(seed)) for seed in ("canteen", "printer")]
    rows = [*((p.name, p.tax_id, p.iban) for p in parties), ("Merrowgate Haulage", "", "")]
    _import_table(team, "suppliers", ("Vendor name", "VAT no.", "IBAN"), rows)
    yield HOUR
    merged, kept = (
        Supplier.objects.get(name=name) for name in (rows[-1][0], sample_suppliers()["freight"].name)
    )
    note = "Their former name; the company number is the same."
    merging.merge(supplier_id=merged.pk, into_id=kept.pk, actor=team.staff["reviewer"], note=note)


def for_another_company(team: FinanceTeam) -> None:
    document = team.new_document("cleaning")
    neighbour = replace(invent_company("en_IE", Random("neighbour")), name="Oakhollow Joinery Ltd", iban="")
    team.receive(document.amended(buyer=neighbour))


def _import_table(
    team: FinanceTeam, table: str, header: Sequence[str], rows: Sequence[Sequence[object]]
) -> None:
    file = io.BytesIO(b"".join(csv_lines(header, rows)))
    batch = imports.upload(
        table=table, file=file, name=f"old-ledger-{table.replace('_', '-')}.csv", actor=team.admin
    )
    imports.run(batch=batch, notation=TableNotation(), actor=team.admin)
