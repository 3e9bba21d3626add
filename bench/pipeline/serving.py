"""What one `serve` is like: how soon it screens an upload, and how much memory it keeps."""

import os
import signal
import statistics
import time
from pathlib import Path

import httpx

from bench.pipeline.verdicts import verdict
from bench.rig import papers
from bench.rig.papers import Paper
from bench.rig.site import Site, new_site, screened, upload
from reviews.invoices.models import Invoice
from reviews.invoices.services import documents
from reviews.processing.models import Job, Stage
from tests.support.machine import family, wait_until

UPLOADS = 20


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
