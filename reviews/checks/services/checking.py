"""Gathering the facts that the checks need, and keeping an invoice's findings up to date."""

from collections.abc import Sequence

from django.db.models import QuerySet

from reviews.approvals.services import policy
from reviews.checks.models import InvoiceFinding
from reviews.checks.rules import printed_accounts
from reviews.checks.rules.checks import Facts, check
from reviews.checks.rules.duplicates import Twin
from reviews.checks.rules.findings import Finding
from reviews.checks.rules.printed_accounts import OnFile
from reviews.checks.rules.supplier_mismatch import KnownSupplier
from reviews.checks.services import corrections
from reviews.checks.services.context import Dossier
from reviews.checks.services.fraud_history import background
from reviews.companies.models import Controls
from reviews.core import audit
from reviews.core.lock import assert_locked
from reviews.invoices.models import Invoice, Route, State
from reviews.purchasing.models import PurchaseOrder
from reviews.purchasing.rules import Order
from reviews.suppliers import selectors as matching
from reviews.suppliers.models import BankAccount, Supplier


def identify(invoice: Invoice) -> matching.Match:
    """Point the invoice at its supplier, or at none; the caller saves it."""
    match = matching.identify(invoice.details)
    invoice.set_supplier(match.suppliers[0] if len(match.suppliers) == 1 else None)
    return match


def gather(dossier: Dossier) -> Facts:
    """Also points the invoice at its supplier and at any invoice that it corrects; the caller saves it."""
    invoice, company, controls = dossier.invoice, dossier.company, Controls.load()
    match, keeps_orders = identify(invoice), PurchaseOrder.objects.exists()
    reading, order = dossier.reading, order_of(invoice, controls) if keeps_orders else None
    details = invoice.details
    suppliers = tuple(_known(supplier, dossier, match.is_a_guess) for supplier in match.suppliers)
    unverified = printed_accounts.unverified(
        printed_accounts.printed(details, reading), suppliers[0].accounts if invoice.supplier else ()
    )
    return Facts(
        details=details,
        reading=reading,
        thresholds=company.thresholds,
        suppliers=suppliers,
        account_alarms=matching.account_alarms(unverified, invoice.supplier),
        wording=dossier.wording,
        remarks=dossier.remarks,
        answers=dossier.answers,
        correction=corrections.link(invoice, dossier.remarks, dossier.answers),
        corrected_by=corrections.corrections_of(invoice),
        twins=_standing_twins(invoice),
        order=order,
        orders_are_on_file=controls.review_unknown_orders and keeps_orders,
        background=background(invoice, reading, company, controls, has_order=order is not None),
        confirmed=frozenset(invoice.confirmed_fields),
        spot_check=invoice.route == Route.SPOT_CHECK,
        policy_findings=tuple(policy.findings(dossier)),
    )


def order_of(invoice: Invoice, controls: Controls) -> Order | None:
    if not (invoice.order_key and (orders := PurchaseOrder.objects.filter(key=invoice.order_key)).exists()):
        return None
    order = orders.with_invoiced(without=invoice.pk).select_related("supplier").get()
    return Order(
        number=order.number,
        supplier=order.supplier.name,
        is_ours=invoice.supplier_id in (None, order.supplier_id),
        currency=order.currency,
        amount=order.amount,
        invoiced=order.invoiced,
        is_closed=order.is_closed,
        tolerance=controls.tolerance,
    )


def new_twin(invoice: Invoice) -> Twin | None:
    """For an invoice past review: a twin that is past review too, and that nobody has ruled on."""
    twins = [twin for twin in matching.twins_of(invoice) if twin.theirs.is_payable]
    ruled = _rulings(twins)
    return next((twin for twin in twins if twin.as_finding().key not in ruled), None)


def store(invoice: Invoice, findings: list[Finding]) -> bool:
    """Make these the invoice's findings, keeping the waivers of those that still stand. True if changed."""
    assert_locked()
    wanted = {finding.key: finding for finding in findings}
    present = (
        {} if invoice.is_new else {row.key: row for row in InvoiceFinding.objects.filter(invoice=invoice)}
    )
    if present.keys() - wanted.keys():
        invoice.findings.exclude(key__in=wanted).delete()
    for key in present.keys() & wanted.keys():
        row, values = present[key], InvoiceFinding.values_of(wanted[key])
        if row.answer and (choice := wanted[key].choice(row.answer)) and choice.changes:
            values |= {"answer": "", "waived_by_id": None}  # The details no longer agree with the answer.
        if changed := {name: value for name, value in values.items() if getattr(row, name) != value}:
            invoice.findings.filter(key=key).update(**changed)
    InvoiceFinding.objects.bulk_create(
        InvoiceFinding.of(invoice.pk, finding) for key, finding in wanted.items() if key not in present
    )
    return present.keys() != wanted.keys()


def refresh(invoice: Invoice) -> bool:
    return store(invoice, check(gather(Dossier(invoice))))


def refresh_waiting(invoices: QuerySet[Invoice]) -> None:
    """After a change to what is on file, so that reviewers are not asked what has been answered."""
    for invoice in invoices.filter(state=State.NEEDS_REVIEW):
        changed = refresh(invoice)
        invoice.save(update_fields=["supplier", "due_date", "is_due_by_terms", "corrects_key", "replaces"])
        if changed:
            audit.record("recheck", actor=None, invoice=invoice, data=summary(invoice))


def summary(invoice: Invoice) -> dict[str, object]:
    """The findings as an event shows them."""
    return {"findings": list(invoice.findings.values("code", "field", "message"))}


def _standing_twins(invoice: Invoice) -> tuple[Twin, ...]:
    """A pair that was ruled distinct on the other invoice is not asked about again on this one."""
    twins = matching.twins_of(invoice)
    ruled = _rulings(twins)
    return tuple(twin for twin in twins if invoice.pk in ruled.get(twin.as_finding().key, {invoice.pk}))


def _rulings(twins: Sequence[Twin]) -> dict[str, set[int]]:
    """The invoices on which each pair was ruled "not a duplicate", by the key of its finding."""
    if not twins:
        return {}
    sides = {side.invoice_id for twin in twins for side in (twin.ours, twin.theirs) if side.invoice_id}
    rulings: dict[str, set[int]] = {}
    waived = InvoiceFinding.objects.filter(invoice__in=sides).exclude(waived_by=None)
    for key, invoice_id in waived.values_list("key", "invoice"):
        rulings.setdefault(key, set()).add(invoice_id)
    return rulings


def _known(supplier: Supplier, dossier: Dossier, is_a_guess: bool) -> KnownSupplier:
    aliases = list(supplier.aliases.all())
    on_file = dossier.accounts if supplier == dossier.invoice.supplier else []
    return KnownSupplier(
        name=supplier.name,
        tax_ids=tuple(filter(None, [supplier.tax_id, *(alias.tax_id for alias in aliases)])),
        aliases=tuple(alias.name for alias in aliases),
        po_required=supplier.po_required,
        currency=supplier.currency,
        blocked_because=supplier.blocked_because,
        accounts=tuple(
            OnFile(each.identity, each.holder_name, each.is_verified, _is_first_account(each, on_file))
            for each in on_file
            if each.status != BankAccount.Status.RETIRED
        ),
        is_paid_by_transfer=supplier.payment_method == Supplier.Method.TRANSFER,
        is_a_guess=is_a_guess,
    )


def _is_first_account(account: BankAccount, ever: Sequence[BankAccount]) -> bool:
    return all(each == account or (account.batch_id and each.batch_id == account.batch_id) for each in ever)
