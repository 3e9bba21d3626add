"""The rows that a story left, as moulds for copies with other ids, times, names and amounts.

Every column is copied, known here or not. Text is searched for the story's own values.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from operator import itemgetter
from typing import Any

from django.db import connection, models

from bench.scale.stories import DUE, ISSUED, START, STEP, Story, bill_for, tell
from reviews.approvals.models import ApprovalRound, Decision
from reviews.audit.models import Event
from reviews.checks.models import InvoiceFinding
from reviews.core.canonical import digest
from reviews.core.text import name_key, number_key
from reviews.intake.models import Mail, MailPart
from reviews.invoices.models import Document, Invoice, Stay, StoredReading
from reviews.notifications.models import Notice
from reviews.payments.models import Payment
from tests.support.bills import SELLER

Values = dict[str, Any]
COPIED = (
    *(Document, Mail, Invoice, MailPart, Invoice.editors.through, StoredReading, InvoiceFinding),
    *(ApprovalRound, Decision, Stay, Payment, Event, Notice),
)
_COLUMNS = {"supplier_id", "bank_account_id", "run_id", "line"}  # Taken from the values of the same name.
_IN_TEXT = re.compile(r'"(invoice_id|supplier_id|bank_account_id|run)":\d+')


@dataclass(frozen=True)
class RowMould:
    model: type[models.Model]
    key: str  # The name of its new id among the values.
    original: Values
    changes: dict[str, Callable[[Values], Any]]

    def cast(self, values: Values) -> Values:
        row = self.original.copy()
        for column, change in self.changes.items():
            row[column] = change(values)
        return row


class Mould:
    def __init__(self, story: Story, index: int) -> None:
        self.story, bill = story, bill_for(index)
        before = {model: last_id(model) for model in COPIED}
        self.states = [invoice.state for invoice in tell(story, bill)]
        rows = {model: _rows_after(model, pk) for model, pk in before.items()}
        self._keys = {_key(m, row[m._meta.pk.column]) for m in COPIED for row in rows[m]}
        (invoice,) = rows[Invoice]
        self.invoice_key = _key(Invoice, invoice["id"])
        self.files = {_key(Document, row["id"]): Document(**row).read() for row in rows[Document]}
        self._amounts = {
            int(getattr(bill, name) * 100): f"{name}_minor" for name in ("subtotal", "tax", "total")
        }
        self._markers = {
            SELLER.name: "{name}",
            name_key(SELLER.name): "{name_key}",
            SELLER.iban: "{iban}",
            " ".join(re.findall(".{1,4}", SELLER.iban)): "{spaced_iban}",
            bill.number: "{number}",
            number_key(bill.number): "{number_key}",
            "invoice.pdf": "{number_key}.pdf",
            "EUR": "{currency}",
            str(ISSUED): "{issued}",
            str(DUE): "{due}",
            f"{bill.total:,}": "{total:,}",
            **{str(getattr(bill, name)): f"{{{name}}}" for name in ("subtotal", "total", "tax")},
            f"/{invoice['id']}/": "/{invoice_id}/",
            **{row["sha256"]: f"{{{_key(Document, row['id'])}_digest}}" for row in rows[Document]},
            **{row["digest"]: f"{{{_key(ApprovalRound, row['id'])}_digest}}" for row in rows[ApprovalRound]},
            **{digest(row["result_json"]): "{reading_digest}" for row in rows[StoredReading]},
        }
        moulds = [self._row(model, row) for model in COPIED for row in rows[model]]
        self.rows = [mould for mould in moulds if mould.model not in (Event, Notice)]
        notices = [mould for mould in moulds if mould.model is Notice]
        self.events = [
            (
                _step(e.original["at"]),
                e,
                [n for n in notices if n.original["event_id"] == e.original["number"]],
            )
            for e in moulds
            if e.model is Event
        ]

    def _row(self, model: type[models.Model], row: Values) -> RowMould:
        key = _key(model, row[model._meta.pk.column])
        found = {f.column: self._change(f, row[f.column], key) for f in model._meta.concrete_fields}
        if model is Stay:
            end = _step(row["ended_at"])
            start = end - round(row["milliseconds"] / 1000 / STEP.total_seconds())
            found["milliseconds"] = lambda values: int(
                1000 * (values["seconds"][end] - values["seconds"][start])
            )
        elif model is StoredReading:
            found["text"] = itemgetter("text")
        elif model is Event:
            text = self._pattern(row["text"]).replace(f'"number":{row["number"]},', f'"number":{{{key}}},')
            found["text"] = re.sub(r'"at":"[^"]+"', '"at":"{at}"', text).format_map
        return RowMould(model, key, row, {column: change for column, change in found.items() if change})

    def _change(self, field: models.Field, value: Any, own_key: str) -> Callable[[Values], Any] | None:
        if value is None:
            return None
        if field.is_relation and (key := _key(field.related_model, value)) in self._keys:
            return itemgetter(key)
        if field.primary_key:
            return itemgetter(own_key)
        if field.column in _COLUMNS:
            return itemgetter(field.column)
        if field.column.endswith("_minor") and value in self._amounts:
            return itemgetter(self._amounts[value])
        if isinstance(value, datetime):
            step = min(_step(value), len(self.states) - 1)
            return lambda values: values["times"][step]
        pattern = self._pattern(str(value))
        return pattern.format_map if pattern != _escaped(str(value)) else None

    def _pattern(self, text: str) -> str:
        markers = "|".join(map(re.escape, self._markers))
        text = re.sub(markers, lambda match: self._markers[match[0]], _escaped(text))
        return _IN_TEXT.sub(lambda match: f'"{match[1]}":{{{match[1].removesuffix("_id")}_id}}', text)


def last_id(model: type[models.Model]) -> int:
    return model.objects.aggregate(last=models.Max("pk"))["last"] or 0


def _escaped(text: str) -> str:
    return text.replace("{", "{{").replace("}", "}}")


def _key(model: Any, pk: object) -> str:
    return f"{model._meta.model_name}_{pk}"


def _step(moment: datetime) -> int:
    return (moment.replace(tzinfo=UTC) - START) // STEP


def _rows_after(model: type[models.Model], pk: int) -> list[Values]:
    columns, key = [field.column for field in model._meta.concrete_fields], model._meta.pk.column
    listed = ", ".join(map(connection.ops.quote_name, columns))
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT {listed} FROM {model._meta.db_table} WHERE {key} > %s ORDER BY {key}", [pk])
        return [dict(zip(columns, row, strict=True)) for row in cursor.fetchall()]
