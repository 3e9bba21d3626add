"""Asking the identity provider who someone is: OpenID Connect's code flow, with PKCE."""

import logging
import re
import secrets
from dataclasses import dataclass, field
from functools import cache
from typing import Any, TypeVar
from urllib.parse import quote_plus, urlsplit

import httpx
import msgspec

from invoiceflow.signin import Provider
from reviews.accounts.services.sso import Identity
from reviews.core.errors import RefusedError
from reviews.core.mail_server import is_loopback, is_secure_url
from reviews.intake.mail.oauth import pkce_challenge

TIMEOUT_SECONDS = 5
CLOCK_SKEW_SECONDS = 60
ALGORITHMS = [f"{family}{bits}" for family in ("RS", "PS", "ES") for bits in (256, 384, 512)] + ["EdDSA"]

logger = logging.getLogger(__name__)
_Shape = TypeVar("_Shape")
_tls_context = cache(httpx.create_ssl_context)  # Loading the certificates takes longer than a request.


class ProviderError(RefusedError):
    """The provider is down, or its answer cannot be trusted."""


@dataclass(frozen=True, slots=True)
class Trip:
    """The secrets that tie the provider's answer to the browser that set out."""

    state: str = field(default_factory=secrets.token_urlsafe)
    nonce: str = field(default_factory=secrets.token_urlsafe)
    verifier: str = field(default_factory=secrets.token_urlsafe)


class _Endpoints(msgspec.Struct, frozen=True):
    issuer: str
    authorization_endpoint: str
    token_endpoint: str
    jwks_uri: str
    userinfo_endpoint: str | None = None
    token_endpoint_auth_methods_supported: tuple[str, ...] = ("client_secret_basic",)


class _Tokens(msgspec.Struct, frozen=True):
    id_token: str
    access_token: str


class _Keys(msgspec.Struct, frozen=True):
    keys: list[dict[str, Any]]


def sign_in_url(provider: Provider, trip: Trip, *, redirect_uri: str) -> str:
    query = {
        "response_type": "code",
        "client_id": provider.client_id,
        "redirect_uri": redirect_uri,
        "scope": " ".join(dict.fromkeys(["openid", *provider.scopes.split()])),
        "state": trip.state,
        "nonce": trip.nonce,
        "code_challenge": pkce_challenge(trip.verifier),
        "code_challenge_method": "S256",
    }
    return str(httpx.URL(_discover(provider).authorization_endpoint).copy_merge_params(query))


def identify(provider: Provider, trip: Trip, *, code: str, redirect_uri: str) -> Identity:
    endpoints = _discover(provider)
    grant = {"code": code, "redirect_uri": redirect_uri, "code_verifier": trip.verifier}
    tokens = _redeem(provider, endpoints, grant)
    claims = _verify(provider, endpoints, trip, tokens.id_token)
    if provider.groups_claim in claims.get("_claim_names", ()):
        raise _failure("left out your groups, because you are in too many")
    groups = _groups(claims, provider.groups_claim)
    if endpoints.userinfo_endpoint and not (groups and claims.get("email")):
        bearer = {"Authorization": f"Bearer {tokens.access_token}"}
        more = _fetch(dict[str, Any], endpoints.userinfo_endpoint, headers=bearer)
        if more.get("sub") != claims["sub"]:
            raise _failure("described another person")
        claims, groups = more | claims, groups or _groups(more, provider.groups_claim)
    text = {name: value for name, value in claims.items() if isinstance(value, str)}
    return Identity(
        issuer=claims["iss"],
        subject=claims["sub"],
        groups=groups,
        username=text.get("preferred_username") or text.get("email", ""),
        first_name=text.get("given_name") or text.get("name", ""),
        last_name=text.get("family_name", "") if text.get("given_name") else "",
        email="" if claims.get("email_verified") in (False, "false") else text.get("email", ""),
    )


def _discover(provider: Provider) -> _Endpoints:
    endpoints = _fetch(_Endpoints, f"{provider.issuer.rstrip('/')}/.well-known/openid-configuration")
    if endpoints.issuer.rstrip("/") != provider.issuer.rstrip("/"):
        raise _failure("names another issuer than INVOICEFLOW_OIDC_ISSUER")
    addresses = (endpoints.authorization_endpoint, endpoints.token_endpoint, endpoints.jwks_uri)
    if not all(map(is_secure_url, (*addresses, endpoints.userinfo_endpoint or provider.issuer))):
        raise _failure("gave an address that is not encrypted")
    return endpoints


def _redeem(provider: Provider, endpoints: _Endpoints, grant: dict[str, str]) -> _Tokens:
    form = {"grant_type": "authorization_code", **grant}
    if "client_secret_basic" in endpoints.token_endpoint_auth_methods_supported:
        auth = quote_plus(provider.client_id), quote_plus(provider.secret)  # RFC 6749, section 2.3.1.
        return _fetch(_Tokens, endpoints.token_endpoint, "POST", data=form, auth=auth)
    form |= {"client_id": provider.client_id, "client_secret": provider.secret}
    return _fetch(_Tokens, endpoints.token_endpoint, "POST", data=form)


def _verify(provider: Provider, endpoints: _Endpoints, trip: Trip, token: str) -> dict[str, Any]:
    import jwt  # noqa: PLC0415 - only a web process that signs someone in this way pays for its memory.

    published = _fetch(_Keys, endpoints.jwks_uri)
    try:
        header = jwt.get_unverified_header(token)
        signing = (key for key in published.keys if key.get("use", "sig") == "sig")
        key = next((key for key in signing if header.get("kid") in (None, key.get("kid"))), None)
        if key is None or header.get("alg") not in ALGORITHMS:
            raise _failure("gave a token that is not signed with one of its published keys")
        claims = jwt.decode(
            token,
            jwt.PyJWK(key, header["alg"]),
            algorithms=ALGORITHMS,
            audience=provider.client_id,
            issuer=endpoints.issuer,
            leeway=CLOCK_SKEW_SECONDS,
            options={"require": ["exp", "iat", "sub"]},
        )
    except jwt.PyJWTError as error:
        raise _failure(f"gave a token that is not valid ({type(error).__name__})") from error
    asked_by = claims.get("azp", claims["aud"])  # A token with other audiences too must say whose it is.
    if claims.get("nonce") != trip.nonce or asked_by not in (provider.client_id, [provider.client_id]):
        raise _failure("gave a token that was meant for another sign-in")
    if not 0 < len(claims["sub"]) <= 255 or not claims["sub"].isprintable():
        raise _failure("gave a token that names nobody")
    return claims


def _groups(claims: dict[str, Any], name: str) -> frozenset[str]:
    """`name` is that of a claim, or a path such as realm_access.roles."""
    found: Any = claims
    for part in [name] if name in claims else name.split("."):
        found = found.get(part) if isinstance(found, dict) else None
    listed = found if isinstance(found, list) else [found]
    return frozenset(group for group in listed if isinstance(group, str))


def _fetch(shape: type[_Shape], url: str, method: str = "GET", **options: Any) -> _Shape:
    is_remote = not is_loopback(urlsplit(url).hostname or "")
    try:
        reply = httpx.request(
            method, url, timeout=TIMEOUT_SECONDS, verify=_tls_context(), trust_env=is_remote, **options
        )
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        is_untrusted = "CERTIFICATE_VERIFY_FAILED" in str(error)
        raise _failure("has an untrusted certificate" if is_untrusted else "cannot be reached") from error
    if not reply.is_success:
        # Only the code is repeated. The rest of the reply could quote a secret.
        code = re.search(r'"error"\s*:\s*"([a-z_]{1,40})"', reply.text)
        raise _failure(f"answered with an error ({code[1] if code else reply.status_code})")
    try:
        return msgspec.json.decode(reply.content, type=shape)
    except msgspec.DecodeError:
        raise _failure("gave an answer that was not understood") from None


def _failure(what: str) -> ProviderError:
    logger.warning("The identity provider %s", what)
    return ProviderError(f"Your company's sign-in service {what}. Try again later, or tell an admin.")
