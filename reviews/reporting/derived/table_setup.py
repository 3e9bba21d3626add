"""Drop the derived tables before a migration, and build them after it.

A trigger's name ends in a digest of its table's definition. A table is therefore rebuilt when one of its
triggers is missing, as after SQLite has copied a table, and when a new version changes the definition.
"""

from collections.abc import Iterator, Sequence

from django.db import connections, transaction
from django.db.backends.base.base import BaseDatabaseWrapper

from reviews.core.canonical import digest
from reviews.reporting.derived import daily_counts, search
from reviews.reporting.derived.table import DerivedTable, Trigger

TABLES: tuple[DerivedTable, ...] = (daily_counts.INVOICES, daily_counts.STAYS, search.INDEX)
_LIST_TRIGGERS = {
    "sqlite": "SELECT name FROM sqlite_master WHERE type = 'trigger'",
    "postgresql": "SELECT tgname FROM pg_trigger WHERE tgenabled <> 'D' AND pg_table_is_visible(tgrelid)",
}
_LIST_FUNCTIONS = "SELECT proname FROM pg_proc WHERE pg_function_is_visible(oid) AND starts_with(proname, %s)"


def install(connection: BaseDatabaseWrapper) -> None:
    """Build each table that is absent, outdated or no longer maintained."""
    for table in TABLES:
        build, triggers = list(table.build(connection)), list(table.triggers(connection))
        version = digest(repr((build, triggers)))[:8]
        named = {f"{table.name}_{index}_{version}": trigger for index, trigger in enumerate(triggers)}
        if named.keys() == _installed_triggers(connection, table):
            continue
        with transaction.atomic(connection.alias), connection.cursor() as cursor:
            _drop_table(connection, table)
            # Triggers first: on PostgreSQL that keeps writers waiting until the table is filled.
            for name, trigger in named.items():
                for statement in _trigger_sql(connection, name, trigger):
                    cursor.execute(statement)
            for statement in build:
                cursor.execute(statement)


def remove(connection: BaseDatabaseWrapper) -> None:
    """Drop every derived table. Bulk loads are faster between this and `install`."""
    with transaction.atomic(connection.alias):
        for table in TABLES:
            _drop_table(connection, table)


def remove_before_migrate(*, using: str, plan: Sequence[object] = (), **kwargs: object) -> None:
    """Neither database lets a migration freely alter a column that a trigger refers to."""
    if plan:
        remove(connections[using])


def install_after_migrate(*, using: str, **kwargs: object) -> None:
    connection = connections[using]
    if "reviews_invoice" in connection.introspection.table_names():
        install(connection)


def _installed_triggers(connection: BaseDatabaseWrapper, table: DerivedTable) -> set[str]:
    with connection.cursor() as cursor:
        cursor.execute(_LIST_TRIGGERS[connection.vendor])
        return {name for (name,) in cursor.fetchall() if name.startswith(table.name)}


def _drop_table(connection: BaseDatabaseWrapper, table: DerivedTable) -> None:
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            cursor.execute(_LIST_FUNCTIONS, [table.name])
            drops = [f"DROP FUNCTION {name} CASCADE" for (name,) in cursor.fetchall()]
        else:
            drops = [f"DROP TRIGGER {name}" for name in _installed_triggers(connection, table)]
        for statement in (*drops, f"DROP TABLE IF EXISTS {table.name}"):
            cursor.execute(statement)


def _trigger_sql(connection: BaseDatabaseWrapper, name: str, trigger: Trigger) -> Iterator[str]:
    differs = "IS DISTINCT FROM" if connection.vendor == "postgresql" else "IS NOT"
    changed = " OR ".join(f"OLD.{column} {differs} NEW.{column}" for column in trigger.if_changed)
    each = "STATEMENT" if trigger.operation == "TRUNCATE" else "ROW"
    head = f"CREATE TRIGGER {name} AFTER {trigger.operation} ON {trigger.table} FOR EACH {each}"
    head += f" WHEN ({changed})" if changed else ""
    body = "".join(f"{statement}; " for statement in trigger.statements)
    if connection.vendor == "postgresql":
        body = f"BEGIN {body}RETURN NULL; END"
        yield f"CREATE FUNCTION {name}() RETURNS trigger LANGUAGE plpgsql AS $$ {body} $$"
        yield f"{head} EXECUTE FUNCTION {name}()"
    else:
        yield f"{head} BEGIN {body}END"
