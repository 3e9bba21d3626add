"""Setting up mailboxes, and fetching new mail from them."""

import logging
import time
from collections.abc import Mapping
from datetime import timedelta

from django.db.models import QuerySet
from django.urls import reverse
from django.utils import timezone

from reviews.mail import imap
from reviews.mail.server import MailServerError
from reviews.models import Mailbox, Role, User
from reviews.services import intake
from reviews.workflow import audit
from reviews.workflow.errors import RefusedError
from reviews.workflow.guards import require_role
from reviews.workflow.lock import write_lock
from reviews.workflow.outbox import notify
from reviews.workflow.waking import wake

POLL_INTERVAL = timedelta(seconds=15)
POLL_SECONDS = 20  # A backlog is taken in turns of this length, so that other work gets a worker too.
_CLAIM_TIME = timedelta(seconds=50)
_PLACE = {"host", "port", "username", "folder", "start_date"}

logger = logging.getLogger(__name__)


def save(*, mailbox_id: int | None, values: Mapping[str, object], actor: User) -> Mailbox:
    """An enabled mailbox is saved only if its folder can be opened."""
    require_role(actor, Role.ADMIN)
    trial = Mailbox(**values)
    if trial.enabled:
        try:
            with imap.open_folder(trial.server, trial.folder):
                pass
        except MailServerError as error:
            raise RefusedError(str(error)) from error
    with write_lock():
        mailbox = Mailbox.objects.get(pk=mailbox_id) if mailbox_id else Mailbox()
        if any(getattr(mailbox, name) != getattr(trial, name) for name in _PLACE):
            mailbox.uid_validity = mailbox.last_uid = 0
        mailbox.poll_due_at, mailbox.last_error = timezone.now(), ""
        audit.save_and_record(mailbox, values, actor=actor)
        wake("poll_mailbox", mailbox.pk)
    return mailbox


def due() -> QuerySet[Mailbox]:
    return Mailbox.objects.filter(enabled=True, poll_due_at__lte=timezone.now())


def poll(*, mailbox_id: int) -> None:
    """The claim only saves work. A mail fetched twice is known by its hash and makes no second invoice."""
    if not due().filter(pk=mailbox_id).update(poll_due_at=timezone.now() + _CLAIM_TIME):
        return
    mailbox = Mailbox.objects.get(pk=mailbox_id)
    try:
        finished = _fetch_new_mail(mailbox)
    except MailServerError as error:
        _report_outage(mailbox_id, str(error))
    else:
        now = timezone.now()
        next_poll = now + POLL_INTERVAL if finished else now
        _unchanged(mailbox).update(last_success_at=now, last_error="", poll_due_at=next_poll)


def _fetch_new_mail(mailbox: Mailbox) -> bool:
    stop_at = time.monotonic() + POLL_SECONDS
    with imap.open_folder(mailbox.server, mailbox.folder) as folder:
        # A recreated folder numbers its mail afresh.
        last_uid = mailbox.last_uid if folder.uid_validity == mailbox.uid_validity else 0
        for uid in folder.uids(after=last_uid, since=mailbox.start_date):
            if time.monotonic() > stop_at:
                return False
            if (raw := folder.fetch(uid)) is not None:
                _store(raw, mailbox)
            _unchanged(mailbox).update(uid_validity=folder.uid_validity, last_uid=uid)
            folder.mark_seen(uid)
    return True


def _store(raw: bytes, mailbox: Mailbox) -> None:
    try:
        intake.receive_from_mailbox(raw=raw, mailbox=mailbox)
    except OSError as error:
        raise MailServerError(f"Mail cannot be stored on this server: {error.strerror}.") from error
    except Exception as error:  # Otherwise the mailbox would stall at this mail with nobody told.
        logger.exception("mailbox %s: a mail cannot be stored", mailbox.pk)
        raise MailServerError(
            f"A mail cannot be stored ({type(error).__name__}); the worker's log shows where."
        ) from error


def _unchanged(mailbox: Mailbox) -> QuerySet[Mailbox]:
    """The mailbox's row, unless an admin has pointed it elsewhere during this poll."""
    return Mailbox.objects.filter(pk=mailbox.pk, **{name: getattr(mailbox, name) for name in _PLACE})


def _report_outage(mailbox_id: int, problem: str) -> None:
    with write_lock():
        mailbox = Mailbox.objects.get(pk=mailbox_id)
        if not mailbox.last_error:  # One alert for each outage.
            event = audit.record("mailbox_down", actor=None, subject=mailbox, note=problem)
            text = f"Mail cannot be fetched from {mailbox}."
            notify(
                event, User.objects.holding(Role.ADMIN), text=text, detail=problem, path=reverse("mailboxes")
            )
        mailbox.last_error, mailbox.poll_due_at = problem, timezone.now() + 4 * POLL_INTERVAL
        mailbox.save(update_fields=["last_error", "poll_due_at"])
