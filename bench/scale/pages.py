"""Timing each page at both sizes, turn and turn about."""

import time
from datetime import UTC, datetime, timedelta
from statistics import median
from typing import Any

import httpx

from bench.scale.filled import Filled

QUICK_MS, MOST_TIMES = 100, 2


def addresses(facts: dict[str, Any]) -> dict[str, str]:
    today = datetime.now(UTC).date()
    year = f"received_from={today - timedelta(363)}&received_to={today}"
    month = f"first={today - timedelta(400)}&last={today - timedelta(370)}"
    lists = {
        "all": "",
        "page 20": "page=20",
        "paid": "state=paid",
        "in review": "state=needs_review",
        "overdue": "due=overdue",
        "in dollars": "currency=USD",
        "largest supplier": f"supplier={facts['large_supplier_id']}",
        "skipped review in 52 weeks": f"route=straight&{year}",
        "due date corrected in 52 weeks": f"corrected=due_date&{year}",
        "rejected": "reason=rejected",
        "7 days in approval": "state=awaiting_approval&min_days=7",
        **{f"by {sort}": f"sort={sort}" for sort in ("supplier", "state", "-date", "due", "-total")},
        "paid, by -total": "state=paid&sort=-total",
    }
    searches = {
        "largest supplier": facts["large_supplier"],
        "20th supplier": facts["middling_supplier"],
        "smallest supplier": facts["small_supplier"],
        "number": facts["number"],
        "part of a number": facts["number"][-5:],
        "amount": facts["amount"],
        "rare word": facts["rare_word"],
        "200th word": facts["middling_word"],
        "commonest goods": facts["common_word"],
        "word on every invoice": "invoice",
        "that word, in review": "invoice&state=needs_review",
        "supplier and word": f"{facts['middling_supplier'].split()[0]} {facts['middling_word']}",
        "no hit": "zeppelin",
    }
    return {
        "Home": "/",
        "Review queue": "/review/",
        "Approval queue": "/approvals/",
        "Payment queue": "/payments/",
        "Failure queue": "/failures/",
        **{f"List: {name}": f"/invoices/?{query}" for name, query in lists.items()},
        **{f"Search: {name}": f"/invoices/?q={text}" for name, text in searches.items()},
        "Invoice": f"/invoices/{facts['paid']}/",
        "Review page": f"/review/{facts['in_review']}/",
        "Approve page": f"/approvals/{facts['to_approve']}/",
        "Suppliers": "/suppliers/",
        "Largest supplier": f"/suppliers/{facts['large_supplier_id']}/",
        "Audit trail": "/audit/",
        "Audit trail: a person": f"/audit/?person={facts['reviewer']}",
        "Audit trail: an action": "/audit/?action=reject",
        "Audit trail: a month": f"/audit/?{month}",
        **{f"Dashboard: {days} days": f"/dashboard/?days={days}" for days in (7, 30, 91, 364)},
    }


def addresses_with_no_target() -> dict[str, str]:
    return {
        "API: invoices": "/api/v1/invoices",
        "API: paid invoices": "/api/v1/invoices?state=paid",
        "API: events": "/api/v1/events",
        "Status": "/status/",
        "Metrics": "/metrics",
        "Month end": f"/ledger/month-end/?day={datetime.now(UTC).date() - timedelta(3)}",
        "Ledger": "/ledger/",
    }


def compare(small: Filled, large: Filled, *, rounds: int) -> bool:
    """Prints the median of each. The first round only warms up."""
    others = addresses_with_no_target()
    sites = [(site.client(), addresses(site.facts) | others) for site in (small, large)]
    taken: dict[str, tuple[list[float], ...]] = {name: ([], []) for name in sites[0][1]}
    for _ in range(1 + rounds):
        for name, both in taken.items():
            for (client, pages), times in zip(sites, both, strict=True):
                times.append(_milliseconds(client, pages[name]))
    print(f"\n{'Page, in ms':40}{small.size:>9,}{large.size:>9,}{'Ratio':>7}")
    verdicts = []
    for name, both in taken.items():
        few, many = (median(times[1:]) for times in both)
        verdict = "" if name in others else "met" if many <= max(QUICK_MS, MOST_TIMES * few) else "MISSED"
        verdicts.append(verdict != "MISSED")
        print(f"{name:40}{few:9.0f}{many:9.0f}{many / few:7.1f}  {verdict}")
    return all(verdicts)


def _milliseconds(client: httpx.Client, address: str) -> float:
    began = time.perf_counter()
    response = client.get(address).raise_for_status()
    taken = 1000 * (time.perf_counter() - began)
    if response.history and address != "/review/":
        raise RuntimeError(f"{address} led to {response.url}.")
    return taken
