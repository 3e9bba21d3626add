"""Store and renew a mailbox's OAuth tokens."""

from dataclasses import replace
from datetime import timedelta

from django.conf import settings
from django.urls import reverse
from django.utils import timezone

from reviews.accounts.models import Role, User
from reviews.core import audit
from reviews.core.errors import RefusedError
from reviews.core.guards import require_role
from reviews.core.lock import write_lock
from reviews.core.mail_server import MailLogin, MailServerError
from reviews.intake.mail import oauth
from reviews.intake.models import ACCOUNT_FIELDS, Mailbox, SignInMethod

NO_CONSENT = "Nobody has signed in to this mailbox yet. Choose “Sign in” under Settings, Mailboxes."
_RENEWAL_MARGIN = timedelta(minutes=2)
_MAX_LIFE_SECONDS = 86_400


def imap_login(mailbox: Mailbox) -> MailLogin:
    """Renews an expired access token. New tokens are saved at once, as the old refresh token may be void."""
    if mailbox.sign_in == SignInMethod.PASSWORD:
        return mailbox.server
    if mailbox.awaits_consent:
        raise MailServerError(NO_CONSENT)
    token = mailbox.access_token
    if not token or mailbox.token_expires_at < timezone.now() + _RENEWAL_MARGIN:
        tokens = mailbox.oauth_client.renew_tokens(mailbox.refresh_token)
        _save_tokens(mailbox, tokens)
        token = tokens.access_token
    return replace(mailbox.server, access_token=token)


def redirect_uri() -> str:
    return settings.SITE_URL + reverse("mailbox_consent")


def consent_url(mailbox: Mailbox, *, state: str, verifier: str) -> str:
    return mailbox.oauth_client.build_consent_url(
        login_hint=mailbox.username, redirect_uri=redirect_uri(), state=state, code_verifier=verifier
    )


def accept_consent(*, mailbox: Mailbox, code: str, verifier: str, actor: User) -> None:
    require_role(actor, Role.ADMIN)
    try:
        tokens = mailbox.oauth_client.fetch_tokens(
            code=code, redirect_uri=redirect_uri(), code_verifier=verifier
        )
    except MailServerError as error:
        raise RefusedError(str(error)) from error
    if not tokens.refresh_token:
        raise RefusedError("The sign-in gave no lasting access. Allow offline access, and sign in again.")
    with write_lock():
        _save_tokens(mailbox, tokens)
        audit.record("sign_in_to_mailbox", actor=actor, subject=mailbox)


def _save_tokens(mailbox: Mailbox, tokens: oauth.OAuthTokens) -> None:
    """Does nothing if an admin has meanwhile pointed the mailbox at another account."""
    life = timedelta(seconds=min(max(tokens.expires_in, 0), _MAX_LIFE_SECONDS))
    values: dict[str, object] = {
        "access_token": tokens.access_token,
        "token_expires_at": timezone.now() + life,
    }
    if tokens.refresh_token:
        values["refresh_token"] = tokens.refresh_token
    with write_lock():
        account = {name: getattr(mailbox, name) for name in ACCOUNT_FIELDS}
        Mailbox.objects.filter(pk=mailbox.pk, **account).update(**values)
