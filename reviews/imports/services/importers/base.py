"""What the importers have in common."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Mapping
from enum import StrEnum
from functools import cached_property
from typing import Any, ClassVar

from django.db.models import Model

from reviews.accounts.models import Role, User
from reviews.core import audit, money
from reviews.core.errors import RefusedError
from reviews.imports.formats.columns import Column
from reviews.imports.models import TableImport
from reviews.imports.services.importers.directory import Directory
from reviews.suppliers.services import suppliers

Values = Mapping[str, Any]


class Outcome(StrEnum):
    ADDED = "added"
    CHANGED = "changed"
    UNCHANGED = "unchanged"

    @classmethod
    def of(cls, *, is_new: bool, has_changed: bool) -> "Outcome":
        return cls.ADDED if is_new else cls.CHANGED if has_changed else cls.UNCHANGED


class Importer(ABC):
    """One pass over one file. If any row is refused, the pass is rolled back.

    Everyone else waits for `take` and `finish`, so they look up in memory and append events in bulk.
    """

    label: ClassVar[str]
    columns: ClassVar[tuple[Column, ...]]
    roles: ClassVar[tuple[Role, ...]] = suppliers.KEEPERS
    max_rows: ClassVar[int] = 5000  # Each row is an event, and everyone else waits for the lock meanwhile.

    def __init__(self, batch: TableImport, actor: User | None) -> None:
        self.batch, self.actor = batch, actor
        self.remarks: list[str] = []
        self.entries: list[audit.PendingEvent] = []
        self._said: dict[tuple[Hashable, str], tuple[int, object]] = {}

    def clean(self, values: Values) -> Values:
        """Before the lock: all that a row can be refused for by itself. Gives what `take` will get."""
        return values

    @abstractmethod
    def take(self, row: int, values: Values) -> Outcome:
        """Under the lock: put one row on file, or raise `RefusedError`."""

    def finish(self) -> None:
        """Still under the lock, once every row has been taken."""
        audit.append(self.entries)

    def save(self, instance: Model, values: Values) -> bool:
        """As `audit.save_and_record`, but its event waits for `finish`. True if anything changed."""
        entry = audit.set_values(instance, values, actor=self.actor)
        if entry.changes:
            instance.save()
            self.entries.append(entry)
        return bool(entry.changes)

    def refuse_a_contradiction(self, row: int, subject: Hashable, values: Values) -> None:
        """Two rows about one thing must agree, or the order of the rows would decide."""
        for name, value in values.items():
            earlier, said = self._said.setdefault((subject, name), (row, value))
            if said != value:
                raise RefusedError(
                    f"Row {earlier} is about the same one, with another {name.replace('_', ' ')}."
                )

    @cached_property
    def directory(self) -> Directory:
        return Directory()


def require_currency(code: str) -> None:
    if not money.is_known_currency(code):
        raise RefusedError(f"The currency “{code}” is not a three-letter code, such as EUR or USD.")
