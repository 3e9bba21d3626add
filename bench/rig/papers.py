"""Seeded invoices in many layouts, from suppliers most of whom are on file."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from extraction.samples import draw, random_style, scan
from extraction.samples.generator import invent_bill
from reviews.services import bank_accounts, suppliers
from reviews.workflow.errors import RefusedError
from tests.support.bills import BUYER
from tests.support.people import the

SUPPLIERS = 100
STRANGERS = 5  # Every fifth supplier is not on file, so its invoices go to review.


@dataclass(frozen=True)
class Paper:
    name: str
    data: bytes = field(repr=False)

    def save_in(self, folder: Path) -> Path:
        """It appears whole, as a watched folder needs."""
        draft = folder / f".{self.name}"
        draft.write_bytes(self.data)
        return draft.rename(folder / self.name)


def invoice(index: int, *, seed: int = 0, scanned: bool = False) -> Paper:
    serial, supplier = divmod(index, SUPPLIERS)
    supplier += seed * SUPPLIERS
    sample = draw(replace(invent_bill(supplier, serial=serial + 1), buyer=BUYER), random_style(supplier))
    return Paper(f"invoice-{index}.pdf", (scan(sample, index) if scanned else sample).data)


def put_suppliers_on_file(count: int, *, seed: int = 0) -> None:
    """Those of the first `count` invoices."""
    reviewer, payer = the("reviewer"), the("payer")
    for index in (index for index in range(min(count, SUPPLIERS)) if index % STRANGERS):
        party = invent_bill(seed * SUPPLIERS + index, serial=1).supplier
        with suppress(RefusedError):  # Two seeds may invent one name.
            values = {"name": party.name, "tax_id": party.tax_id, "po_required": False}
            supplier = suppliers.save(values=values, actor=reviewer)
            if party.iban:
                account = bank_accounts.propose(supplier=supplier, iban=party.iban, actor=reviewer)
                bank_accounts.verify(account_id=account.pk, actor=payer, note="Called them.")
