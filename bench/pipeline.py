"""Measures the pipeline on real processes: throughput, latency, idle memory and the write lock's ceiling.

Run `python -m bench.pipeline MEASURE`, on Linux with two cores or more. It exits with 1 when a target is
missed. docs/benchmarks.md gives the methods.
"""

import argparse
import os
import signal
import statistics
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from unittest import mock

import httpx
from django.db import connection, transaction
from django.db.models import Max, Min

from bench.rig import papers
from bench.rig.papers import Paper
from bench.rig.site import SIZES, Site, new_site, screened, upload
from reviews.models import Delivery, Event, Invoice, Job, Stage
from reviews.services import deliveries, documents
from tests.support import invoices as life
from tests.support.bills import make_bill
from tests.support.machine import Server, family, wait_until

THROUGHPUT_INVOICES, WARM_UP, UPLOADS, LIVES, RUN_SIZE = 150, 6, 20, 100, 25
TICKS_A_SECOND = os.sysconf("SC_CLK_TCK")


def verdict(what: str, figure: str, target: str, is_met: bool) -> bool:
    print(f"{what:<48}{figure:>12}   target {target:<14}{'met' if is_met else 'MISSED'}")
    return is_met


def throughput(size: str) -> bool:
    """Each worker, with its child processes, is held to a core of its own, as on a machine of its own."""
    cores = sorted(os.sched_getaffinity(0))[:2]
    batch = [papers.invoice(index) for index in range(WARM_UP + THROUGHPUT_INVOICES)]
    alone, one, two = _extract_rate(batch, cores), *(_pipeline_rate(size, batch, cores[:n]) for n in (1, 2))
    return all(
        [
            verdict(
                "Intake to screened, against extract", f"{two / alone:.2f}", "0.5 or more", two >= alone / 2
            ),
            verdict("Two workers, against one", f"{two / one:.2f}", "1.6 or more", two >= 1.6 * one),
        ]
    )


def _extract_rate(batch: Sequence[Paper], cores: Sequence[int]) -> float:
    def seconds(core: int, files: Sequence[Path]) -> float:
        command = ["taskset", "--cpu-list", str(core), *site.installation.command, "extract", *files]
        with subprocess.Popen(command, stdout=subprocess.PIPE, env=site.installation.environment) as process:
            times = [time.monotonic() for _ in process.stdout]
        return times[-1] - times[WARM_UP // len(cores) - 1]

    with new_site("small") as site, ThreadPoolExecutor() as threads:
        files = [paper.save_in(site.installation.folder) for paper in batch]
        shares = [files[index :: len(cores)] for index in range(len(cores))]
        rate = THROUGHPUT_INVOICES / statistics.mean(threads.map(seconds, cores, shares))
    print(f"extract on {len(cores)} cores: {rate:.1f} a second")
    return rate


def _pipeline_rate(size: str, batch: Sequence[Paper], cores: Sequence[int]) -> float:
    def take_in(part: Sequence[Paper]) -> None:
        files, goal = [paper.save_in(site.installation.folder) for paper in part], screened() + len(part)
        site.installation.run("ingest", *files)
        wait_until(lambda: screened() == goal, "the workers", seconds=600, pause=0.5)

    with _held_to(cores), new_site(size) as site:
        papers.put_suppliers_on_file(len(batch))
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
    rate = THROUGHPUT_INVOICES / (span["last"] - span["first"]).total_seconds()
    cost = ", ".join(
        f"{1000 * each / THROUGHPUT_INVOICES:.0f} ms in the {part}" for part, each in spent.items()
    )
    print(f"Workers on {len(cores)} of them: {rate:.1f} a second; CPU for each invoice: {cost}")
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


def latency(size: str) -> bool:
    def seconds_until_screened(paper: Paper) -> float:
        started, row = time.time(), Invoice.objects.filter(file_name=paper.name)
        assert upload(client, url, paper)
        wait_until(lambda: not Job.objects.filter(invoice__in=row).exists(), paper.name, pause=0.02)
        seconds = time.time() - started
        time.sleep(0.5)
        return seconds

    batch = [papers.invoice(index) for index in range(2 * UPLOADS)]
    pile = [papers.invoice(index, scanned=True) for index in range(2 * UPLOADS, 3 * UPLOADS)]
    with new_site(size) as site:
        papers.put_suppliers_on_file(len(batch))
        _, url, client = _serve(site)
        idle = [*map(seconds_until_screened, batch[:UPLOADS])]
        assert all(upload(client, url, paper) for paper in pile)
        wait_until(lambda: not Job.objects.filter(stage=Stage.READ).exists(), "the scans to be opened")
        busy = [*map(seconds_until_screened, batch[UPLOADS:])]
        waiting = Job.objects.filter(stage=Stage.OCR).count()
    print(f"Idle: the first took {idle[0]:.2f} s, and the median {statistics.median(idle):.2f} s")
    print(
        f"Behind {len(pile)} scans, of which {waiting} still waited at the end: "
        f"median {statistics.median(busy):.2f} s, slowest {max(busy):.2f} s"
    )
    return verdict(f"Upload to screened, slowest of {UPLOADS}", f"{max(idle):.2f} s", "1 s", max(idle) <= 1)


def memory(size: str) -> bool:
    def measure(when: str) -> bool:
        rss, pss = (sum(_megabytes(pid, kind) for pid in (serve, *family(serve))) for kind in ("Rss", "Pss"))
        return verdict(f"RSS {when} (PSS {pss:.0f} MB)", f"{rss:.0f} MB", "400 MB", rss < 400)

    batch = [papers.invoice(index, scanned=index == UPLOADS) for index in range(UPLOADS + 1)]
    with new_site(size) as site:
        papers.put_suppliers_on_file(len(batch))
        serve, url, client = _serve(site)
        results = [measure("after signing in")]
        assert all(upload(client, url, paper) for paper in batch)
        wait_until(lambda: screened() == len(batch), "the workers", pause=0.5)
        for path in ("/", "/invoices/", "/invoices/1/", "/invoices/1/pages/1/"):
            client.get(url + path).raise_for_status()
        time.sleep(pause := documents.IDLE_SECONDS + 5)
        results.append(measure(f"{pause} s after work with OCR"))
        started = time.monotonic()
        os.kill(serve, signal.SIGINT)
        os.waitid(os.P_PID, serve, os.WEXITED | os.WNOWAIT)
        print(f"Ctrl-C took {time.monotonic() - started:.1f} s")
    return all(results)


def _megabytes(pid: int, kind: str) -> float:
    figures = Path(f"/proc/{pid}/smaps_rollup").read_text().partition(f"\n{kind}:")[2]
    return int(figures.split()[0]) * 1024 / 1e6


def _serve(site: Site) -> tuple[int, str, httpx.Client]:
    """The process id, the address and a client that is signed in, once `serve` has come to rest."""
    serve, url = site.start_web("serve")
    client = site.sign_in(url)
    wait_until(lambda: any("sandbox" in line for line in family(serve.pid).values()), "the reader")
    time.sleep(5)
    return serve.pid, url, client


def lock(size: str) -> bool:
    """Counts every transaction and lone write. On PostgreSQL a few of those need not wait for the lock."""
    spent: Counter[str] = Counter()
    with new_site(size):
        papers.put_suppliers_on_file(papers.SUPPLIERS)
        life.the_supplier()
        timed = partial(_while_writing, spent)
        for _ in range(LIVES // RUN_SIZE):
            approved = []
            for bill in (make_bill() for _ in range(RUN_SIZE)):
                invoice = timed("receive and read", life.extracted, bill, unsure=["total"])
                invoice = timed("screen", life.run, invoice, Stage.SCREEN)
                invoice = timed("correct", life.correct, invoice, confirm=["total"], waive="Checked.")
                approved.append(timed("approve", life.decide, timed("submit", life.submit, invoice)))
            timed("export", life.export, *approved)
            for invoice in approved:
                timed("mark as paid", life.settle, life.fresh(invoice))
        for delivery in Delivery.objects.all():
            timed("send mail", deliveries.deliver, delivery_id=delivery.pk)
    for step, seconds in spent.items():
        print(f"{step:<20}{1000 * seconds / LIVES:6.1f} ms")
    print(f"{'a whole life':<20}{1000 * spent.total() / LIVES:6.1f} ms")
    ceiling, needed = 3600 * LIVES / spent.total(), 20_000 / 40  # A large team's week, in its office hours.
    return verdict(
        "Invoices an hour, at the most", f"{ceiling:,.0f}", f"{needed:.0f} or more", ceiling >= needed
    )


def _while_writing(spent: Counter[str], step: str, act: Callable, *args: object, **kwargs: object) -> object:
    @contextmanager
    def clock(runs: bool) -> Iterator[None]:
        started = time.perf_counter()
        yield
        spent[step] += (time.perf_counter() - started) * runs

    @contextmanager
    def timed_atomic(
        *args: object, atomic: Callable = transaction.atomic, **kwargs: object
    ) -> Iterator[None]:
        with clock(not connection.in_atomic_block), atomic(*args, **kwargs):
            yield

    def timed_write(execute: Callable, sql: str, *rest: object) -> object:
        with clock(not connection.in_atomic_block and sql.startswith(("INSERT", "UPDATE", "DELETE"))):
            return execute(sql, *rest)

    with mock.patch.object(transaction, "atomic", timed_atomic), connection.execute_wrapper(timed_write):
        return act(*args, **kwargs)


def main() -> bool:
    measures = {measure.__name__: measure for measure in (throughput, latency, memory, lock)}
    parser = argparse.ArgumentParser(prog="python -m bench.pipeline")
    parser.add_argument("measure", choices=measures)
    parser.add_argument("size", choices=SIZES, nargs="?", default="small")
    options = parser.parse_args()
    print(f"On {SIZES[options.size]}, with a load average of {os.getloadavg()[0]:.1f}")
    return measures[options.measure](options.size)


if __name__ == "__main__":
    sys.exit(not main())
