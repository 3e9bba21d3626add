"""Gathering the facts that the checks need, and keeping an invoice's findings up to date."""

from dataclasses import asdict

from django.db.models import QuerySet

from reviews.models import Company, Invoice, InvoiceFinding, Route, State, StoredReading, Supplier
from reviews.rules.checks import Facts, KnownSupplier, check
from reviews.rules.findings import Finding
from reviews.services import matching, policy
from reviews.workflow import audit
from reviews.workflow.lock import assert_locked


def gather(invoice: Invoice) -> Facts:
    """Also points the invoice at its supplier, or at none; the caller saves it."""
    suppliers = matching.suppliers_for(name=invoice.supplier_name, tax_id=invoice.supplier_tax_id)
    invoice.supplier = suppliers[0] if len(suppliers) == 1 else None
    stored = StoredReading.objects.filter(invoice=invoice).first()
    return Facts(
        details=invoice.details,
        reading=stored.result if stored else None,
        thresholds=Company.load().thresholds,
        suppliers=tuple(_known(supplier, invoice.iban) for supplier in suppliers),
        twins=matching.twins_of(invoice),
        confirmed=frozenset(invoice.confirmed_fields),
        spot_check=invoice.route == Route.SPOT_CHECK,
        policy_findings=tuple(policy.findings(invoice)),
    )


def store(invoice: Invoice, findings: list[Finding]) -> bool:
    """Make these the invoice's findings, keeping the waivers of those that still stand. True if changed."""
    assert_locked()
    wanted = {finding.key: finding for finding in findings}
    present = set(invoice.findings.values_list("key", flat=True))
    if present - wanted.keys():
        invoice.findings.exclude(key__in=wanted).delete()
    InvoiceFinding.objects.bulk_create(
        InvoiceFinding(invoice=invoice, key=key, **asdict(finding))
        for key, finding in wanted.items()
        if key not in present
    )
    return present != wanted.keys()


def refresh(invoice: Invoice) -> bool:
    return store(invoice, check(gather(invoice)))


def refresh_waiting(invoices: QuerySet[Invoice]) -> None:
    """After a change to a supplier, so that reviewers are not asked what has been answered."""
    for invoice in invoices.filter(state=State.NEEDS_REVIEW):
        changed = refresh(invoice)
        invoice.save(update_fields=["supplier"])
        if changed:
            audit.record("recheck", actor=None, invoice=invoice, data=summary(invoice))


def summary(invoice: Invoice) -> dict[str, object]:
    """The findings as an event shows them."""
    return {"findings": list(invoice.findings.values("code", "field", "message"))}


def _known(supplier: Supplier, printed_iban: str) -> KnownSupplier:
    accounts = list(supplier.accounts.all())
    return KnownSupplier(
        name=supplier.name,
        tax_id=supplier.tax_id,
        po_required=supplier.po_required,
        ibans=frozenset(account.iban for account in accounts if account.is_verified),
        has_account=any(a.status != a.Status.PROPOSED or a.iban != printed_iban for a in accounts),
    )
