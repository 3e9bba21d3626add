"""A plain CSV list of transfers, for any currency and any kind of account."""

from dataclasses import dataclass

from extraction.values.identifiers import structured_reference
from reviews.core.spreadsheet import csv_lines
from reviews.payments.formats.base import BankFormat
from reviews.payments.formats.transfers import TransferBatch

_HEADER = (
    "transfer_id payee iban routing_number account_number currency amount reference due_date pay_on".split()
)


@dataclass(frozen=True)
class PlainCsv(BankFormat):
    name = "csv"
    label = "CSV"
    extension = "csv"

    def write(self, batch: TransferBatch) -> bytes:
        rows = (
            [
                transfer_id,
                transfer.account.holder_name,
                transfer.account.iban,
                transfer.account.routing_number,
                transfer.account.account_number,
                transfer.currency,
                transfer.amount,
                _reference(transfer.reference),
                transfer.due_date,
                batch.pay_on,
            ]
            for transfer_id, transfer in batch.numbered()
        )
        return b"".join(csv_lines(_HEADER, rows))


def _reference(text: str) -> str:
    """Frame a Belgian reference in asterisks, since a leading plus sign would be escaped as a formula."""
    structured = structured_reference(text)
    return structured.text.replace("+", "*") if structured else text
