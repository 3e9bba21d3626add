"""The formats that a payment run can be written in."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import starmap

from extraction.values.identifiers import structured_reference
from reviews.core.spreadsheet import csv_lines
from reviews.payments.formats import nacha, sepa
from reviews.payments.formats.transfers import Transfer, TransferBatch

_CSV_HEADER = (
    "transfer_id payee iban routing_number account_number currency amount reference due_date pay_on".split()
)


@dataclass(frozen=True, slots=True)
class BankFormat:
    label: str
    extension: str
    write: Callable[[TransferBatch], bytes]
    objection: Callable[[Transfer], str] = lambda transfer: ""
    fits_reference: Callable[[str], bool] = lambda text: True
    currency: str = ""  # The only one that it carries.


def _write_csv(batch: TransferBatch) -> bytes:
    def row(name: str, transfer: Transfer) -> list[object]:
        to = transfer.account
        payee = [name, to.holder_name, to.iban, to.routing_number, to.account_number]
        return [
            *payee,
            transfer.currency,
            transfer.amount,
            _csv_reference(transfer.reference),
            transfer.due_date,
            batch.pay_on,
        ]

    return b"".join(csv_lines(_CSV_HEADER, starmap(row, batch.numbered())))


def _csv_reference(text: str) -> str:
    """A Belgian one may be framed in asterisks. Plus signs would get an apostrophe, which spoils it."""
    structured = structured_reference(text)
    return structured.text.replace("+", "*") if structured else text


FORMATS = {
    "sepa": BankFormat("SEPA", "xml", sepa.write, sepa.objection, sepa.fits_reference, "EUR"),
    "nacha": BankFormat("NACHA", "ach", nacha.write, nacha.objection, nacha.fits_reference, "USD"),
    "csv": BankFormat("CSV", "csv", _write_csv),
}
