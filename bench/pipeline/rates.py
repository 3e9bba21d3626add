"""Invoices a second: through `extract` alone, through one worker and through two."""

import os
import statistics
import subprocess
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from django.db.models import Max, Min

from bench.pipeline.verdicts import verdict
from bench.rig import papers
from bench.rig.papers import Paper
from bench.rig.site import new_site, screened
from reviews.audit.models import Event
from reviews.invoices.models import Invoice, Route
from tests.support.machine import Server, family, wait_until

INVOICES = 200
WARM_UP = 30
ROUNDS = 4  # A shared machine's speed drifts, so the three take turns, in an order that is then reversed.
TICKS_A_SECOND = os.sysconf("SC_CLK_TCK")


def throughput(size: str, folder: Path | None = None) -> bool:
    """Each worker, with its child processes, is held to a core of its own, as on a machine of its own."""
    cores = sorted(os.sched_getaffinity(0))[:2]
    timed = papers.text_pdfs_in(folder) if folder else [*map(papers.invoice, range(INVOICES))]
    if len(timed) < WARM_UP:
        raise SystemExit(f"{folder} has {len(timed)} text PDFs, and {WARM_UP} are needed.")
    batch = [*map(papers.invoice, range(INVOICES, INVOICES + WARM_UP)), *timed]
    one, two, alone = [], [], []
    turns = [
        lambda: one.append(_pipeline_rate(size, batch, cores[:1])),
        lambda: two.append(_pipeline_rate(size, batch, cores)),
        lambda: alone.append(_extract_rate(batch, cores)),
    ]
    for _ in range(ROUNDS):
        for turn in turns:
            turn()
        turns.reverse()
    print(f"Two workers, over all rounds: {statistics.harmonic_mean(two):.1f} a second")
    verdicts = [
        _compare("Intake to screened, against extract", two, alone, target=0.5),
        _compare("Two workers, against one", two, one, target=1.6),
    ]
    return all(verdicts)


def _compare(title: str, rates: Sequence[float], others: Sequence[float], *, target: float) -> bool:
    """By the time that all the rounds took together."""
    print("Each round:", *(f"{rate / other:.2f}" for rate, other in zip(rates, others, strict=True)))
    ratio = statistics.harmonic_mean(rates) / statistics.harmonic_mean(others)
    return verdict(title, f"{ratio:.2f}", f"{target} or more", ratio >= target)


def _extract_rate(batch: Sequence[Paper], cores: Sequence[int]) -> float:
    def seconds(core: int, files: Sequence[Path]) -> float:
        command = ["taskset", "--cpu-list", str(core), *site.installation.command, "extract", *files]
        with subprocess.Popen(command, stdout=subprocess.PIPE, env=site.installation.environment) as process:
            times = [time.monotonic() for _ in process.stdout]
        return times[-1] - times[WARM_UP // len(cores) - 1]

    with new_site("small") as site, ThreadPoolExecutor() as threads:
        files = [paper.save_in(site.installation.folder) for paper in batch]
        shares = [files[index :: len(cores)] for index in range(len(cores))]
        rate = (len(batch) - WARM_UP) / statistics.mean(threads.map(seconds, cores, shares))
    print(f"extract on {len(cores)} cores: {rate:.1f} a second")
    return rate


def _pipeline_rate(size: str, batch: Sequence[Paper], cores: Sequence[int]) -> float:
    def take_in(part: Sequence[Paper]) -> None:
        files, goal = [paper.save_in(site.installation.folder) for paper in part], screened() + len(part)
        site.installation.run("ingest", *files)
        wait_until(lambda: screened() == goal, "the workers", seconds=600, pause=0.5)

    with _held_to(cores), new_site(size) as site:
        papers.put_on_file(paper.supplier for paper in batch)
        papers.confirm_an_earlier_invoice(papers.SUPPLIERS)
        workers = []
        for core in cores:
            with _held_to([core]):
                workers.append(site.start("worker", *([] if workers else ["--beat"])))
        wait_until(lambda: all(family(worker.pid) for worker in workers), "the readers")
        take_in(batch[:WARM_UP])
        before, start = Event.objects.count(), _cpu_seconds(workers)
        take_in(batch[WARM_UP:])
        spent = _cpu_seconds(workers) - start
        span = Event.objects.filter(number__gt=before).aggregate(first=Min("at"), last=Max("at"))
        routes = Counter(
            Invoice.objects.order_by("-pk").values_list("route", flat=True)[: len(batch) - WARM_UP]
        )
    timed = len(batch) - WARM_UP
    rate = timed / (span["last"] - span["first"]).total_seconds()
    cost = ", ".join(f"{1000 * each / timed:.0f} ms in the {part}" for part, each in spent.items())
    print(f"Workers on {len(cores)} of them: {rate:.1f} a second; CPU for each invoice: {cost}")
    print(f"  {routes[Route.STRAIGHT]} of {timed} skipped review")
    return rate


@contextmanager
def _held_to(cores: Sequence[int]) -> Iterator[None]:
    """This process, and those that it starts meanwhile."""
    usual = os.sched_getaffinity(0)
    os.sched_setaffinity(0, cores)
    try:
        yield
    finally:
        os.sched_setaffinity(0, usual)


def _cpu_seconds(workers: Sequence[Server]) -> Counter[str]:
    seconds: Counter[str] = Counter()
    for worker in workers:
        for pid in (worker.pid, *family(worker.pid)):
            times = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
            seconds["worker" if pid == worker.pid else "reader"] += sum(map(int, times)) / TICKS_A_SECOND
    return seconds
