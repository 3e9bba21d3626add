"""Telling an outage of the database, which is no invoice's fault, from an error in one query."""

import time
from collections.abc import Callable

from django.db import Error, InterfaceError, OperationalError, close_old_connections, connection

PATIENCE_SECONDS = 120
_POSTGRESQL_STATES = ("08", "53100", "53300", "57P")  # Cut off, disk full, too many clients, shutting down.
_SQLITE_ERRORS = ("SQLITE_BUSY", "SQLITE_FULL", "SQLITE_IOERR")


def is_database_outage(error: Exception) -> bool:
    if not isinstance(error, OperationalError):
        return isinstance(error, InterfaceError)
    state = getattr(error.__cause__, "sqlstate", "")  # None when no answer came from PostgreSQL at all.
    name: str = getattr(error.__cause__, "sqlite_errorname", "")
    return state is None or state.startswith(_POSTGRESQL_STATES) or name.startswith(_SQLITE_ERRORS)


def retry_during_outage(write: Callable[[], object]) -> None:
    """Make a write that is safe to repeat, waiting for the database if it is away."""
    give_up_at = time.monotonic() + PATIENCE_SECONDS
    while True:
        if not connection.in_atomic_block:
            close_old_connections()
        try:
            write()
        except Error as error:
            if not is_database_outage(error) or time.monotonic() > give_up_at:
                raise
            time.sleep(1)
        else:
            return
