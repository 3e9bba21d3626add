"""What every derived table has: a model to read it by, and the SQL that makes, fills and maintains it."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Protocol

from django.apps.registry import Apps
from django.db import models
from django.db.backends.base.base import BaseDatabaseWrapper


class DerivedModel(models.Model):
    """Outside the app's registry, so that migrations and backups pass it by."""

    class Meta:
        abstract = True
        apps = Apps()
        app_label = "derived"


@dataclass(frozen=True, slots=True)
class Trigger:
    """Statements to run after an operation on each row of a table. They may name OLD and NEW."""

    table: str
    operation: str
    statements: tuple[str, ...]
    if_changed: Collection[str] = ()  # For an update, the columns that matter.


class DerivedTable(Protocol):
    @property
    def name(self) -> str: ...

    def build(self, connection: BaseDatabaseWrapper) -> Iterator[str]:
        """The statements that create it and fill it from the rows."""

    def triggers(self, connection: BaseDatabaseWrapper) -> Iterator[Trigger]: ...
