"""Database triggers that keep the audit trail append-only.

They are installed after every migration, not by one, because SQLite drops a table's triggers whenever
Django rebuilds it to alter a column.
"""

from django.db import connections
from django.db.backends.base.base import BaseDatabaseWrapper

TABLE = "reviews_event"
_REFUSAL = "The audit trail is append-only."
_OPERATIONS = {"sqlite": ("update", "delete", "insert"), "postgresql": ("update", "delete", "truncate")}
_FUNCTION = f"""
    CREATE OR REPLACE FUNCTION {TABLE}_refuse() RETURNS trigger LANGUAGE plpgsql AS $$
    BEGIN RAISE EXCEPTION '{_REFUSAL}' USING ERRCODE = 'integrity_constraint_violation'; END $$
"""
_CREATE = {
    "sqlite": f"CREATE TRIGGER {{name}} BEFORE {{operation}} ON {TABLE} {{condition}} "
    f"BEGIN SELECT RAISE(ABORT, '{_REFUSAL}'); END",
    "postgresql": f"CREATE OR REPLACE TRIGGER {{name}} BEFORE {{operation}} ON {TABLE} "
    f"FOR EACH STATEMENT EXECUTE FUNCTION {TABLE}_refuse()",
}
# SQLite's REPLACE removes the old row without firing the trigger on deletion.
_CONDITIONS = {"insert": f"WHEN EXISTS (SELECT 1 FROM {TABLE} WHERE number = NEW.number)"}
_LIST = {
    "sqlite": "SELECT name FROM sqlite_master WHERE type = 'trigger' AND tbl_name = %s",
    "postgresql": "SELECT tgname FROM pg_trigger WHERE tgenabled <> 'D' AND tgrelid = %s::regclass",
}


def missing_triggers(connection: BaseDatabaseWrapper) -> dict[str, str]:
    """The operation that each absent or disabled trigger would refuse, by the trigger's name."""
    with connection.cursor() as cursor:
        cursor.execute(_LIST[connection.vendor], [TABLE])
        present = {name for (name,) in cursor.fetchall()}
    wanted = {f"{TABLE}_no_{operation}": operation for operation in _OPERATIONS[connection.vendor]}
    return {name: operation for name, operation in wanted.items() if name not in present}


def install_after_migrate(*, using: str, **kwargs: object) -> None:
    connection = connections[using]
    if TABLE not in connection.introspection.table_names():
        return
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            cursor.execute(_FUNCTION)
        for name, operation in missing_triggers(connection).items():
            condition = _CONDITIONS.get(operation, "")
            cursor.execute(
                _CREATE[connection.vendor].format(name=name, operation=operation, condition=condition)
            )
