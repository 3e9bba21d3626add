"""Times how long the largest payment run holds the write lock, on both databases.

Run `python -m bench.payment_run`. It exits with 1 when making the run takes 5 seconds or more.
"""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date, timedelta
from decimal import Decimal
from random import Random
from types import ModuleType
from unittest import mock

from django.db import transaction

from bench.rig.site import SIZES, new_site
from reviews.core.lock import write_lock
from reviews.demo.samples import Item
from reviews.invoices.models import State
from reviews.notifications.models import Webhook
from reviews.payments.models import PaymentRun
from reviews.payments.services import payments, plans, runs, voiding
from tests.support.banks import paying_account
from tests.support.bills import make_bill, text_pdf
from tests.support.invoices import decide, export, screened, submit
from tests.support.people import set_policy, the

TARGET_SECONDS = 5


def approve_invoices(count: int) -> None:
    """Through the real services. Amounts, numbers and dates differ, so that none looks like another."""
    rng = Random(1)
    with write_lock():
        for index in range(count):
            item = Item("Paper", Decimal(1), Decimal(5000 + index * 5))
            bill = make_bill(
                number=f"{rng.getrandbits(48):X}",
                items=(item,),
                issued=date(2026, 3, 14) - timedelta(index % 300),
            )
            invoice = screened(bill, data=text_pdf(bill.number))
            decide(invoice if index else submit(invoice))  # The supplier's first is reviewed.


@contextmanager
def timing_the_lock(service: ModuleType, label: str, results: dict[str, float]) -> Iterator[None]:
    @contextmanager
    def timed_lock() -> Iterator[None]:
        started = time.perf_counter()
        with write_lock():
            yield
        results[label] = max(results.get(label, 0), time.perf_counter() - started)

    with mock.patch.object(service, "write_lock", timed_lock):
        yield


def measure() -> dict[str, float]:
    seconds: dict[str, float] = {}
    set_policy(spot_check_percent=0)
    approve_invoices(plans.MAX_RUN)
    Webhook.objects.create(name="Never sent", states=State.values, is_paused=True)
    account, payer = paying_account("sepa"), the("payer")
    plan = plans.plan_run(account=account)
    assert len(plan.lines) == plans.MAX_RUN
    with timing_the_lock(runs, "making it", seconds):
        export(*plan.invoices, account=account, plan=plan)
    run_id = PaymentRun.objects.get().pk
    with transaction.atomic(), timing_the_lock(payments, "marking it paid", seconds):
        payments.mark_run_paid(run_id=run_id, actor=payer)
        transaction.set_rollback(True)  # A paid run cannot be voided.
    voiding.request_void(run_id=run_id, actor=payer, note="A benchmark.")
    with timing_the_lock(voiding, "voiding it", seconds):
        voiding.confirm_void(run_id=run_id, actor=the("manager"), note="A benchmark.")
    return seconds


def main() -> int:
    slowest = 0.0
    for size, description in SIZES.items():
        with new_site(size):
            seconds = measure()
        figures = ", ".join(f"{label} {value:.1f} s" for label, value in seconds.items())
        print(f"A SEPA run of {plans.MAX_RUN:,} with one webhook, on {description}: {figures}")
        slowest = max(slowest, seconds["making it"])
    return int(slowest >= TARGET_SECONDS)


if __name__ == "__main__":
    sys.exit(main())
