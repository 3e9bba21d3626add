"""Backing up and restoring in the test's own process."""

import io
import os
from contextlib import contextmanager
from unittest import mock

from django.contrib.contenttypes.models import ContentType
from django.core.management import call_command
from django.test import override_settings

from invoiceflow import home
from tests.support.databases import default_database


def command(*arguments):
    """Gives what it printed."""
    output = io.StringIO()
    call_command(*map(str, arguments), stdout=output)
    return output.getvalue()


@contextmanager
def elsewhere(folder, database_url=None):
    """Django works on a new installation, with its own secret key and no tables."""
    with mock.patch.dict(os.environ, INVOICEFLOW_HOME=str(folder)):
        home.prepare()
        with (
            override_settings(MEDIA_ROOT=folder / "files", SECRET_KEY=home.secret_key()),
            default_database(database_url or f"sqlite:///{folder}/db.sqlite3"),
        ):
            try:
                yield
            finally:
                ContentType.objects.clear_cache()
