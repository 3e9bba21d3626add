"""Getting IMAP access tokens from Microsoft or Google (RFC 6749, with PKCE from RFC 7636)."""

import base64
import hashlib
import re
from dataclasses import dataclass, field
from urllib.parse import quote, urlencode, urlsplit

import msgspec

from reviews.core.mail_server import TIMEOUT_SECONDS, MailServerError, is_loopback


@dataclass(frozen=True, slots=True)
class Provider:
    consent_url: str  # Empty when the application signs in as itself, with no person.
    token_url: str
    scope: str
    consent_options: tuple[tuple[str, str], ...] = ()


_MICROSOFT = "https://login.microsoftonline.com/{tenant}/oauth2/v2.0"
PROVIDERS = {
    "microsoft_app": Provider("", f"{_MICROSOFT}/token", "https://outlook.office365.com/.default"),
    "microsoft_user": Provider(
        f"{_MICROSOFT}/authorize",
        f"{_MICROSOFT}/token",
        "https://outlook.office.com/IMAP.AccessAsUser.All offline_access",
    ),
    "google": Provider(
        "https://accounts.google.com/o/oauth2/v2/auth",
        "https://oauth2.googleapis.com/token",
        "https://mail.google.com/",
        (("access_type", "offline"), ("prompt", "consent")),  # Otherwise no refresh token is given.
    ),
}
_ADVICE = {
    "invalid_client": "The client id or secret was refused. The secret may have expired.",
    "invalid_grant": "The sign-in has expired or been withdrawn. Sign in to the mailbox again.",
}


@dataclass(frozen=True, slots=True)
class Client:
    provider: Provider
    client_id: str
    secret: str = field(repr=False)
    tenant: str = ""
    authority: str = ""  # Stands in for the provider's scheme and host.

    def address(self, template: str) -> str:
        url = template.format(tenant=quote(self.tenant, safe=""))
        return self.authority.rstrip("/") + urlsplit(url).path if self.authority else url


class Tokens(msgspec.Struct, frozen=True):
    access_token: str
    expires_in: int = 300
    refresh_token: str | None = None  # A reply without one leaves the old one valid.


class _Refusal(msgspec.Struct):
    error: str


def pkce_challenge(verifier: str) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(verifier.encode()).digest()).rstrip(b"=").decode()


def consent_url(client: Client, *, mailbox: str, redirect_uri: str, state: str, verifier: str) -> str:
    query = {
        "response_type": "code",
        "client_id": client.client_id,
        "redirect_uri": redirect_uri,
        "scope": client.provider.scope,
        "state": state,
        "login_hint": mailbox,
        "code_challenge": pkce_challenge(verifier),
        "code_challenge_method": "S256",
        **dict(client.provider.consent_options),
    }
    return f"{client.address(client.provider.consent_url)}?{urlencode(query)}"


def redeem(client: Client, *, code: str, redirect_uri: str, verifier: str) -> Tokens:
    grant = {"code": code, "redirect_uri": redirect_uri, "code_verifier": verifier}
    return _ask(client, grant_type="authorization_code", **grant)


def renew(client: Client, refresh_token: str) -> Tokens:
    if not client.provider.consent_url:
        return _ask(client, grant_type="client_credentials", scope=client.provider.scope)
    return _ask(client, grant_type="refresh_token", refresh_token=refresh_token)


def _ask(client: Client, **grant: str) -> Tokens:
    import httpx  # noqa: PLC0415 - most installations never need it in memory.

    url = client.address(client.provider.token_url)
    host = urlsplit(url).hostname or ""
    form = {"client_id": client.client_id, "client_secret": client.secret, **grant}
    try:
        reply = httpx.post(url, data=form, timeout=TIMEOUT_SECONDS, trust_env=not is_loopback(host))
        if reply.is_success:
            return msgspec.json.decode(reply.content, type=Tokens, strict=False)
        code = msgspec.json.decode(reply.content, type=_Refusal).error
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise MailServerError(f"The sign-in server {host} could not be reached.") from error
    except msgspec.DecodeError:
        raise MailServerError(f"The sign-in server {host} gave an answer that was not understood.") from None
    # Only the code is repeated. The rest of the reply could quote a secret.
    shown = code if re.fullmatch(r"[a-z_]{1,40}", code) else "no reason given"
    raise MailServerError(_ADVICE.get(code, f"The sign-in server {host} refused ({shown})."))
