"""The base class of the importers."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Mapping
from enum import StrEnum
from functools import cached_property
from typing import Any, ClassVar

from django.db.models import Model

from reviews.accounts.models import Role, User
from reviews.core import audit, money
from reviews.core.errors import RefusedError
from reviews.imports.formats.cells import format_value
from reviews.imports.formats.columns import VOCABULARY, Column
from reviews.imports.models import TableImport
from reviews.imports.services.importers.supplier_index import SupplierIndex
from reviews.suppliers.services import suppliers

Values = Mapping[str, Any]

_PLURALS = {"amount": "amounts", "currency": "currencies", "name": "names", "supplier": "suppliers"}


class ConflictingRowsError(RefusedError):
    """The message names both rows."""


class RowResult(StrEnum):
    ADDED = "added"
    CHANGED = "changed"
    UNCHANGED = "unchanged"

    @classmethod
    def classify(cls, *, is_new: bool, has_changed: bool) -> "RowResult":
        return cls.ADDED if is_new else cls.CHANGED if has_changed else cls.UNCHANGED


class Importer(ABC):
    """One pass over one file. If any row is refused, the pass is rolled back.

    `import_row` and `finish` hold the write lock, so they look records up in memory and add events in bulk.
    """

    label: ClassVar[str]
    columns: ClassVar[tuple[Column, ...]]
    roles: ClassVar[tuple[Role, ...]] = suppliers.EDITOR_ROLES
    max_rows: ClassVar[int] = 5000  # Each row adds an audit event while the write lock is held.

    def __init__(self, batch: TableImport, actor: User | None) -> None:
        self.batch, self.actor = batch, actor
        self.remarks: list[str] = []
        self.events: list[audit.PendingEvent] = []
        self._first_values: dict[tuple[Hashable, str], tuple[int, object]] = {}

    def clean(self, values: Values) -> Values:
        """Before the lock: validate one row by itself, and return the values for `import_row`."""
        return values

    @abstractmethod
    def import_row(self, row: int, values: Values) -> RowResult:
        """Under the lock: save one row, or raise `RefusedError`."""

    def finish(self) -> None:
        """Still under the lock, after the last row."""
        audit.append(self.events)

    def save(self, instance: Model, values: Values) -> bool:
        """Like `audit.save_and_record`, but `finish` adds the event. True if anything changed."""
        entry = audit.set_values(instance, values, actor=self.actor)
        if entry.changes:
            instance.save()
            self.events.append(entry)
        return bool(entry.changes)

    def require_rows_agree(self, row: int, values: Values, *, key: Hashable, subject: str) -> None:
        """Two rows for the same record must agree, or their order would decide what is saved."""
        for name, value in values.items():
            first_row, first = self._first_values.setdefault((key, name), (row, value))
            if first != value:
                what = _PLURALS.get(name) or f"values for “{VOCABULARY['headings'][name][0]}”"
                raise ConflictingRowsError(
                    f"Rows {first_row} and {row} both list {subject}, "
                    f"with different {what}: {format_value(first)} and {format_value(value)}."
                )

    @cached_property
    def supplier_index(self) -> SupplierIndex:
        return SupplierIndex()


def require_currency(code: str) -> None:
    if not money.is_known_currency(code):
        raise RefusedError(f"The currency “{code}” is not a three-letter code, such as EUR or USD.")
