"""Invoices in many layouts, seeded or from a folder, from suppliers most of whom are on file."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

from bench.training.generator import invent_bill
from bench.training.layouts.drawing import draw
from bench.training.scanning import scan
from bench.training.styles import random_style
from extraction.errors import DocumentError, NeedsOcrError
from extraction.hints import Buyer, Hints
from extraction.limits import Limits
from extraction.reader import read
from extraction.reading import Reading
from reviews.core.errors import RefusedError
from reviews.demo.samples import Party
from reviews.suppliers.models import Supplier
from reviews.suppliers.services import bank_accounts, suppliers
from tests.support import invoices as life
from tests.support.bills import BUYER, SELLER
from tests.support.people import the

SUPPLIERS = 100
EARLIER = 9  # A serial that no timed invoice has.
STRANGERS = 5  # Every fifth supplier is not on file, so its invoices go to review.
_OF_THE_SUPPLIER = ("supplier_name", "supplier_tax_id", "iban")


@dataclass(frozen=True)
class Paper:
    name: str
    data: bytes = field(repr=False)
    supplier: Party | None = None

    def save_in(self, folder: Path) -> Path:
        """It appears whole, as a watched folder needs."""
        draft = folder / f".{self.name}"
        draft.write_bytes(self.data)
        return draft.rename(folder / self.name)


def invoice(index: int, *, seed: int = 0, scanned: bool = False) -> Paper:
    serial, supplier = divmod(index, SUPPLIERS)
    supplier += seed * SUPPLIERS
    bill = replace(invent_bill(supplier, serial=serial + 1), buyer=BUYER)
    sample = draw(bill, random_style(supplier))
    return Paper(f"invoice-{index}.pdf", (scan(sample, index) if scanned else sample).data, bill.supplier)


def text_pdfs_in(folder: Path) -> list[Paper]:
    """Those with no scanned page, each with the supplier that it is read to have."""
    found = []
    for path in sorted(folder.glob("*.pdf")):
        with suppress(DocumentError, NeedsOcrError):
            reading = read(data := path.read_bytes(), limits=Limits(scanned_pages=0))
            name, tax_id, iban = (reading.value(each) or "" for each in _OF_THE_SUPPLIER)
            found.append(Paper(path.name, data, replace(SELLER, name=name, tax_id=tax_id, iban=iban)))
    return found


def put_suppliers_on_file(count: int, *, seed: int = 0) -> None:
    """Those of the first `count` invoices."""
    seeds = range(seed * SUPPLIERS, seed * SUPPLIERS + min(count, SUPPLIERS))
    put_on_file(invent_bill(each, serial=1).supplier for each in seeds)


def put_on_file(parties: Iterable[Party], *, strangers: bool = True) -> None:
    """All but the strangers, each with its account verified."""
    reviewer, payer = the("reviewer"), the("payer")
    for index, party in enumerate(dict.fromkeys(parties)):
        if strangers and not index % STRANGERS:
            continue
        with suppress(RefusedError):  # Two may have one name.
            values = {"name": party.name, "tax_id": party.tax_id, "po_required": False}
            supplier = suppliers.save(values=values, actor=reviewer)
            if numbers := _account_of(party):
                account = bank_accounts.propose(supplier=supplier, actor=reviewer, **numbers)
                bank_accounts.verify(account_id=account.pk, actor=payer, note="Called them.")


def confirm_an_earlier_invoice(count: int) -> None:
    """Of each of the first `count` suppliers that is on file, so that its next ones can skip review."""
    on_file = set(Supplier.objects.values_list("name", flat=True))
    for paper, reading in map(_earlier, range(min(count, SUPPLIERS))):
        if paper.supplier and paper.supplier.name in on_file:
            with suppress(RefusedError), life.reader_gives(reading):
                invoice = life.process(life.receive(paper.data))
                doubted = [finding.field for finding in invoice.findings.all() if finding.can_be_confirmed]
                life.submit(life.correct(invoice, confirm=doubted, waive="Checked."))


@cache
def _earlier(supplier: int) -> tuple[Paper, Reading]:
    paper = invoice(supplier + EARLIER * SUPPLIERS)
    return paper, read(paper.data, hints=Hints(Buyer(BUYER.name, BUYER.tax_id)))


def _account_of(party: Party) -> dict[str, str]:
    if party.iban:
        return {"iban": party.iban}
    numbers = [re.sub(r"\D", "", line.rpartition(":")[2]) for line in party.account]
    return dict(zip(("routing_number", "account_number"), numbers, strict=True)) if len(numbers) == 2 else {}
