"""Beat sleeps until a task is due."""

from invoiceflow.beat import Scheduler
from invoiceflow.celery import app


def test_beat_does_not_wake_early(time_machine):
    time_machine.move_to("2026-03-16 09:00 +0000", tick=False)
    soonest = min(entry["schedule"] for entry in app.conf.beat_schedule.values())
    assert Scheduler(app).tick() == soonest
