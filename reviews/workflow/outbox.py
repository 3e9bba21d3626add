"""Telling people about an event, in the event's own transaction. Mail leaves later, and at most once."""

from collections.abc import Iterable

from django.conf import settings

from reviews.models import Delivery, Event, Notice, OutgoingServer, User
from reviews.rules.text import one_line
from reviews.workflow.lock import assert_locked
from reviews.workflow.waking import wake


def notify(
    event: Event, people: Iterable[User], *, text: str, path: str, detail: str = "", is_routine: bool = False
) -> None:
    """Give each person a notice, and a mail if they can get one. Nobody is told of their own act.

    What `is_routine` is not mailed to those who take the daily digest.
    """
    assert_locked()
    people = {person.pk: person for person in people if person.pk != event.actor_id}.values()
    Notice.objects.bulk_create(Notice(user=person, event=event, text=text, path=path) for person in people)
    readers = [person for person in people if not (is_routine and person.daily_digest)]
    mail(
        event, readers, subject=text, body="\n\n".join(filter(None, [text, detail, settings.SITE_URL + path]))
    )


def mail(event: Event, people: Iterable[User], *, subject: str, body: str) -> None:
    assert_locked()
    addresses = {person.email for person in people if person.email}
    if not addresses or not OutgoingServer.load().is_usable:
        return
    for address in sorted(addresses):
        delivery = Delivery.objects.create(
            event=event,
            channel=Delivery.Channel.MAIL,
            recipient=address,
            subject=one_line(subject, 200),
            body=body,
        )
        wake("deliver", delivery.pk)
