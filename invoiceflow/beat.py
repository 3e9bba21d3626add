"""Celery beat's schedule, held in memory, so that there is no file for a crash to corrupt."""

from typing import Any

from celery import beat


class Scheduler(beat.Scheduler):
    def adjust(self, n: Any, drift: float = 0.0) -> float:
        """Celery wakes 10 ms before each task and spins until it is due, many times a minute."""
        return super().adjust(n, drift)
