"""What the API's tests share."""

import pytest
from django.core.signals import request_finished, request_started
from django.db import close_old_connections

from tests.api import office


@pytest.fixture
def calls(db, settings):
    settings.API_REQUESTS_PER_MINUTE = 10**8
    return office.fill()


@pytest.fixture
def kept_connection():
    """For requests that do not come through Django's test client, which does the same."""
    for signal in (request_started, request_finished):
        signal.disconnect(close_old_connections)
    yield
    for signal in (request_started, request_finished):
        signal.connect(close_old_connections)
