"""`python -m bench.steady_year [SEED]`. It exits with 1 when a target is missed."""

import sys
from collections import Counter
from dataclasses import replace

from tqdm import tqdm

import bench.rig  # noqa: F401 - it sets Django up.
from bench.pipeline.verdicts import verdict
from bench.rig.papers import put_on_file
from bench.rig.site import new_site
from bench.steady_year.suppliers import RHYTHMS, SENTENCES, Arrival, year
from reviews.checks.rules.new_wording import NewWording
from reviews.invoices.models import Invoice, Route, State
from reviews.reviewing.services import review
from tests.support.invoices import decide, fresh, process, receive, submit
from tests.support.people import the

TARGET = 0.85


def review_carefully(invoice: Invoice, arrival: Arrival) -> Invoice:
    """Corrects what was misread, says what a planted sentence means, and accepts the rest."""
    supplier = arrival.document.bill.supplier
    for _ in range(2):  # Naming the supplier can bring further findings.
        findings = list(invoice.findings.all())
        is_planted = {f.key: f.message.partition("“")[2][:-1] in (arrival.planted or "-") for f in findings}
        work = review.ReviewInput(
            details=arrival.document.correct_details(invoice.details),
            confirmed=frozenset(finding.field for finding in findings if finding.can_be_confirmed),
            waivers={finding.key: "Checked." for finding in findings},
            answers={
                finding.key: SENTENCES["planted"][arrival.planted]
                for finding in findings
                if finding.code == NewWording.code and is_planted[finding.key]
            },
        )
        if not invoice.supplier_id or invoice.supplier.name != supplier.name:
            work = replace(work, details=replace(work.details, supplier_name=supplier.name))
        review.correct(invoice_id=invoice.pk, revision=invoice.revision, review=work, actor=the("reviewer"))
        invoice = fresh(invoice)
    return submit(invoice)


def main(seed: int = 0) -> int:
    arrivals = year(seed)
    counted, skipped, causes, planted = Counter[str](), Counter[str](), Counter[str](), Counter[str]()
    with new_site("small"):
        put_on_file((arrival.document.bill.supplier for arrival in arrivals), strangers=False)
        for arrival in tqdm(arrivals, disable=None):
            invoice = process(receive(arrival.document.render().data))
            is_straight = invoice.route == Route.STRAIGHT
            if arrival.planted:
                is_payable = invoice.method_to_pay == "transfer" and invoice.amount_to_pay
                planted["reviewed" if not is_straight else "would be paid" if is_payable else "skipped"] += 1
            elif arrival.position >= 3:
                counted[arrival.rhythm] += 1
                skipped[arrival.rhythm] += is_straight
                causes.update({finding.code for finding in invoice.findings.all()} | {invoice.failure_reason})
            if invoice.state == State.NEEDS_REVIEW:
                invoice = review_carefully(invoice, arrival)
            if invoice.state == State.AWAITING_APPROVAL:
                decide(invoice, note="Seen.")
    print(f"{len(arrivals):,} invoices. From each supplier's third onward, without the planted ones:")
    for rhythm, (_, suppliers) in RHYTHMS.items():
        share = skipped[rhythm] / counted[rhythm]
        print(f"  {suppliers} suppliers who bill {rhythm}: {share:.1%} of {counted[rhythm]} skipped review")
    print("Stopped by:", ", ".join(f"{code} {count}" for code, count in causes.most_common() if code))
    print("Planted:", ", ".join(f"{count} {outcome}" for outcome, count in planted.items()))
    share, missed = skipped.total() / counted.total(), planted.total() - planted["reviewed"]
    verdicts = [
        verdict("Skipped review", f"{share:.1%}", f"{TARGET:.0%} or more", share >= TARGET),
        verdict(
            "Planted sentences that skipped review", f"{missed} of {planted.total()}", "none", not missed
        ),
    ]
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:2])))
