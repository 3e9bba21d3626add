"""Add, check and remove a user's second factor and recovery codes."""

import base64

from django.utils import timezone
from django.utils.crypto import salted_hmac

from reviews.accounts.models import Role, SecondFactor, User
from reviews.accounts.rules import one_time_codes
from reviews.companies.models import Company
from reviews.core import audit
from reviews.core.errors import RefusedError
from reviews.core.guards import require_role
from reviews.core.lock import assert_locked, write_lock
from reviews.models.fields import secret_or_none


def derive_secret(seed: str) -> str:
    """Sessions are not encrypted, so during set-up the session holds only a seed."""
    key = salted_hmac("invoiceflow.second-factor", seed, algorithm="sha256").digest()
    return base64.b32encode(key[:20]).decode()


def add_second_factor(*, actor: User, secret: str, code: str) -> list[str]:
    """Ends the user's sessions. Returns the recovery codes, which are stored only as hashes."""
    step = one_time_codes.matching_step(code, secret=secret, now=timezone.now())
    if step is None:
        raise RefusedError("That code is wrong. Type the one that the app shows now.")
    with write_lock():
        user = User.objects.get(pk=actor.pk)
        if user.uses_sso or user.has_second_factor:
            raise RefusedError("You cannot add a second factor to this account.")
        factor = SecondFactor.objects.create(user=user, secret=secret, last_step=step)
        user.end_sessions()
        audit.record("add_second_factor", actor=user, subject=user)
        return _issue_recovery_codes(factor)


def renew_recovery_codes(*, actor: User) -> list[str]:
    with write_lock():
        factor = _get_second_factor(actor.pk)
        audit.record("renew_recovery_codes", actor=actor, subject=actor)
        return _issue_recovery_codes(factor)


def use_code(user: User, code: str) -> bool:
    """Whether the app code or recovery code is right. Each works only once."""
    assert_locked()
    factor = _get_second_factor(user.pk)
    secret = secret_or_none(factor, "secret") or ""
    if step := one_time_codes.matching_step(code, secret=secret, now=timezone.now(), after=factor.last_step):
        factor.last_step = step
    elif (digest := one_time_codes.hash_recovery_code(code)) in factor.recovery_digests:
        factor.recovery_digests.remove(digest)
        audit.record("use_recovery_code", actor=user, subject=user)
    else:
        return False
    factor.save(update_fields=["last_step", "recovery_digests"])
    return True


def remove_second_factor(*, user_id: int, actor: User | None) -> None:
    """A lost phone may be signed in, so the user's sessions end. An `actor` of None is the command line."""
    if actor and actor.pk != user_id:
        require_role(actor, Role.ADMIN)
    with write_lock():
        factor = _get_second_factor(user_id)
        factor.delete()
        factor.user.end_sessions()
        audit.record("remove_second_factor", actor=actor, subject=factor.user)


def must_set_up(user: User, company: Company) -> bool:
    return company.second_factor_required and not user.uses_sso and not user.has_second_factor


def _get_second_factor(user_id: int) -> SecondFactor:
    factor = SecondFactor.objects.select_related("user").filter(user_id=user_id).first()
    if factor is None:
        raise RefusedError("This account has no second factor.")
    return factor


def _issue_recovery_codes(factor: SecondFactor) -> list[str]:
    issued = one_time_codes.new_recovery_codes()
    factor.recovery_digests = [one_time_codes.hash_recovery_code(code) for code in issued]
    factor.save(update_fields=["recovery_digests"])
    return issued
