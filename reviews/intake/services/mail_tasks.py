"""Flags a mail for the reviewers' attention, and clears that flag. The caller holds the write lock."""

from reviews.accounts.models import Role, User
from reviews.audit.models import Event
from reviews.core import audit
from reviews.core.outbox import notify
from reviews.intake.mail.triage import PartOutcome
from reviews.intake.models import Mail


def reviewers_or_admins() -> list[User]:
    return list(User.objects.holding(Role.REVIEWER) or User.objects.holding(Role.ADMIN))


def notify_reviewers(event: Event, mail: Mail, text: str = "") -> None:
    subject = f"A mail from {mail.sender}" if mail.sender else mail.subject or "A mail from an unknown sender"
    text = text or f"{subject} needs attention."
    notify(event, reviewers_or_admins(), text=text, detail=event.note, path=mail.get_absolute_url())


def flag_mail(mail_id: int, problem: str, *, text: str = "") -> None:
    """Add the problem to any that are still open, and notify the reviewers."""
    mail = Mail.objects.for_lists().get(pk=mail_id)
    earlier = mail.problem if mail.is_task else ""
    mail.problem, mail.is_task = earlier if problem in earlier else f"{earlier} {problem}".strip(), True
    mail.save(update_fields=["problem", "is_task"])
    notify_reviewers(audit.record("flag_mail", actor=None, subject=mail, note=problem), mail, text)


def close_if_done(mail: Mail | None) -> None:
    """Call when a person has dealt with one of the mail's files."""
    if mail and not (mail.parts.filter(outcome=PartOutcome.UNOPENED) or mail.invoices.open_failures()):
        Mail.objects.filter(pk=mail.pk).update(is_task=False)


def remove_problem(mail: Mail | None, problem: str) -> None:
    """The mail stops being a task if it has no other problem."""
    if mail and mail.is_task and problem in mail.problem:
        mail.problem = " ".join(mail.problem.replace(problem, "").split())
        mail.is_task = bool(mail.problem)
        mail.save(update_fields=["problem", "is_task"])
