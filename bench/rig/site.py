"""A new installation of either size, which this process can also query and upload to."""

import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx
from django.conf import settings
from django.test import override_settings

from bench.rig.papers import Paper
from reviews.accounts.models import Role
from reviews.invoices.models import WORKING, Invoice
from reviews.invoices.services.enqueue import without_waking_workers
from reviews.notifications.services import email_outbox
from tests.support.databases import Cluster, default_database, running_postgresql
from tests.support.installation import Installation
from tests.support.machine import LOOPBACK, Server, free_port, is_listening
from tests.support.people import PASSWORD, the
from tests.support.servers import Postbox, Redis, make_certificate, running_postbox, running_redis

SIZES = {"small": "SQLite and the folder broker", "large": "PostgreSQL and Redis"}


@dataclass(frozen=True)
class Site:
    installation: Installation
    postbox: Postbox
    postgresql: Cluster | None
    redis: Redis | None
    _stack: ExitStack

    def start(self, *arguments: object, **options: object) -> Server:
        """An `invoiceflow` command, until the site closes."""
        return self._stack.enter_context(self.installation.running(*arguments, **options))

    def start_web(self, command: str) -> tuple[Server, str]:
        """`web` or `serve`, and its address."""
        port = free_port()
        server = self.start(command, "--port", port, ready=lambda: is_listening(port))
        return server, f"http://{LOOPBACK}:{port}"

    def sign_in(self, url: str) -> httpx.Client:
        """As the reviewer."""
        client = self._stack.enter_context(httpx.Client(trust_env=False, timeout=60))
        client.get(f"{url}/login/")
        account = {"username": "reviewer", "password": PASSWORD}
        reply = client.post(f"{url}/login/", data=account | _form_token(client))
        assert reply.is_redirect, reply
        return client


@contextmanager
def new_site(size: str, **environment: str) -> Iterator[Site]:
    """It has a person for each role and a mail server, and none of InvoiceFlow's processes yet."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="invoiceflow-site-")))
        postgresql = redis = None
        if size == "large":
            postgresql = stack.enter_context(running_postgresql(fsync=True))
            redis = stack.enter_context(running_redis(folder))
            environment |= {"DATABASE_URL": postgresql.create_database(), "REDIS_URL": redis.url}
        installation = Installation(folder, **environment)
        installation.run("invoices")  # Any command sets the data folder up.
        sqlite = f"sqlite:///{installation.home}/db.sqlite3"
        options = {} if postgresql else {"OPTIONS": settings.DATABASES["default"]["OPTIONS"]}
        stack.enter_context(default_database(environment.get("DATABASE_URL", sqlite), **options))
        stack.enter_context(override_settings(MEDIA_ROOT=installation.home / "files"))
        stack.enter_context(without_waking_workers())
        postbox = stack.enter_context(running_postbox(make_certificate(folder / "smtp.pem")))
        for role in Role:
            the(role)
        email_outbox.save_server(values=postbox.values(enabled=True), actor=the("admin"))
        yield Site(installation, postbox, postgresql, redis, stack)


def upload(client: httpx.Client, url: str, paper: Paper) -> bool:
    """Whether the server said that it has the invoice."""
    try:
        files = {"files": (paper.name, paper.data)}
        reply = client.post(f"{url}/upload/", data=_form_token(client), files=files)
    except httpx.TransportError:
        return False
    return reply.headers.get("Location", "").startswith("/invoices/")


def screened() -> int:
    """How many invoices need no more of a worker."""
    return Invoice.objects.exclude(state__in=WORKING).count()


def _form_token(client: httpx.Client) -> dict[str, str]:
    return {"csrfmiddlewaretoken": client.cookies["csrftoken"]}
