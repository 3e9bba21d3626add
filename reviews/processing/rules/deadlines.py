"""Deadlines for an invoice that waits for a person: remind, then escalate, then fail."""

from dataclasses import dataclass
from datetime import timedelta
from enum import IntEnum


class Lateness(IntEnum):
    ON_TIME = 0
    REMIND = 1
    ESCALATE = 2
    FAIL = 3


@dataclass(frozen=True, slots=True)
class Deadlines:
    remind_days: int = 3
    escalate_days: int = 7
    fail_days: int = 30

    def after(self, lateness: Lateness) -> timedelta:
        return timedelta(days=(0, self.remind_days, self.escalate_days, self.fail_days)[lateness])

    def lateness(self, waited: timedelta) -> Lateness:
        return max((step for step in Lateness if waited >= self.after(step)), default=Lateness.ON_TIME)
