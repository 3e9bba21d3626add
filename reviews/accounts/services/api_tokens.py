"""Create, authenticate and revoke API tokens."""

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

PREFIX = "ift_"  # Lets users and secret scanners recognise a token.
MAX_DAYS = 365
MAX_SSO_SIGN_IN_AGE = timedelta(days=7)  # The identity provider is asked only at sign-in.
MAX_LIVE_TOKENS = 20  # For each user, since each token has its own rate limit.


def allowed_scopes(user: User) -> list[Scope]:
    return [scope for scope in Scope if user.holds(*scope.roles)]


def create(*, name: str, scopes: Collection[str], days: int, actor: User) -> str:
    """Returns the secret, which is not stored."""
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
            raise RefusedError("You have a token with that name already.")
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
    """The token with this secret, if the token is live and its owner still has access."""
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
            raise StaleError("That token has already been revoked.")
        _revoke(token, actor)


def revoke_beyond_roles(owner: User, *, actor: User | None) -> None:
    """Revoke tokens with a scope that the owner has lost, so that restoring a role revives none."""
    allowed = set(allowed_scopes(owner))
    for token in ApiToken.objects.live().filter(owner=owner):
        if not allowed.issuperset(token.scopes):
            _revoke(token, actor, note="The owner's roles no longer allow all of the token's scopes.")


def revoke_after_reset(owner: User, *, actor: User | None) -> None:
    """Revoke every token, since whoever knew the old password could have created one."""
    for token in ApiToken.objects.live().filter(owner=owner):
        _revoke(token, actor, note="The owner's password was reset.")


def _revoke(token: ApiToken, actor: User | None, note: str = "") -> None:
    token.revoked_at = timezone.now()
    token.save(update_fields=["revoked_at"])
    audit.record("revoke_api_token", actor=actor, subject=token, note=note, data={"owner": str(token.owner)})


def _digest(secret: str) -> str:
    """The secret has 256 random bits, so a slow hash would add nothing."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
