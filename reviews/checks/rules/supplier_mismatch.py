"""Whether an invoice agrees with the supplier on file that it points to."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from reviews.checks.rules.findings import Code, Finding
from reviews.checks.rules.printed_accounts import OnFile
from reviews.core.text import is_same_tax_id, is_similar_name
from reviews.invoices.fields import InvoiceFields


@dataclass(frozen=True, slots=True)
class KnownSupplier:
    name: str
    tax_ids: tuple[str, ...] = ()  # Its own first, then those of suppliers that were merged into it.
    aliases: tuple[str, ...] = ()
    po_required: bool = True
    currency: str = ""
    blocked_because: str = ""
    accounts: tuple[OnFile, ...] = ()
    is_paid_by_transfer: bool = True
    is_a_guess: bool = False  # Nothing but a nearly equal name points to it.


def doubts(
    details: InvoiceFields, suppliers: Sequence[KnownSupplier], alarms: Iterable[str]
) -> Iterator[Finding]:
    """`alarms` says who else has the printed accounts on file, or has retired them."""
    if len(suppliers) > 1:
        names = " and ".join(candidate.name for candidate in suppliers)
        message = f"The name and tax id fit more than one supplier: {names}. Correct the one that is wrong."
        yield Finding(Code.UNKNOWN_SUPPLIER, message, "supplier_name")
    elif not suppliers:
        message = " ".join(["This supplier is not on file yet.", *alarms])
        yield Finding(Code.UNKNOWN_SUPPLIER, message, "supplier_name")
    else:
        yield from _differences(details, suppliers[0])
        yield from _standing(details, suppliers[0])


def _differences(details: InvoiceFields, supplier: KnownSupplier) -> Iterator[Finding]:
    name, tax_id = details.supplier_name, details.supplier_tax_id
    if tax_id and supplier.tax_ids and not any(is_same_tax_id(tax_id, own) for own in supplier.tax_ids):
        message = f"The invoice gives {tax_id}, but {supplier.name} has {supplier.tax_ids[0]}."
        yield Finding(Code.SUPPLIER_DIFFERS, message, "supplier_tax_id")
    elif supplier.is_a_guess:
        message = f"{name} was taken for {supplier.name}, but no tax id or bank account confirms it."
        yield Finding(Code.SUPPLIER_DIFFERS, message, "supplier_name")
    elif not any(is_similar_name(name, own) for own in (supplier.name, *supplier.aliases)):
        message = f"The invoice names {name}, but its tax id is that of {supplier.name}."
        yield Finding(Code.SUPPLIER_DIFFERS, message, "supplier_name")


def _standing(details: InvoiceFields, supplier: KnownSupplier) -> Iterator[Finding]:
    if supplier.blocked_because:
        message = f"{supplier.name} is blocked: {supplier.blocked_because}"
        yield Finding(Code.SUPPLIER_BLOCKED, message, "supplier_name")
    if supplier.currency and details.currency not in ("", supplier.currency):
        message = f"It is in {details.currency}, but {supplier.name} usually bills in {supplier.currency}."
        yield Finding(Code.SUPPLIER_DIFFERS, message, "currency")
