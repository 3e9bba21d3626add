"""Exporting to the ledger through the real service, and reading the file."""

import csv
import io
import uuid

from reviews.ledger.formats.base import ExportOptions
from reviews.ledger.services import ledger
from tests.support.people import the


def book(*invoices, key=None, actor=None, **options):
    """Returns the export."""
    return ledger.create_export(
        round_ids=[invoice.round_id for invoice in invoices],
        options=ExportOptions(**options),
        request_key=key or uuid.uuid4().hex,
        actor=actor or the("payer"),
    )


def csv_rows(content):
    return list(csv.DictReader(io.StringIO(bytes(content).decode("utf-8-sig"), newline="")))
