"""The formats that a payment run can be written in."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import starmap

from reviews.formats import nacha, sepa
from reviews.formats.spreadsheet import csv_lines
from reviews.formats.transfers import Batch, Transfer

_CSV_HEADER = (
    "transfer_id payee iban routing_number account_number currency amount reference due_date pay_on".split()
)


@dataclass(frozen=True, slots=True)
class BankFormat:
    label: str
    extension: str
    write: Callable[[Batch], bytes]
    objection: Callable[[Transfer], str] = lambda transfer: ""
    currency: str = ""  # The only one that it carries.


def _write_csv(batch: Batch) -> bytes:
    def row(name: str, transfer: Transfer) -> list[object]:
        to = transfer.account
        payee = [name, to.holder_name, to.iban, to.routing_number, to.account_number]
        return [
            *payee,
            transfer.currency,
            transfer.amount,
            transfer.reference,
            transfer.due_date,
            batch.pay_on,
        ]

    return b"".join(csv_lines(_CSV_HEADER, starmap(row, batch.numbered())))


FORMATS = {
    "sepa": BankFormat("SEPA", "xml", sepa.write, sepa.objection, "EUR"),
    "nacha": BankFormat("NACHA", "ach", nacha.write, nacha.objection, "USD"),
    "csv": BankFormat("CSV", "csv", _write_csv),
}
