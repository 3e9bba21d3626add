"""The interface of a derived table: its model, and the SQL that builds and maintains it."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Protocol

from django.apps.registry import Apps
from django.db import models
from django.db.backends.base.base import BaseDatabaseWrapper


class DerivedModel(models.Model):
    """Outside the app's registry, so that migrations and backups ignore it."""

    class Meta:
        abstract = True
        apps = Apps()
        app_label = "derived"


@dataclass(frozen=True, slots=True)
class Trigger:
    """Statements to run after an operation on each row of a table. They may refer to OLD and NEW."""

    table: str
    operation: str
    statements: tuple[str, ...]
    if_changed: Collection[str] = ()  # For an update, the columns whose change fires the trigger.


class DerivedTable(Protocol):
    @property
    def name(self) -> str: ...

    def build(self, connection: BaseDatabaseWrapper) -> Iterator[str]:
        """The statements that create the table and fill it."""

    def triggers(self, connection: BaseDatabaseWrapper) -> Iterator[Trigger]: ...
