"""Queue notices and emails in the transaction of their event. Celery beat sends them later."""

from collections.abc import Iterable

from django.conf import settings

from reviews.accounts.models import User
from reviews.audit.models import Event
from reviews.core.lock import assert_locked
from reviews.core.text import one_line
from reviews.intake.models import OutgoingServer
from reviews.notifications.models import Delivery, Notice


def notify(
    event: Event, people: Iterable[User], *, text: str, path: str, detail: str = "", is_routine: bool = False
) -> None:
    """Give each person but the event's actor a notice, and an email if they have an address.

    A routine notice is not emailed to people who take the daily digest.
    """
    assert_locked()
    people = {person.pk: person for person in people if person.pk != event.actor_id}.values()
    Notice.objects.bulk_create(Notice(user=person, event=event, text=text, path=path) for person in people)
    recipients = [person for person in people if not (is_routine and person.daily_digest)]
    body = "\n\n".join(filter(None, [text, detail, settings.SITE_URL + path]))
    queue_email(event, recipients, subject=text, body=body)


def queue_email(event: Event, people: Iterable[User], *, subject: str, body: str) -> None:
    assert_locked()
    addresses = {person.email for person in people if person.email}
    if not addresses or not OutgoingServer.load().is_usable:
        return
    subject = one_line(subject, 200)
    Delivery.objects.bulk_create(
        Delivery(event=event, channel=Delivery.Channel.MAIL, recipient=address, subject=subject, body=body)
        for address in sorted(addresses)
    )
