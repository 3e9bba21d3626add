"""Run the scenarios interleaved in time order, with the clock set back."""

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
DAY = 8 * HOUR  # Waits count working hours only, so a scenario runs alike on any day of the week.
OPENING_HOUR = 9
TIME_ZONE = "Europe/Dublin"

Scenario = Iterator[timedelta]  # Yields the wait before each next step.


def run_scenarios(scenarios: Iterable[tuple[timedelta, Scenario]], *, finished: Callable[[], object]) -> None:
    """Start each scenario that long ago. Steps run a little early at random, so that days differ."""
    end, rng = timezone.now() - 5 * MINUTE, Random("waits")
    queue = [
        (-ago - rng.random() * 20 * MINUTE, index, scenario)
        for index, (ago, scenario) in enumerate(scenarios)
    ]
    heapq.heapify(queue)
    with time_machine.travel(working_time_before(end, -queue[0][0]).timestamp()) as clock:
        while queue:
            due, index, scenario = heapq.heappop(queue)
            if due > timedelta(0):
                raise RuntimeError(f"{scenario} runs past the present. Start it earlier.")
            clock.move_to(max(working_time_before(end, -due), timezone.now()).timestamp())
            deadlines.enforce()
            if (wait := next(scenario, None)) is None:
                finished()
            else:
                heapq.heappush(queue, (due + wait * rng.uniform(0.8, 1), index, scenario))


def working_time_before(end: datetime, span: timedelta) -> datetime:
    """Count back through the working hours of Monday to Friday."""
    end = end.astimezone(ZoneInfo(TIME_ZONE))
    opening = end.replace(hour=OPENING_HOUR, minute=0, second=0, microsecond=0)
    while True:
        if opening.weekday() < 5 and opening < end:
            closing = min(opening + DAY, end)
            if span <= closing - opening:
                return closing - span
            span -= closing - opening
        opening -= timedelta(days=1)
