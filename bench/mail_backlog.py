"""Measures the memory of a poller that takes in a backlog from Dovecot on loopback. No PDF is read.

Run `python -m bench.mail_backlog [MAILS]`. It exits with 1 when the target is missed.
"""

import random
import resource
import socket
import sys
import time

from django.conf import settings
from django.core.management import call_command
from tqdm import tqdm

import bench.rig  # noqa: F401 - it sets Django up.
from reviews.intake.models import Mailbox
from reviews.intake.services import mailboxes
from reviews.invoices.models import Invoice
from reviews.invoices.services.enqueue import without_waking_workers
from tests.support.servers import Dovecot, make_certificate, make_mail, running_dovecot

ATTACHMENT_BYTES = 20_000
MOST_GROWTH_MEGABYTES = 10  # Of the peak, after the first tenth of the backlog.


def peak_megabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (
        1024**2 if sys.platform == "darwin" else 1024
    )


def fill(server: Dovecot, count: int) -> None:
    rng = random.Random(1)
    with server.client() as client:
        client.sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # Or each append waits 40 ms.
        for number in tqdm(range(count), "Delivering", disable=None, leave=False):
            pdf = b"%PDF-1.7\n" + rng.randbytes(ATTACHMENT_BYTES) + b"\n%%EOF\n"
            client.append("INBOX", None, None, make_mail({f"{number}.pdf": pdf}))


def take_in(server: Dovecot, count: int) -> bool:
    mailbox, started, peaks = Mailbox.objects.create(**server.values()), time.process_time(), []
    mailboxes.POLL_SECONDS = 1  # Short turns, so that memory is sampled often.
    with without_waking_workers(), tqdm(total=count, desc="Taking in", disable=None, leave=False) as progress:
        while mailboxes.due_mailboxes().exists():
            mailboxes.poll(mailbox_id=mailbox.pk)
            peaks.append((Invoice.objects.count(), peak_megabytes()))
            progress.update(peaks[-1][0] - progress.n)
    (early, before), (taken, after) = next((p for p in peaks if p[0] >= count / 10), peaks[-1]), peaks[-1]
    milliseconds = (time.process_time() - started) / count * 1000
    print(f"{taken:,} invoices from {count:,} mails, {milliseconds:.0f} CPU ms each")
    print(f"Peak memory: {before:.0f} MB after {early:,} mails, {after:.0f} MB after {taken:,}")
    return taken == count and after - before <= MOST_GROWTH_MEGABYTES


def main(count: int) -> bool:
    call_command("migrate", verbosity=0)
    with running_dovecot(make_certificate(settings.HOME / "server.pem")) as server:
        fill(server, count)
        return take_in(server, count)


if __name__ == "__main__":
    sys.exit(not main(int(sys.argv[1]) if len(sys.argv) > 1 else 5000))
