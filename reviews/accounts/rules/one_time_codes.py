"""Authenticator app codes (RFC 6238) and recovery codes."""

import base64
import secrets
from datetime import datetime
from urllib.parse import quote, urlencode

from cryptography.hazmat.primitives.hashes import SHA1
from cryptography.hazmat.primitives.twofactor.hotp import HOTP

from reviews.core.canonical import digest

STEP_SECONDS = 30
RECOVERY_CODES = 10
_RECOVERY_ALPHABET = "abcdefghjkmnpqrstuvwxyz23456789"  # Without look-alikes such as 0 and o.


def provisioning_uri(secret: str, *, account: str) -> str:
    """The text of the QR code."""
    query = urlencode({"secret": secret, "issuer": "InvoiceFlow"})
    return f"otpauth://totp/InvoiceFlow:{quote(account, safe='')}?{query}"


def matching_step(code: str, *, secret: str, now: datetime, after: int = 0) -> int | None:
    """The time step, later than `after`, that gives this code. A phone's clock may be one step out."""
    if not secret:  # The secret was encrypted under another secret key.
        return None
    generator, current = HOTP(base64.b32decode(secret), 6, SHA1()), int(now.timestamp()) // STEP_SECONDS
    for step in (current + 1, current, current - 1):
        if step > after and secrets.compare_digest(generator.generate(step), _normalise(code).encode()):
            return step
    return None


def new_recovery_codes() -> list[str]:
    def block() -> str:
        return "".join(secrets.choice(_RECOVERY_ALPHABET) for _ in range(4))

    return ["-".join(block() for _ in range(4)) for _ in range(RECOVERY_CODES)]


def hash_recovery_code(code: str) -> str:
    """A code has 79 random bits, so a plain hash is safe, and outlasts a change of the secret key."""
    return digest(_normalise(code))


def _normalise(code: str) -> str:
    return "".join(filter(str.isalnum, code)).lower()
