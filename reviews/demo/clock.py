"""Playing stories side by side, in the order of their moments, with the clock set back."""

import heapq
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime, timedelta
from random import Random
from zoneinfo import ZoneInfo

import time_machine
from django.utils import timezone

from reviews.processing.services import deadlines

MINUTE = timedelta(minutes=1)
HOUR = timedelta(hours=1)
DAY = 8 * HOUR  # Every span in a story is office time, so a story runs alike on whatever day it ends.
OPENING_HOUR = 9
TIME_ZONE = "Europe/Dublin"

Story = Iterator[timedelta]  # It acts, then yields how long it waits before it acts again.


def play(stories: Iterable[tuple[timedelta, Story]], *, finished: Callable[[], object]) -> None:
    """Start each story that long ago. Everything comes a little early, so that no two days are alike."""
    end, rng = timezone.now() - 5 * MINUTE, Random("waits")
    agenda = [(-ago - rng.random() * 20 * MINUTE, place, story) for place, (ago, story) in enumerate(stories)]
    heapq.heapify(agenda)
    with time_machine.travel(office_time_before(end, -agenda[0][0]).timestamp()) as clock:
        while agenda:
            due, place, story = heapq.heappop(agenda)
            if due > timedelta(0):
                raise RuntimeError(f"{story} runs past the present. Start it earlier.")
            clock.move_to(max(office_time_before(end, -due), timezone.now()).timestamp())
            deadlines.enforce()
            if (wait := next(story, None)) is None:
                finished()
            else:
                heapq.heappush(agenda, (due + wait * rng.uniform(0.8, 1), place, story))


def office_time_before(end: datetime, span: timedelta) -> datetime:
    """Count back through the office hours of Monday to Friday."""
    end = end.astimezone(ZoneInfo(TIME_ZONE))
    opening = end.replace(hour=OPENING_HOUR, minute=0, second=0, microsecond=0)
    while True:
        if opening.weekday() < 5 and opening < end:
            closing = min(opening + DAY, end)
            if span <= closing - opening:
                return closing - span
            span -= closing - opening
        opening -= timedelta(days=1)
