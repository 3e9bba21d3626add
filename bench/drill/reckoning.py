"""What became of everything that was sent."""

from collections import Counter, defaultdict
from collections.abc import Collection

from django.db.models import Count

from bench.drill.sender import Sender
from bench.rig.site import Site
from reviews.audit.models import Event
from reviews.core.retry import MAX_ATTEMPTS
from reviews.invoices.models import WORKING, Invoice, Reason, State
from reviews.notifications.models import Delivery
from reviews.processing.models import Job

Status = Delivery.Status


def unfinished(site: Site) -> list[str]:
    inbox = site.installation.inbox
    return [
        *(path.name for path in (*inbox.glob("*.pdf"), *inbox.glob(".taking/*/*"))),
        *Invoice.objects.filter(state__in=WORKING).values_list("file_name", flat=True),
        *map(str, Job.objects.all()),
        *map(str, Delivery.objects.filter(status=Status.PENDING)),
    ]


def problems(site: Site, sender: Sender, poison: Collection[str]) -> dict[str, list[str]]:
    """Each list must be empty."""
    rows = defaultdict(list)
    for invoice in Invoice.objects.select_related("document"):
        if invoice.document.sha256 == sender.hashes[invoice.file_name]:
            rows[invoice.file_name].append(invoice)
    firsts = {name: found[0] for name, found in rows.items()}
    moves = Event.objects.filter(from_state__in=WORKING).values("invoice", "from_state").order_by()
    mails = Counter(mail["Message-ID"] for mail in site.postbox.mails)
    missing_mails = Delivery.objects.filter(status=Status.SENT).count() - len(mails)
    audit = site.installation.run("verify_audit", check=False)
    return {
        "lost": [name for name in sender.hashes if name not in rows],
        "doubled": [name for name, found in rows.items() if _is_doubled(found, sender.times_sent[name])],
        "stages done twice": [str(move) for move in moves.annotate(times=Count("pk")).filter(times__gt=1)],
        "stuck": unfinished(site),
        "failed wrongly": [
            f"{name}: {invoice.failure_message}"
            for name, invoice in firsts.items()
            if invoice.failure_reason not in ("", Reason.ATTEMPTS_EXHAUSTED, Reason.NOT_AN_INVOICE)
        ],
        "bad files not stopped": [
            name for name in poison if name in firsts and firsts[name].failed_attempts != MAX_ATTEMPTS
        ],
        "mails sent twice": [key for key, times in mails.items() if times > 1],
        "mails lost": ["marked as sent"] * missing_mails
        + [delivery.last_error for delivery in Delivery.objects.filter(status=Status.FAILED)],
        "verify_audit findings": [audit.stderr] if audit.returncode else [],
    }


def account(site: Site, sender: Sender, poison: Collection[str]) -> list[str]:
    """What is worth knowing, and is no failure."""
    originals = Invoice.objects.filter(duplicate_of=None)
    ends = Counter(reason or state for state, reason in originals.values_list("state", "failure_reason"))
    exhausted = originals.filter(failure_reason=Reason.ATTEMPTS_EXHAUSTED)
    attempts = Event.objects.filter(action="attempt_failed").exclude(invoice__file_name__in=poison)
    in_doubt = Delivery.objects.filter(status__in=[Status.SENDING, Status.UNKNOWN]).count()
    return [
        f"{len(sender.hashes):,} files: {_listed(ends)}",
        *(f"{invoice.file_name}: {invoice.failure_message}" for invoice in exhausted),
        f"Honest invoices that ran out of attempts: {exhausted.exclude(file_name__in=poison).count()}",
        f"Attempts that they lost: {_listed(Counter(event.note for event in attempts)) or 0}",
        f"Uploads sent again after no answer, and closed as copies: {Invoice.objects.count() - ends.total()}",
        f"Mails received: {len(site.postbox.mails):,}; cut off while sending, and not repeated: {in_doubt}",
    ]


def _is_doubled(rows: list[Invoice], times_sent: int) -> bool:
    """A file that was sent again may have a second row, which must have closed itself."""
    return len(rows) > times_sent or any(row.state != State.FAILED or not row.closed_at for row in rows[1:])


def _listed(counts: Counter[str]) -> str:
    return ", ".join(f"{count:,} {what}" for what, count in counts.most_common())
