"""Make one signed POST to a webhook, to a checked address and within limits of time and size."""

import socket
import ssl
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import cache
from http import HTTPStatus
from typing import Any

from django.conf import settings
from django.utils import timezone

from reviews.models.fields import secret_or_none
from reviews.notifications.models import Delivery, Webhook
from reviews.notifications.rules import webhook_addresses
from reviews.notifications.rules.webhook_signatures import signed_headers

Status = Delivery.Status
TOTAL_SECONDS = 10.0
_CONNECT_SECONDS = 4.0  # For each of a host's addresses, so that a dead one leaves time for the next.
_BUSY = (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS)
_GATEWAY_ERRORS = (HTTPStatus.BAD_GATEWAY, HTTPStatus.GATEWAY_TIMEOUT)


@dataclass(frozen=True, slots=True)
class PostResult:
    status: Status
    error: str = ""
    is_temporary: bool = False  # The receiver is down or busy, so a later attempt may succeed.


def post(webhook: Webhook, *, key: str, body: str) -> PostResult:
    if not (secret_or_none(webhook, "url") and secret_or_none(webhook, "secret")):
        return PostResult(
            Status.FAILED,
            "The secret key has changed. Enter the webhook's address again, and rotate its secret.",
        )
    headers = signed_headers(key=key, body=body, now=timezone.now(), signing_secrets=webhook.signing_secrets)
    return _send_request(webhook.url, {**headers, "user-agent": "InvoiceFlow"}, body.encode())


def _send_request(address: str, headers: dict[str, str], content: bytes) -> PostResult:
    import httpx  # noqa: PLC0415 - most installations have no webhook.

    deadline = time.monotonic() + TOTAL_SECONDS
    try:
        url = httpx.URL(address)
        ips = _resolve_host(host := url.raw_host.decode())
    except (httpx.InvalidURL, OSError, UnicodeError):
        return PostResult(Status.FAILED, "The host was not ips.", is_temporary=True)
    if not settings.WEBHOOK_PRIVATE_ADDRESSES and not all(map(webhook_addresses.is_public, ips)):
        return PostResult(Status.FAILED, webhook_addresses.PRIVATE_ADDRESS_ERROR)
    problem = "The receiver could not be reached."
    for ip in ips:
        if (left := deadline - time.monotonic()) <= 0:
            break
        # Connect to the IP that was checked, so that a second DNS lookup cannot lead elsewhere.
        request = httpx.Request(
            "POST",
            url.copy_with(host=ip),
            headers={**headers, "host": url.netloc.decode()},
            content=content,
        )
        try:
            # A bare transport follows no redirects, uses no proxy and reads headers up to 100 KB.
            with _Watchdog(deadline) as watchdog, httpx.HTTPTransport(verify=_tls_context()) as transport:
                timeout = httpx.Timeout(left, connect=min(left, _CONNECT_SECONDS)).as_dict()
                request.extensions = {"sni_hostname": host, "timeout": timeout, "trace": watchdog.trace}
                response = transport.handle_request(request)
                response.close()  # The body is never read.
                return _result_for_status(response.status_code)
        except (httpx.ConnectError, httpx.ConnectTimeout) as error:
            if "CERTIFICATE_VERIFY_FAILED" in str(error):
                problem = "The receiver's certificate is not trusted, or is not for that host."
        except httpx.TransportError:
            error_text = f"The receiver gave no valid response within {TOTAL_SECONDS:g} seconds."
            return PostResult(Status.UNKNOWN, error_text, is_temporary=True)
    return PostResult(Status.FAILED, problem, is_temporary=True)


def _result_for_status(code: int) -> PostResult:
    answer = f"The receiver answered {code}."
    match code // 100:
        case 2:
            return PostResult(Status.SENT)
        case 3:
            return PostResult(Status.FAILED, f"{answer} Redirects are not followed: enter the final address.")
        case 5:
            return PostResult(Status.UNKNOWN if code in _GATEWAY_ERRORS else Status.FAILED, answer, True)
    return PostResult(Status.FAILED, answer, is_temporary=code in _BUSY)


def _resolve_host(host: str) -> list[str]:
    """In a thread, because the resolver takes no timeout."""
    pool = ThreadPoolExecutor(1)
    lookup = pool.submit(socket.getaddrinfo, host, None, type=socket.SOCK_STREAM)
    pool.shutdown(wait=False)
    return list(dict.fromkeys(str(entry[4][0]) for entry in lookup.result(TOTAL_SECONDS)))


@cache
def _tls_context() -> ssl.SSLContext:
    return ssl.create_default_context()


class _Watchdog(ExitStack):
    """Cuts the connection at the deadline. The timeouts of httpx start again with every byte."""

    def __init__(self, deadline: float) -> None:
        super().__init__()
        self._deadline = deadline

    def trace(self, step: str, info: dict[str, Any]) -> None:
        if step == "connection.connect_tcp.complete":
            # Duplicate the socket, because TLS takes over the original.
            connection = self.enter_context(info["return_value"].get_extra_info("socket").dup())
            timer = threading.Timer(self._deadline - time.monotonic(), self._disconnect, [connection])
            self.callback(timer.cancel)
            timer.start()

    @staticmethod
    def _disconnect(connection: socket.socket) -> None:
        with suppress(OSError):
            connection.shutdown(socket.SHUT_RDWR)
