"""Time and peak memory of backup, restore and verify_audit, and the time of a scrape, at a given size.

    python bench/backups.py [--invoices 200000] [--database-url URL]

The installation is on SQLite. It is restored into SQLite, or into the empty PostgreSQL database at the URL.
Its invoices are thin: each has a 1 kB file, a stub of a reading, and three chained events.
"""

import argparse
import hashlib
import os
import random
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor

import django
import msgspec
from django.conf import settings
from django.core.management import call_command
from django.db import transaction
from django.utils import timezone

from invoiceflow import home

BATCH = 2000


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--invoices", type=int, default=200_000)
    parser.add_argument("--database-url", default="")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(INVOICEFLOW_HOME=f"{folder}/old", DATABASE_URL="", INVOICEFLOW_S3_BUCKET="")
        with ProcessPoolExecutor(1) as apart:  # A child's peak memory starts at its parent's.
            apart.submit(prepare, options.invoices).result()
        measure("backup", f"{folder}/backup.tar.gz")
        measure("verify_audit")
        os.environ.update(INVOICEFLOW_HOME=f"{folder}/new", DATABASE_URL=options.database_url)
        measure("restore", f"{folder}/backup.tar.gz")


def prepare(count):
    home.prepare()
    django.setup()
    call_command("migrate", verbosity=0)
    fill(count)
    scrape()


def fill(count):
    from reviews.models import AuditHead  # noqa: PLC0415 - it needs Django to be set up.

    head = AuditHead.load()
    for first in range(1, count + 1, BATCH):
        rows = {}
        for pk in range(first, min(first + BATCH, count + 1)):
            for model, values in one_invoice(pk, head):
                rows.setdefault(model, []).append(values)
        with transaction.atomic():
            for model, values in rows.items():
                insert(model, values)
    head.save()


def one_invoice(pk, head):
    from reviews.rules import chain  # noqa: PLC0415
    from reviews.rules.canonical import canonical_text, digest  # noqa: PLC0415

    content, now = random.Random(pk).randbytes(1000), timezone.now().isoformat(timespec="microseconds")
    sha256, is_failed = hashlib.sha256(content).hexdigest(), pk % 10 == 0
    path = settings.MEDIA_ROOT / "originals" / sha256[:2] / sha256
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    state = "failed" if is_failed else "needs_review"
    failure = {"failure_reason": "duplicate", "closed_at": now} if is_failed else {}
    yield "Document", {"id": pk, "sha256": sha256, "size": len(content)}
    yield "Invoice", {"id": pk, "document_id": pk, "state": state, **failure}
    yield "StoredReading", {"invoice_id": pk, "result_json": "{}"}
    moves = (("receive", "", "received"), ("read", "received", "extracted"), ("screen", "extracted", state))
    for action, source, target in moves:
        head.number += 1
        row = {"number": head.number, "at": now, "actor_id": None, "action": action, "invoice_id": pk}
        data = {"sha256": sha256, "reading_sha256": digest("{}")}
        text = canonical_text({**row, "subject": "", "from": source, "to": target, "data": data})
        head.hash = chain.next_hash(head.hash, digest(text))
        yield "Event", {**row, "from_state": source, "to_state": target, "text": text, "hash": head.hash}
        if source:
            stay = {"invoice_id": pk, "state": source, "ended_at": now, "milliseconds": pk % 900}
            yield "Stay", {"id": head.number, **stay}


def insert(name, rows):
    from reviews.services.backups import tables  # noqa: PLC0415

    model = django.apps.apps.get_model("reviews", name)
    defaults = {column: field.get_default() for column, field in tables.fields(model).items()}
    defaults = {column: "[]" if value == [] else value for column, value in defaults.items()}
    tables.load(model, tuple(defaults), [msgspec.json.encode([*(defaults | row).values()]) for row in rows])


def scrape():
    from reviews.web.metrics import Figures  # noqa: PLC0415

    spent = []
    for _ in range(5):
        started = time.process_time()
        list(Figures().collect())
        spent.append(time.process_time() - started)
    print(f"metrics: {1000 * sorted(spent)[2]:.0f} ms of CPU, the median of 5", flush=True)


def measure(*arguments):
    started = time.monotonic()
    with subprocess.Popen([sys.executable, "-m", "invoiceflow", *arguments]) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{arguments[0]} failed.")
    seconds, cpu = time.monotonic() - started, usage.ru_utime + usage.ru_stime
    print(f"{arguments[0]}: {seconds:.0f} s, {cpu:.0f} s of CPU, {usage.ru_maxrss / 1024:.0f} MB", flush=True)


if __name__ == "__main__":
    main()
