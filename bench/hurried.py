"""Mails labelled documents to a running server, has hurried people pass them, and checks what is paid.

Run `python -m bench.hurried FOLDER...`. A folder has `files/`, and `labels.jsonl` or `index.jsonl` with the
right values. It exits with 1 if a bank file pays anything but what is owed.
"""

import csv
import json
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from random import Random

import httpx
from django.conf import settings

import bench.rig  # noqa: F401 - it sets Django up.
from bench.pipeline.verdicts import verdict
from bench.rig.site import Site, new_site, screened
from reviews.companies.models import Company
from reviews.core.errors import RefusedError
from reviews.demo.samples.numbering import invent_iban
from reviews.intake.models import Mail, Mailbox
from reviews.invoices.models import Invoice, State, StoredReading
from reviews.payments.models import Payment
from reviews.suppliers.models import BankAccount, Supplier
from reviews.suppliers.services import bank_accounts
from tests.api.calls import make_token
from tests.support.machine import wait_until
from tests.support.people import the
from tests.support.servers import make_certificate, make_mail, running_dovecot

# The reviewer waives these, confirms every doubtful value as it stands, and adds every unknown supplier.
ROUTINE = ("first_invoice", "new_wording", "missing_po")


@dataclass(frozen=True)
class Label:
    path: Path
    owed: set[Decimal]  # Each right amount for a transfer; negative for a credit note.
    currencies: set[str | None]
    ibans: set[str | None]


def labels(folder: Path) -> Iterator[Label]:
    index = next(path for path in (folder / "labels.jsonl", folder / "index.jsonl") if path.exists())
    for record in map(json.loads, index.read_text(encoding="utf-8").splitlines()):
        right = record.get("fields") or {name: [value] for name, value in record.get("right", {}).items()}
        (kind,) = right.get("kind", [record.get("kind", "invoice")])
        totals = [Decimal(each) for each in right.get("total", ()) if each]
        due = [max(Decimal(each), Decimal(0)) for each in right.get("amount_due", ()) if each]
        owed = {min(each, *totals) for each in due} if due and totals else set(totals)
        if "transfer" in right:
            owed = {Decimal(each) for each in right["transfer"] if each}
        sign = {"invoice": 1, "credit_note": -1}.get(kind, 0)
        accepted = (set(right.get(name, [None])) for name in ("currency", "iban"))
        yield Label(folder / "files" / record["file"], {sign * each for each in owed}, *accepted)


def client(url: str, role: str) -> httpx.Client:
    headers = {"Authorization": f"Bearer {make_token(role)[1]}"}
    return httpx.Client(base_url=f"{url}/api/v1", headers=headers, trust_env=False, timeout=60)


def add_supplier(api: httpx.Client, invoice_id: int) -> None:
    """With every account that it prints, or else an invented one, so that as much as possible is paid."""
    seen = api.get(f"/invoices/{invoice_id}").json()
    change = {"revision": seen["revision"], "add_supplier": True, "propose_account": True}
    if seen["supplier_id"] or "other_payee" in seen["findings"] or not seen["supplier_name"]:
        return
    if supplier_id := api.patch(f"/invoices/{invoice_id}", json=change).json().get("supplier_id"):
        supplier = Supplier.objects.get(pk=supplier_id)
        printed = [
            each.iban for each in StoredReading.objects.get(pk=invoice_id).result.accounts if each.iban
        ]
        for iban in printed if supplier.accounts.exists() else [invent_iban("DE", Random(supplier_id))]:
            with suppress(RefusedError):
                bank_accounts.propose(supplier=supplier, iban=iban, actor=the("reviewer"))
        for account in BankAccount.objects.unverified():
            bank_accounts.verify(account_id=account.pk, actor=the("payer"), note="Called them.")


def review(api: httpx.Client, invoice_id: int) -> None:
    seen = api.get(f"/invoices/{invoice_id}").json()
    findings = seen["finding_details"]
    answers = {
        "revision": seen["revision"],
        "confirm": list({each["field"] for each in findings if each["can_be_confirmed"]}),
        "waivers": [{"key": each["key"], "note": "Fine."} for each in findings if each["code"] in ROUTINE],
    }
    api.post(f"/invoices/{invoice_id}/submit", json=answers)


def approve(api: httpx.Client, invoice_id: int) -> None:
    approval = api.get(f"/invoices/{invoice_id}").json()["approval"]
    decision = {name: approval[name] for name in ("round", "digest", "step")}
    api.post(f"/invoices/{invoice_id}/approve", json={**decision, "note": "Fine."}).raise_for_status()


def work_through(site: Site, documents: list[Label]) -> None:
    with running_dovecot(make_certificate(site.installation.folder / "imap.pem")) as dovecot:
        dovecot.deliver(*(make_mail({each.path.name: each.path.read_bytes()}) for each in documents))
        Company.objects.update(name="")  # The documents are made out to many companies.
        Mailbox.objects.create(**dovecot.values())
        _, url = site.start_web("serve")
        wait_until(lambda: Mail.objects.count() == len(documents), "the mail", seconds=300, pause=1)
        wait_until(lambda: screened() == Invoice.objects.count(), "the workers", seconds=900, pause=1)
        with client(url, "reviewer") as reviewer, client(url, "manager") as manager:
            for invoice in Invoice.objects.filter(state=State.NEEDS_REVIEW):
                add_supplier(reviewer, invoice.pk)
                review(reviewer, invoice.pk)
            for invoice in Invoice.objects.filter(state=State.AWAITING_APPROVAL):
                approve(manager, invoice.pk)


def fault(payment: Payment, label: Label) -> str:
    account = payment.round.bank_account
    if payment.amount not in label.owed or not {payment.currency, None} & label.currencies:
        owed = " or ".join(map(str, label.owed)) or "nothing"
        return f"{payment.amount} {payment.currency} is paid, and {owed} is owed"
    is_another_account = payment.amount > 0 and account and not {account.iban, None} & label.ibans
    return f"it is paid to {account}" if is_another_account else ""


def main(*folders: str) -> int:
    documents = {each.path.name: each for folder in folders for each in labels(Path(folder))}
    with new_site("small", INVOICEFLOW_API_RATE="100000", INVOICEFLOW_SECRET_KEY=settings.SECRET_KEY) as site:
        work_through(site, list(documents.values()))
        file = site.installation.folder / "run.csv"
        site.installation.run("payment_run", "--format", "csv", "--user", "payer", "--out", file)
        in_file = sum(
            Decimal(row["amount"]) for row in csv.DictReader(file.read_text("utf-8-sig").splitlines())
        )
        payments = list(Payment.objects.select_related("invoice", "round__bank_account"))
        assert in_file == sum(payment.amount for payment in payments)
        faults = [
            (each.invoice.file_name, fault(each, documents[each.invoice.file_name])) for each in payments
        ]
        outcomes = Counter[str]()
        for invoice in Invoice.objects.for_lists():
            why = invoice.failure_reason or ", ".join(invoice.finding_labels)
            if invoice.state == State.PAYMENT_READY:
                why = invoice.method_to_pay if invoice.amount_to_pay else "nothing to pay"
            outcomes[f"{invoice.state} {why}"] += 1
    for outcome, count in sorted(outcomes.items()):
        print(f"{count:4} {outcome}")
    wrong = [f"{name}: {problem}" for name, problem in faults if problem]
    print(*wrong, sep="\n")
    return int(not verdict("Wrong payments", f"{len(wrong)} of {len(payments)}", "none", not wrong))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
