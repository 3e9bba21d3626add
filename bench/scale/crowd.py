"""Twenty people at once, with no pause between clicks: half review and half approve, and all look around."""

import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from random import Random
from statistics import quantiles

import httpx
from lxml import html

from bench.scale.filled import Filled
from bench.scale.pages import addresses

_COMPLAINTS = "//*[@id='toasts']//div[@class='banner error']"


class Person:
    def __init__(self, site: Filled, role: str, session: str, seed: int) -> None:
        self.client, self.rng, self.role = site.client(session), Random(seed), role
        pages = addresses(site.facts)
        self.searches = [url for name, url in pages.items() if name.startswith("Search")]
        self.others = [url for name, url in pages.items() if name.startswith(("Home", "List", "Dashboard"))]
        self.done, self.errors, self.seconds = Counter[str](), list[str](), list[float]()

    def work(self, until: float) -> None:
        job = self.review if self.role == "reviewer" else self.approve
        tasks = [job, job, job, self.comment, self.hold, self.search, self.browse]
        while time.monotonic() < until:
            try:
                self.done[self.rng.choice(tasks)()] += 1
            except httpx.HTTPError as error:
                self.errors.append(f"{error.request.url}: {error!r}")

    def review(self) -> str:
        page = self._ask("GET", "/review/")
        doubts = html.fromstring(page.text).xpath("//input[@name='confirmed']/@value")
        return self._send(page, "revision", "reviewed", confirmed=doubts, action="submit")

    def approve(self) -> str:
        page = self._ask("GET", f"/approvals/{self._pick('awaiting_approval')}/")
        return self._send(page, "digest", "approved", verdict="approve", note="Agreed.")

    def comment(self) -> str:
        page = self._ask("GET", f"/invoices/{self._pick('needs_review')}/")
        return self._send(page, "text", "commented", text="@manager Is this ours?")

    def hold(self) -> str:
        page = self._ask("GET", f"/invoices/{self._pick('payment_ready')}/hold/")
        until = datetime.now(UTC).date() + timedelta(7)
        return self._send(page, "until", "held", reason="The goods are late.", until=str(until))

    def search(self) -> str:
        self._ask("GET", self.rng.choice(self.searches))
        return "searched"

    def browse(self) -> str:
        self._ask("GET", self.rng.choice(self.others))
        return "browsed"

    def _pick(self, state: str) -> str:
        page = html.fromstring(self._ask("GET", f"/invoices/?state={state}").text)
        return self.rng.choice(page.xpath("//tbody//a[@class='row-link']/@href")).split("/")[2]

    def _send(self, page: httpx.Response, field: str, outcome: str, **typed: object) -> str:
        """Posts the form that has this field. It is refused in words if someone else was quicker."""
        forms = html.fromstring(page.text).xpath(f"//form[.//*[@name='{field}']]")
        if not forms:
            return "refused"
        values = {name: value for name, value in forms[0].form_values() if "__prefix__" not in name}
        answer = self._ask("POST", page.url.path, data=values | typed)
        complaints = html.fromstring(answer.text).xpath(_COMPLAINTS)
        return outcome if answer.history and not complaints else "refused"

    def _ask(self, method: str, address: str, **options: object) -> httpx.Response:
        began = time.perf_counter()
        response = self.client.request(method, address, **options)
        self.seconds.append(time.perf_counter() - began)
        return response.raise_for_status()


def gather(site: Filled, *, seconds: int) -> bool:
    """An error is any status from 400 up, a broken connection, or an error in the server's log."""
    people = [Person(site, role, session, n) for n, (role, session) in enumerate(site.facts["crowd"])]
    until = time.monotonic() + seconds
    with ThreadPoolExecutor(len(people)) as pool:
        list(pool.map(lambda person: person.work(until), people))
    errors = [error for person in people for error in person.errors]
    errors += [line for line in site.output.splitlines() if "ERROR" in line]
    done = sum((person.done for person in people), Counter[str]())
    taken = [each for person in people for each in person.seconds]
    cuts = quantiles(taken, n=20)
    print(f"\n{len(people)} people for {seconds} s: {', '.join(f'{n} {what}' for what, n in done.items())}")
    print(f"{len(taken):,} requests, median {cuts[9]:.2f} s, 95th percentile {cuts[18]:.2f} s", end=", ")
    is_met = not errors and all(done[what] for what in ("reviewed", "approved", "commented", "held"))
    print(f"{len(errors)} errors  {'met' if is_met else 'MISSED'}", *errors[:10], sep="\n")
    return is_met
