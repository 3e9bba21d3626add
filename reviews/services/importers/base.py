"""What the importers have in common."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Mapping
from enum import StrEnum
from functools import cached_property
from typing import Any, ClassVar

from reviews.formats.columns import Column
from reviews.models import Role, Supplier, TableImport, User
from reviews.rules import money
from reviews.services import matching, suppliers
from reviews.workflow.errors import RefusedError

Values = Mapping[str, Any]


class Outcome(StrEnum):
    ADDED = "added"
    CHANGED = "changed"
    UNCHANGED = "unchanged"

    @classmethod
    def of(cls, *, is_new: bool, has_changed: bool) -> "Outcome":
        return cls.ADDED if is_new else cls.CHANGED if has_changed else cls.UNCHANGED


class Importer(ABC):
    """One pass over one file, under the write lock. If any row is refused, the pass is rolled back."""

    label: ClassVar[str]
    columns: ClassVar[tuple[Column, ...]]
    roles: ClassVar[tuple[Role, ...]] = suppliers.KEEPERS
    max_rows: ClassVar[int] = 5000  # Each row is an event, and everyone else waits for the lock meanwhile.

    def __init__(self, batch: TableImport, actor: User | None) -> None:
        self.batch, self.actor = batch, actor
        self.remarks: list[str] = []
        self._said: dict[tuple[Hashable, str], tuple[int, object]] = {}

    @abstractmethod
    def take(self, row: int, values: Values) -> Outcome:
        """Put one row on file, or raise `RefusedError`."""

    @abstractmethod
    def finish(self) -> None:
        """Called once every row has been taken."""

    def refuse_a_contradiction(self, row: int, subject: Hashable, values: Values) -> None:
        """Two rows about one thing must agree, or the order of the rows would decide."""
        for name, value in values.items():
            earlier, said = self._said.setdefault((subject, name), (row, value))
            if said != value:
                raise RefusedError(
                    f"Row {earlier} is about the same one, with another {name.replace('_', ' ')}."
                )

    def supplier_called(self, name: str) -> Supplier | None:
        """By its name, another name of it, or its tax id."""
        if len(found := self._directory.called(name)) > 1:
            raise RefusedError(f"Several suppliers are called {name}. Give its tax id in place of its name.")
        return found[0] if found else None

    @cached_property
    def _directory(self) -> matching.Directory:
        return matching.Directory()


def known_currency(code: str) -> str:
    if not money.is_known_currency(code):
        raise RefusedError(f"The currency “{code}” is not a three-letter code, such as EUR or USD.")
    return code
