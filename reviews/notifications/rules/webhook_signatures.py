"""Secrets, headers and signatures in the Standard Webhooks scheme."""

import hmac
import secrets
from base64 import b64decode, b64encode
from collections.abc import Iterable, Mapping
from datetime import datetime

import msgspec

_PREFIX = "whsec_"


def new_secret() -> str:
    return _PREFIX + b64encode(secrets.token_bytes(32)).decode()


def encode_payload(kind: str, at: datetime, data: Mapping[str, object]) -> str:
    return msgspec.json.encode({"type": kind, "timestamp": at, "data": data}).decode()


def signed_headers(*, key: str, body: str, now: datetime, signing_secrets: Iterable[str]) -> dict[str, str]:
    """One signature for each secret. A receiver accepts the message if any of them is valid."""
    message_id, timestamp = f"msg_{key}", str(int(now.timestamp()))
    content = f"{message_id}.{timestamp}.{body}".encode()
    digests = (hmac.digest(b64decode(s.removeprefix(_PREFIX)), content, "sha256") for s in signing_secrets)
    return {
        "content-type": "application/json",
        "webhook-id": message_id,
        "webhook-timestamp": timestamp,
        "webhook-signature": " ".join(f"v1,{b64encode(digest).decode()}" for digest in digests),
    }
