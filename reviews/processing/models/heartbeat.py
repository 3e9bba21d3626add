"""Signs of life from the processes that work in the background."""

from datetime import timedelta

from django.db import models
from django.utils import timezone

from reviews.models.fields import Singleton

WORKER_SILENCE = timedelta(seconds=45)
SWEEPER_SILENCE = timedelta(minutes=2)  # It runs in a worker, so it may have to wait its turn.


class Heartbeat(models.Model):
    """One running worker process."""

    host = models.CharField(max_length=255)
    pid = models.PositiveIntegerField()
    queues = models.JSONField()
    version = models.CharField(max_length=40)
    seen_at = models.DateTimeField()

    class Meta:
        ordering = ["host", "pid"]
        constraints = [models.UniqueConstraint(fields=["host", "pid"], name="heartbeat_once")]

    def __str__(self) -> str:
        return f"{self.host}:{self.pid}"

    @property
    def is_alive(self) -> bool:
        return timezone.now() - self.seen_at < WORKER_SILENCE


class Sweeper(Singleton):
    seen_at = models.DateTimeField(null=True)
    has_alerted = models.BooleanField(default=False)  # Of the present pile of failures.

    def __str__(self) -> str:
        return "The sweeper"

    @property
    def is_alive(self) -> bool:
        return self.seen_at is not None and timezone.now() - self.seen_at < SWEEPER_SILENCE
