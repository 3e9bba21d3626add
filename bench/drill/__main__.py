"""Run `python -m bench.drill small` or `large`. It exits with 1 when a promise is broken."""

import argparse
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import count, islice
from random import Random

from django.db.models import QuerySet
from django.utils import timezone

from bench.drill import poison, reckoning
from bench.drill.faults import FAULTS, OUTAGES, REDIS_IS_DOWN, Fault, Plant, kill_a_worker, kill_everything
from bench.drill.sender import Sender
from bench.rig import papers
from bench.rig.papers import Paper
from bench.rig.site import SIZES, new_site, screened
from reviews.audit.models import Event
from reviews.processing.models import Job, Stage

MOST_SECONDS_TO_RESUME = 60
PATIENCE_SECONDS = 240  # Without progress, after which whatever is left counts as stuck.
INVOICES_A_ROUND = 1000  # In a round, each fault strikes once.
SCANNED = 100  # One invoice in so many.


@dataclass(frozen=True)
class Pace:
    invoices: int
    outage_seconds: int
    reading_seconds: int
    is_timed: bool  # Otherwise waits for retries and dead workers' leases are cut short.


FULL = Pace(invoices=2000, outage_seconds=40, reading_seconds=120, is_timed=True)
SHORT = Pace(invoices=40, outage_seconds=1, reading_seconds=5, is_timed=False)


class Drill:
    def __init__(self, plant: Plant, pace: Pace, seed: int) -> None:
        self.plant, self.pace, self.rng, self.sender = plant, pace, Random(seed), Sender(plant)
        self.bad_files = {
            paper.name: paper for paper in (poison.hangs_the_parser(), poison.kills_the_parser())
        }
        self.papers = (papers.invoice(n, seed=seed, scanned=n % SCANNED == SCANNED - 1) for n in count())
        self.refused_uploads: list[str] = []
        self.slow_restarts: list[str] = []

    def run(self, faults: list[Fault]) -> None:
        self.sender.send(self.bad_files.values())
        rounds = max(self.pace.invoices // INVOICES_A_ROUND, 1)
        faults = [fault for _ in range(rounds) for fault in self.rng.sample(faults, len(faults))]
        for index, fault in enumerate(faults):
            share = len(range(index, self.pace.invoices, len(faults)))
            self._strike(fault, list(islice(self.papers, share)))
        self._wait_until(lambda: not reckoning.unfinished(self.plant.site))

    def _strike(self, fault: Fault, batch: list[Paper]) -> None:
        """The fault strikes while the batch is both arriving and being read."""
        name, (during, after, *rest) = fault.__name__.replace("_", " "), batch
        self._wait_until(lambda: self._honest_jobs().count() < 10)
        goal = screened() + self.rng.randint(0, len(rest) // 10)
        with ThreadPoolExecutor(1) as thread:
            sending = thread.submit(self.sender.send, rest)
            self._wait_until(lambda: screened() >= goal and (self._in_hand() or sending.done()))
            interrupted = self._in_hand()
            with fault(self.plant):
                if fault in REDIS_IS_DOWN and not self.sender.upload(during):
                    self.refused_uploads.append(name)
                time.sleep(self.pace.outage_seconds if fault in OUTAGES else 0)
                restarted_at = timezone.now()
                if not self.pace.is_timed and fault in (kill_a_worker, kill_everything):
                    Job.objects.exclude(token=None).update(due_at=restarted_at)
            self.sender.send([after] if during.name in self.sender.hashes else [during, after])
            read_since = Event.objects.filter(action="read", at__gt=restarted_at)
            self._wait_until(lambda: read_since.exists() and not interrupted & self._in_hand())
            seconds = (timezone.now() - restarted_at).total_seconds()
            sending.result()
        if self.pace.is_timed and seconds > MOST_SECONDS_TO_RESUME:
            self.slow_restarts.append(name)
        print(f"{name:<20} work resumed in {seconds:4.1f} s, with {screened():,} screened", flush=True)

    def _honest_jobs(self) -> QuerySet[Job]:
        return Job.objects.exclude(invoice__file_name__in=self.bad_files).exclude(stage=Stage.OCR)

    def _in_hand(self) -> set[object]:
        """The tokens of the leases. One that a dead worker held stays until the sweeper ends it."""
        return set(self._honest_jobs().exclude(token=None).values_list("token", flat=True))

    def _wait_until(self, condition: Callable[[], object]) -> None:
        done, progress_at = screened(), time.monotonic()
        while not condition() and time.monotonic() - progress_at < PATIENCE_SECONDS:
            time.sleep(0.2)
            if not self.pace.is_timed:
                Job.objects.filter(token=None, due_at__gt=timezone.now()).update(due_at=timezone.now())
            if (now_done := screened()) > done:
                done, progress_at = now_done, time.monotonic()


def main() -> bool:
    parser = argparse.ArgumentParser(prog="python -m bench.drill")
    parser.add_argument("size", choices=SIZES)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument(
        "--invoices", type=int, help=f"instead of {FULL.invoices:,}; at least {SHORT.invoices}"
    )
    parser.add_argument("--short", action="store_true", help="few invoices, brief faults and no timing")
    parser.add_argument("--log", type=argparse.FileType("w"), help="keep what InvoiceFlow's processes print")
    options = parser.parse_args()
    pace = SHORT if options.short else FULL
    pace = replace(pace, invoices=max(options.invoices or pace.invoices, SHORT.invoices))
    print(f"{pace.invoices:,} invoices on {SIZES[options.size]}, seed {options.seed}", flush=True)
    with new_site(options.size, INVOICEFLOW_READING_SECONDS=str(pace.reading_seconds)) as site:
        papers.put_suppliers_on_file(pace.invoices, seed=options.seed)
        drill = Drill(Plant.start(site), pace, options.seed)
        try:
            drill.run(FAULTS[options.size])
        finally:
            if options.log:
                options.log.write(site.installation.output)
        problems = reckoning.problems(site, drill.sender, drill.bad_files)
        print(*reckoning.account(site, drill.sender, drill.bad_files), sep="\n")
    if site.redis:
        problems["uploads refused while Redis was down"] = drill.refused_uploads
    if pace.is_timed:
        problems[f"restarts slower than {MOST_SECONDS_TO_RESUME} s"] = drill.slow_restarts
    for what, found in problems.items():
        print(f"{'FAILED' if found else 'passed'}: {len(found)} {what}", *found[:10], sep="\n    ")
    return not any(problems.values())


if __name__ == "__main__":
    sys.exit(not main())
