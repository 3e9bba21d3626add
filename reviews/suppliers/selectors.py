"""Finding the suppliers and the other invoices that an invoice's details point to."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import timedelta

from django.db.models import Q
from rapidfuzz import fuzz, process

from reviews.audit.models import Event
from reviews.checks.rules.duplicates import Entry, Likeness, Twin, twins_among
from reviews.checks.rules.printed_accounts import Numbers
from reviews.core.text import identifier_key, is_same_tax_id, is_similar_name, name_key
from reviews.imports.models import PaidInvoice
from reviews.invoices.fields import InvoiceFields
from reviews.invoices.models import PAYABLE, Invoice, Reason, State
from reviews.suppliers.models import BankAccount, Supplier, SupplierAlias

WINDOW_DAYS = 400  # For nearly equal numbers. Equal ones are found on any date.
NEARLY_EQUAL = 92  # Out of 100: about one letter in a name of thirteen.
MERGED = "Merged into"  # How the note begins when a merge retires an account.


@dataclass(frozen=True, slots=True)
class Match:
    suppliers: list[Supplier]  # Several when the evidence conflicts.
    is_a_guess: bool = False


def identify(details: InvoiceFields) -> Match:
    """By tax id, name and alias; failing those, by account and a similar name; last, by the name alone."""
    name, tax_id = details.supplier_name, details.supplier_tax_id
    named = suppliers_for(name=name, tax_id=tax_id)
    holders = _holders_of(details.iban) if details.iban and len(named) != 1 else []
    if named:
        confirmed = [s for s in named if s in holders and not tax_id]  # Of namesakes, the account's holder.
        return Match(confirmed or named)
    # Suppliers that sell their debts share the factor's account, so an account alone identifies nobody.
    paid_there = [s for s in holders if is_similar_name(name, s.name) and _may_have(s, tax_id)]
    if len(paid_there) == 1:
        return Match(paid_there)
    digits = re.findall(r"\d+", name)  # Depot 1 is not Depot 2.
    near = _closest(name, scorer=fuzz.ratio, cutoff=NEARLY_EQUAL)
    near = [s for s in near if _may_have(s, tax_id) and re.findall(r"\d+", s.name) == digits]
    return Match(near if len(near) == 1 else [], is_a_guess=True)


def suppliers_for(name: str = "", tax_id: str = "") -> list[Supplier]:
    """One supplier when the evidence agrees; several when the name and the tax id disagree."""
    key, number = name_key(name) or None, identifier_key(tax_id) or None  # None matches no row.
    either = Q(name_key=key) | Q(tax_id=number)
    suppliers = list(Supplier.objects.filter(either))
    if certain := [
        supplier for supplier in suppliers if (supplier.name_key, supplier.tax_id) == (key, number)
    ]:
        return certain
    found: list[tuple[Supplier, Supplier | SupplierAlias]] = [
        *((supplier, supplier) for supplier in suppliers),
        *((alias.supplier, alias) for alias in SupplierAlias.objects.filter(either)),
    ]
    by_name = list(dict.fromkeys(supplier for supplier, row in found if row.name_key == key))
    holder = next((supplier for supplier, row in found if row.tax_id == number), None)
    if holder is None:
        return by_name
    return [holder] if holder in by_name else [holder, *by_name]


def similar_suppliers(name: str) -> list[Supplier]:
    """A few for a reviewer to choose from."""
    return _closest(name, scorer=fuzz.WRatio, cutoff=75)


def account_alarms(printed: Sequence[Numbers], supplier: Supplier | None) -> dict[Numbers, str]:
    """Of each of these accounts: which other suppliers have it on file, and who has retired it and why."""
    alarms = {}
    for numbers in printed:
        bank_code, number = numbers.domestic
        alike = Q(iban=numbers.iban or None)
        if bank_code and number:
            alike |= Q(routing_number=bank_code) | Q(iban__endswith=f"{bank_code}{number:0>8}")
        rows = BankAccount.objects.filter(alike).select_related("supplier")
        same = [account for account in rows if numbers.fits(account.identity)]
        holders = {each.supplier for each in same if each.status != BankAccount.Status.RETIRED}
        sentences = retirements(same)
        if holders and supplier not in holders:
            sentences.insert(0, f"{numbers} is on file for {' and '.join(sorted(map(str, holders)))}.")
        if sentences:
            alarms[numbers] = " ".join(sentences)
    return alarms


def retirements(accounts: Sequence[BankAccount]) -> list[str]:
    """Who retired each of these, when and why. A merge retires accounts only to put them on file anew."""
    retired = {each.pk: each for each in accounts if each.status == BankAccount.Status.RETIRED}
    subjects = [Event.subject_for(each.supplier) for each in retired.values()]
    return [
        f"{event.actor} retired it as an account of {account.supplier} on "
        f"{event.at.day} {event.at:%b %Y}: “{event.note}”"
        for event in Event.objects.filter(subject__in=subjects, action="retire_account").select_related(
            "actor"
        )
        if (account := retired.get(event.data["account_id"]))
        and not (account.supplier.merged_into_id and event.note.startswith(MERGED))
    ]


def first_with_same_file(invoice: Invoice) -> Invoice | None:
    earlier = Invoice.objects.filter(document_id=invoice.document_id, pk__lt=invoice.pk)
    return earlier.first() if earlier.exists() else None  # There seldom is one, and its row is wide.


def twins_of(invoice: Invoice) -> tuple[Twin, ...]:
    """The invoices, here or imported as paid, that this one may repeat. The strongest likeness is first."""
    ours = entry_of(invoice)
    twins = twins_among(ours, _look_alikes(invoice))
    if first := first_with_same_file(invoice):
        others = [twin for twin in twins if twin.invoice_id != first.pk]
        twins = [Twin(ours, entry_of(first), Likeness.SAME_FILE), *others]
    return tuple(twins)


def entry_of(row: Invoice | PaidInvoice, *, same_supplier: bool = True) -> Entry:
    values = (row.payee, row.invoice_number, row.invoice_date, row.currency, row.total)
    if isinstance(row, PaidInvoice):
        return Entry(*values, paid_invoice_id=row.pk, same_supplier=same_supplier)
    return Entry(
        *values,
        invoice_id=row.pk,
        same_supplier=same_supplier,
        is_payable=row.state in PAYABLE,
        rejection=row.failure_message if row.failure_reason == Reason.REJECTED else "",
    )


def _holders_of(iban: str) -> list[Supplier]:
    accounts = BankAccount.objects.in_use().filter(iban=iban)
    return [account.supplier for account in accounts.select_related("supplier")]


def _closest(name: str, *, scorer: Callable[..., float], cutoff: int) -> list[Supplier]:
    if len(key := name_key(name)) < 2:
        return []
    keys = dict(Supplier.objects.values_list("pk", "name_key"))
    found = process.extract(key, keys, scorer=scorer, limit=3, score_cutoff=cutoff)
    best = [pk for _, _, pk in found]
    return sorted(Supplier.objects.filter(pk__in=best), key=lambda supplier: best.index(supplier.pk))


def _may_have(supplier: Supplier, tax_id: str) -> bool:
    return not (tax_id and supplier.tax_id) or is_same_tax_id(tax_id, supplier.tax_id)


def _look_alikes(invoice: Invoice) -> list[Entry]:
    """The queries hold only conditions that an index answers. The few rows are sifted here."""
    if not invoice.number_key or invoice.total_minor is None:
        return []
    number, total = Q(number_key=invoice.number_key), Q(total_minor=invoice.total_minor)
    unassigned = Q(supplier=None)
    near = (number & total) | (unassigned & number) | (unassigned & total)
    if invoice.supplier_id:
        own, day = Q(supplier=invoice.supplier_id), invoice.invoice_date
        near |= own & number
        if day:
            span = timedelta(days=WINDOW_DAYS)
            near |= (own & total & Q(invoice_date__range=(day - span, day + span))) | (
                own & Q(invoice_date=day)
            )
        near |= own & total & (Q(invoice_date=None) if day else Q())
    rows: list[Invoice | PaidInvoice] = []
    if ids := {*Invoice.objects.filter(near).order_by().values_list("pk", flat=True)} - {invoice.pk}:
        received = Invoice.objects.filter(pk__in=ids).select_related("supplier").defer("lines")
        rows += [other for other in received if _stands(other, invoice)]
    if PaidInvoice.objects.exists():  # Far cheaper to ask than the conditions are to compile.
        rows += PaidInvoice.objects.filter(near).prefetch_related("supplier")
    return [
        entry_of(row, same_supplier=_same_supplier(invoice, row)) for row in rows if row.kind == invoice.kind
    ]


def _stands(other: Invoice, invoice: Invoice) -> bool:
    if other.state == State.EXTRACTED:
        return other.pk < invoice.pk  # Of two that await screening, the first stands.
    is_live = other.state in (State.NEEDS_REVIEW, *PAYABLE)
    return is_live or other.failure_reason == Reason.REJECTED


def _same_supplier(invoice: Invoice, other: Invoice | PaidInvoice) -> bool:
    """By the supplier on file, and by what is printed where either has none yet."""
    if invoice.supplier_id and other.supplier_id:
        return invoice.supplier_id == other.supplier_id
    return not _marks(invoice).isdisjoint(_marks(other))


def _marks(row: Invoice | PaidInvoice) -> set[str]:
    marks = {row.supplier_key, identifier_key(row.supplier_tax_id) if isinstance(row, Invoice) else ""}
    if row.supplier:
        marks |= {row.supplier.name_key, row.supplier.tax_id}
    return marks - {""}
