"""Importing suppliers. Their accounts arrive unverified, and an empty cell changes nothing."""

from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.urls import reverse

from reviews.formats import cells
from reviews.formats.columns import Column
from reviews.models import Event, Invoice, Role, Supplier, TableImport, User
from reviews.rules.details import MAX_LENGTHS
from reviews.rules.text import identifier_key, is_same_tax_id, is_similar_name, name_key
from reviews.services import bank_accounts, checking, matching, recalls, suppliers
from reviews.services.importers.base import Importer, Outcome, Values, known_currency
from reviews.workflow.errors import RefusedError
from reviews.workflow.outbox import notify

_ACCOUNT = ("iban", "routing_number", "account_number")


class SupplierImporter(Importer):
    label = "Suppliers"
    columns = (
        Column("name", cells.text, required=True, max_length=MAX_LENGTHS["supplier_name"]),
        Column("tax_id", cells.identifier, max_length=MAX_LENGTHS["supplier_tax_id"]),
        *(Column(name, cells.identifier) for name in _ACCOUNT),
        Column("email", cells.text),
        Column("po_required", cells.flag),
        Column("terms_days", cells.days),
        Column("currency", cells.currency),
        Column("payment_method", cells.payment_method),
    )

    def __init__(self, batch: TableImport, actor: User | None) -> None:
        super().__init__(batch, actor)
        self._listed: set[int] = set()
        self._last_account: Event | None = None

    def take(self, row: int, values: Values) -> Outcome:
        numbers = _numbers(values)
        details = _checked({name: value for name, value in values.items() if name not in _ACCOUNT})
        supplier = _on_file(details.pop("name"), details.get("tax_id", ""), self._listed)
        is_new = supplier.pk is None
        if supplier.tax_id:
            details.pop("tax_id", None)
        has_changed = suppliers.write(supplier, details, self.actor)
        self._listed.add(supplier.pk)
        self.refuse_a_contradiction(row, supplier.pk, details)
        # A retired account counts as known, so that an old file cannot bring it back.
        if numbers and not supplier.accounts.filter(**numbers).exists():
            if not is_new and supplier.accounts.exclude(batch=self.batch).exists():
                self.remarks.append(f"Row {row} gives {supplier} another bank account. It needs a call back.")
            self._last_account = bank_accounts.add(supplier, numbers, actor=self.actor, batch=self.batch)
            has_changed = True
        if is_new:
            suppliers.adopt_paid_invoices(supplier)
        return Outcome.of(is_new=is_new, has_changed=has_changed)

    def finish(self) -> None:
        if self._last_account:
            self.remarks.append(
                "Nothing is paid to an imported account until a second person has verified it."
            )
            text, payers = (
                "Imported bank accounts need a second person to verify them.",
                User.objects.holding(Role.PAYER),
            )
            notify(self._last_account, payers, text=text, path=reverse("unverified_accounts"))
        checking.refresh_waiting(Invoice.objects.all())
        recalls.recall_duplicates(Invoice.objects.all())


def _numbers(values: Values) -> dict[str, str]:
    iban, routing, account = (values.get(name, "") for name in _ACCOUNT)
    if not routing and not iban and account[:2].isalpha():
        iban = account  # Ledgers keep either sort under "bank account".
    if iban and not routing:
        account = ""  # The domestic number that the IBAN contains.
    if len(routing) == 8:
        routing = f"0{routing}"  # A spreadsheet dropped the zero; the check digit shows if it was one.
    return bank_accounts.checked_numbers(iban, routing, account) if iban or routing or account else {}


def _checked(details: dict[str, str]) -> dict[str, str]:
    if "currency" in details:
        known_currency(details["currency"])
    if "tax_id" in details:
        details["tax_id"] = identifier_key(details["tax_id"])
    if "email" in details:
        try:
            validate_email(details["email"])
        except ValidationError:
            raise RefusedError(f"The email “{details['email']}” is not one mail address.") from None
    return details


def _on_file(name: str, tax_id: str, listed: set[int]) -> Supplier:
    """The supplier that the row is about, or a new one. An import never renames one or changes its tax id."""
    if holders := matching.suppliers_for(name="", tax_id=tax_id):
        names = [holders[0].name, *(alias.name for alias in holders[0].aliases.all())]
        if not any(is_similar_name(name, known) for known in names):
            raise RefusedError(f"The tax id {tax_id} belongs to {holders[0]}.")
        return holders[0]
    namesakes = matching.suppliers_for(name=name, tax_id="")
    fitting = [s for s in namesakes if not (tax_id and s.tax_id) or is_same_tax_id(tax_id, s.tax_id)]
    if len(fitting) > 1:
        raise RefusedError(f"Several suppliers are called {name}. Give its tax id.")
    if not fitting and any(other.pk not in listed for other in namesakes):  # Or the file lists both.
        raise RefusedError(
            f"{namesakes[0]} has the tax id {namesakes[0].tax_id}. Change that, or add a namesake, by hand."
        )
    return fitting[0] if fitting else Supplier(name=name, name_key=name_key(name))
