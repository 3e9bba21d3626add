"""`invoiceflow web`: run only the web server."""

import os
from typing import Any

from django.conf import settings
from django.core.management.base import CommandError, CommandParser
from django.core.servers.basehttp import get_internal_wsgi_application
from django.urls import reverse

from reviews.accounts.services import users
from reviews.api.server import create_server
from reviews.core.mail_server import is_loopback
from reviews.intake.mail.limits import MAX_MAIL_BYTES
from reviews.management import base


class Command(base.Command):
    help = "Run the web server alone."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--host", default="127.0.0.1", help="the address to listen on (%(default)s)")
        parser.add_argument("--port", type=int, default=8000, help="the port to listen on (%(default)s)")

    def handle(self, *args: Any, **options: Any) -> None:
        self.listen(options["host"], options["port"]).run()

    def listen(self, host: str, port: int) -> Any:
        if not 0 < port < 65536:
            raise CommandError("The port must be between 1 and 65535.")
        try:
            server = create_server(
                get_internal_wsgi_application(),
                host=host,
                port=port,
                threads=8,
                ident="",
                max_request_body_size=MAX_MAIL_BYTES,
                # Waitress can trust one address but no network, so `middleware.trust_proxy` decides.
                clear_untrusted_proxy_headers=False,
            )
        except (OSError, ValueError) as error:
            cause = getattr(error, "strerror", None) or "no such address"
            raise CommandError(
                f"Cannot listen on {host}:{port} ({cause}). Try another --port or --host."
            ) from None
        if not os.environ.get("INVOICEFLOW_URL"):
            _use_as_site_url(host, port)
        self._announce(is_public=not is_loopback(host))
        return server

    def _announce(self, *, is_public: bool) -> None:
        self.stdout.write(f"InvoiceFlow is running at {settings.SITE_URL}/ (Ctrl-C stops it)")
        self.stdout.write(f"Its data is in {settings.HOME}")
        if is_public and not os.environ.get("INVOICEFLOW_URL"):
            self.stdout.write("Set INVOICEFLOW_URL to the address that people on other machines will use.")
        if token := users.setup_token():
            link = settings.SITE_URL + reverse("setup", args=[token])
            self.stdout.write(f"\nCreate the first admin with this one-time link:\n  {link}\n")
        self.stdout.flush()


def _use_as_site_url(host: str, port: int) -> None:
    """Without INVOICEFLOW_URL, links point to the address that the server listens on."""
    name = "127.0.0.1" if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
    settings.SITE_URL = f"http://{name}:{port}"
    settings.ALLOWED_HOSTS.append(name)
