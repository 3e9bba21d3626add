"""Making, recognising and revoking API tokens. A token acts as its owner, and never does more."""

import hashlib
import secrets
from collections.abc import Collection
from datetime import timedelta

from django.utils import timezone

from reviews.accounts.models import MAX_NAME_LENGTH, ApiToken, Role, Scope, User
from reviews.core import audit
from reviews.core.errors import NotPermittedError, RefusedError, StaleError
from reviews.core.guards import require_role
from reviews.core.lock import write_lock
from reviews.core.text import one_line

PREFIX = "ift_"  # So that people and secret scanners know one when they see it.
MAX_DAYS = 365
MAX_SSO_SIGN_IN_AGE = timedelta(days=7)  # The identity provider is asked only at sign-in.
MAX_LIVE_TOKENS = 20  # For one person. Each has a rate limit of its own.


def allowed_scopes(user: User) -> list[Scope]:
    return [scope for scope in Scope if user.holds(*scope.roles)]


def create(*, name: str, scopes: Collection[str], days: int, actor: User) -> str:
    """Returns the secret, which cannot be had again."""
    if not (name := one_line(name, MAX_NAME_LENGTH)) or not scopes:
        raise RefusedError("A token needs a name and at least one scope.")
    if not 1 <= days <= MAX_DAYS:
        raise RefusedError(f"A token lasts from 1 to {MAX_DAYS} days.")
    secret = PREFIX + secrets.token_urlsafe(32)
    with write_lock():
        if beyond := sorted(set(scopes) - set(allowed_scopes(User.objects.get(pk=actor.pk)))):
            raise NotPermittedError(f"Your roles do not allow {', '.join(beyond)}.")
        live = ApiToken.objects.live().filter(owner=actor)
        if live.filter(name=name).exists():
            raise RefusedError("You have a token of that name already.")
        if live.count() >= MAX_LIVE_TOKENS:
            raise RefusedError(f"You can have at most {MAX_LIVE_TOKENS} tokens. Revoke one first.")
        token = ApiToken.objects.create(
            owner=actor,
            name=name,
            digest=_digest(secret),
            last_characters=secret[-4:],
            scopes=[scope for scope in Scope.values if scope in scopes],
            expires_at=timezone.now() + timedelta(days=days),
        )
        data = {"scopes": token.scopes, "until": timezone.localdate(token.expires_at)}
        audit.record("create_api_token", actor=actor, subject=token, data=data)
    return secret


def authenticate(secret: str) -> ApiToken | None:
    """The token, if it is live and its owner can still work here."""
    token = ApiToken.objects.live().select_related("owner").filter(digest=_digest(secret)).first()
    if not (token and token.owner.holds(*Role)):
        return None
    signed_in_at = token.owner.last_login or token.created_at
    return None if token.owner.uses_sso and signed_in_at < timezone.now() - MAX_SSO_SIGN_IN_AGE else token


def revoke(*, token_id: int, actor: User) -> None:
    with write_lock():
        token = ApiToken.objects.get(pk=token_id)
        if token.owner_id != actor.pk:
            require_role(actor, Role.ADMIN)
        if token.revoked_at:
            raise StaleError("That token is revoked already.")
        _revoke(token, actor)


def revoke_beyond_roles(owner: User, *, actor: User | None) -> None:
    """Those with a scope that their owner has lost, so that none wakes if it is given back."""
    allowed = set(allowed_scopes(owner))
    for token in ApiToken.objects.live().filter(owner=owner):
        if not allowed.issuperset(token.scopes):
            _revoke(token, actor, note="Its owner can no longer do all that it allowed.")


def revoke_after_reset(owner: User, *, actor: User | None) -> None:
    """All of them, since whoever knew the old password could have made one."""
    for token in ApiToken.objects.live().filter(owner=owner):
        _revoke(token, actor, note="Its owner's password was reset.")


def _revoke(token: ApiToken, actor: User | None, note: str = "") -> None:
    token.revoked_at = timezone.now()
    token.save(update_fields=["revoked_at"])
    audit.record("revoke_api_token", actor=actor, subject=token, note=note, data={"owner": str(token.owner)})


def _digest(secret: str) -> str:
    """The secret has 256 random bits, so a slow hash would add nothing."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
