"""Filling an empty installation with two years of invoices, by bulk inserts, under a valid audit chain."""

import hashlib
import heapq
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy
from datetime import UTC, datetime, timedelta
from itertools import accumulate, count
from pathlib import Path
from typing import Any

import time_machine
from django.conf import settings
from django.core.management.color import no_style
from django.db import connection, models, transaction

from bench.scale import stories
from bench.scale.moulds import COPIED, Mould, RowMould, Values, last_id
from bench.scale.trade import Trade
from reviews.accounts.models import Role
from reviews.approvals.models import ApprovalRound
from reviews.audit.models import AuditHead
from reviews.core import chain
from reviews.core.canonical import digest
from reviews.core.text import name_key
from reviews.invoices.models import Document, State, StoredReading
from reviews.invoices.services.enqueue import without_waking_workers
from reviews.payments.models import PaymentRun
from reviews.reporting.derived import table_setup
from reviews.suppliers.models import BankAccount, Supplier
from tests.support.invoices import the_supplier
from tests.support.people import the

SPAN = timedelta(days=730)
RECENT = 0.05  # Half of this share of the newest invoices are still open.
LARGEST_RUN = 500
_HOUR = 3600
_MEDIAN_SECONDS = {
    State.RECEIVED: 0.8,
    State.EXTRACTED: 0.1,
    State.NEEDS_REVIEW: 3 * _HOUR,
    State.AWAITING_APPROVAL: 20 * _HOUR,
    State.PAYMENT_READY: 60 * _HOUR,
    State.EXPORTED: 30 * _HOUR,
    State.FAILED: 10 * _HOUR,
}


def fill(size: int) -> None:
    with without_waking_workers():
        with time_machine.travel(stories.START):
            for role in Role:
                the(role)
            the_supplier()
        moulds = [Mould(story, n) for n, story in enumerate((*stories.FINISHED, *stories.OPEN))]
    table_setup.remove(connection)
    with _loading():
        Filler(size - len(moulds), moulds).run()
    table_setup.install(connection)
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("VACUUM ANALYZE")  # As autovacuum would have done by now.


class Filler:
    def __init__(self, size: int, moulds: list[Mould]) -> None:
        self.size, self.trade, self.head = size, Trade(size), AuditHead.load()
        self.finished, self.open = moulds[: len(stories.FINISHED)], moulds[len(stories.FINISHED) :]
        self.now = datetime.now(UTC).replace(tzinfo=None)
        self.ids = {model: count(last_id(model) + 1) for model in COPIED}
        self.rows: dict[type[models.Model], list[tuple[Any, ...]]] = defaultdict(list)
        self.coming: list[tuple[Any, ...]] = []  # Events wait here for their turn in the chain.
        self.run_size = min(max(size // 100, 1), LARGEST_RUN)
        for prefix in range(256):
            Path(settings.MEDIA_ROOT, "originals", f"{prefix:02x}").mkdir(exist_ok=True)

    def run(self) -> None:
        accounts, runs, rng = self._accounts(), self._runs(), self.trade.rng
        for n in range(self.size):
            received = self.now - SPAN * (1 - (n + rng.random()) / self.size)
            moulds = self.open if n > self.size * (1 - RECENT) and n % 2 else self.finished
            (mould,) = rng.choices(moulds, [each.story.weight for each in moulds])
            values = self.trade.invoice(received.date())
            account = accounts[values["firm"]]
            values |= {"supplier_id": account.supplier_id, "bank_account_id": account.pk}
            values |= {"run_id": runs[n // self.run_size].pk, "line": n % self.run_size + 1}
            self._copy(mould, values, received)
            self._record(until=received)
            if n % 2000 == 0:
                self._flush()
        self._record(until=self.now)
        self._flush()
        self.head.save()

    def _copy(self, mould: Mould, values: Values, received: datetime) -> None:
        waits = [_MEDIAN_SECONDS[state] * self.trade.rng.lognormvariate(0, 1) for state in mould.states[:-1]]
        haste = min(1, 0.9 * (self.now - received).total_seconds() / sum(waits))
        values["seconds"] = [0, *accumulate(wait * haste for wait in waits)]
        moments = [received + timedelta(seconds=seconds) for seconds in values["seconds"]]
        values["times"] = list(map(str, moments))
        for row in mould.rows:
            values[row.key] = next(self.ids[row.model])
        values["invoice_id"] = values[mould.invoice_key]
        for row in mould.rows:
            self._cast(row, values, mould)
        for step, event, notices in mould.events:
            turn = (moments[step], values["invoice_id"], event.original["number"])
            heapq.heappush(self.coming, (*turn, event, notices, values))

    def _cast(self, mould: RowMould, values: Values, whole: Mould) -> None:
        """The digests that a row needs are those of its own content, or of rows before it."""
        if mould.model is Document:
            data = whole.files[mould.key] + b"\n%%%d\n" % values[mould.key]
            values[f"{mould.key}_digest"] = sha256 = hashlib.sha256(data).hexdigest()
            Path(settings.MEDIA_ROOT, Document(sha256=sha256).storage_name).write_bytes(data)
        elif mould.model is ApprovalRound:
            values[f"{mould.key}_digest"] = digest(mould.changes["snapshot_text"](values))
        row = mould.cast(values)
        if mould.model is StoredReading:
            values["reading_digest"] = digest(row["result_json"])
        self.rows[mould.model].append(tuple(row.values()))

    def _record(self, *, until: datetime) -> None:
        while self.coming and self.coming[0][0] <= until:
            at, _, _, event, notices, values = heapq.heappop(self.coming)
            values[event.key] = self.head.number = self.head.number + 1
            values["at"] = at.isoformat(timespec="microseconds") + "+00:00"
            row = event.cast(values)
            row["hash"] = self.head.hash = chain.next_hash(self.head.hash, digest(row["text"]))
            self.rows[event.model].append(tuple(row.values()))
            for notice in notices:
                values[notice.key] = next(self.ids[notice.model])
                self.rows[notice.model].append(tuple(notice.cast(values).values()))

    def _flush(self) -> None:
        with connection.cursor() as cursor:
            for model, rows in self.rows.items():
                columns = [connection.ops.quote_name(field.column) for field in model._meta.concrete_fields]
                target = f"{model._meta.db_table} ({', '.join(columns)})"
                if connection.vendor == "sqlite":
                    marks = ", ".join("?" * len(columns))
                    connection.connection.executemany(f"INSERT INTO {target} VALUES ({marks})", rows)
                else:
                    with cursor.copy(f"COPY {target} FROM STDIN") as stream:
                        for row in rows:
                            stream.write_row(row)
        self.rows.clear()

    def _accounts(self) -> list[BankAccount]:
        supplier, account, firms = Supplier.objects.get(), BankAccount.objects.get(), self.trade.firms
        suppliers = Supplier.objects.bulk_create(
            _like(supplier, name=firm.name, name_key=name_key(firm.name), tax_id="") for firm in firms
        )
        return BankAccount.objects.bulk_create(
            _like(account, supplier_id=each.pk, holder_name=firm.name, iban=firm.iban)
            for each, firm in zip(suppliers, firms, strict=True)
        )

    def _runs(self) -> list[PaymentRun]:
        run = PaymentRun.objects.first()
        return PaymentRun.objects.bulk_create(
            _like(run, request_key=f"copy-{n}") for n in range(self.size // self.run_size + 1)
        )


def _like(original: Any, **changes: object) -> Any:
    other = copy(original)
    for name, value in {"pk": None, **changes}.items():
        setattr(other, name, value)
    return other


@contextmanager
def _loading() -> Iterator[None]:
    """One transaction, with foreign keys unchecked, and the indexes made at its end."""
    tables = [model._meta.db_table for model in COPIED]
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            for pragma in (
                "foreign_keys = off",
                "journal_mode = off",
                "synchronous = off",
                "cache_size = -200000",
            ):
                cursor.execute(f"PRAGMA {pragma}")
            cursor.execute(
                "SELECT tbl_name, name, sql FROM sqlite_master WHERE type = 'index' AND sql NOT NULL"
            )
        else:
            cursor.execute("SET session_replication_role = replica; SET maintenance_work_mem = '256MB'")
            cursor.execute(
                "SELECT tablename, indexname, indexdef FROM pg_indexes "
                "WHERE indexname NOT IN (SELECT conname FROM pg_constraint)"
            )
        indexes = {name: sql for table, name, sql in cursor.fetchall() if table in tables}
        with transaction.atomic():
            for name in indexes:
                cursor.execute(f'DROP INDEX "{name}"')
            yield
            for sql in (*indexes.values(), *connection.ops.sequence_reset_sql(no_style(), list(COPIED))):
                cursor.execute(sql)
