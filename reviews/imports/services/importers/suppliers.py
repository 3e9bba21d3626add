"""Imports suppliers. Their bank accounts start unverified, and an empty cell changes nothing."""

from collections import defaultdict
from functools import cached_property

from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.urls import reverse

from reviews.accounts.models import Role, User
from reviews.approvals.services import return_to_review
from reviews.companies.models import Company
from reviews.core.errors import RefusedError
from reviews.core.outbox import notify
from reviews.core.text import identifier_key, is_same_tax_id, is_similar_name, name_key
from reviews.imports.formats import cells
from reviews.imports.formats.columns import Column
from reviews.imports.models import PaidInvoice, TableImport
from reviews.imports.services.importers.base import Importer, RowResult, Values, require_currency
from reviews.invoices.fields import MAX_LENGTHS
from reviews.invoices.models import Invoice
from reviews.suppliers.models import BankAccount, Supplier
from reviews.suppliers.services import bank_accounts, suppliers

_BANK_COLUMNS = ("iban", "routing_number", "account_number")


class SupplierImporter(Importer):
    label = "Suppliers"
    columns = (
        Column("name", cells.read_text, required=True, max_length=MAX_LENGTHS["supplier_name"]),
        Column("tax_id", cells.read_identifier, max_length=MAX_LENGTHS["supplier_tax_id"]),
        *(Column(name, cells.read_identifier) for name in _BANK_COLUMNS),
        Column("email", cells.read_text),
        Column("po_required", cells.read_flag),
        Column("terms_days", cells.read_days),
        Column("currency", cells.read_currency),
        Column("payment_method", cells.read_payment_method),
    )

    def __init__(self, batch: TableImport, actor: User | None) -> None:
        super().__init__(batch, actor)
        self._company = Company.load()
        self._listed: set[Supplier] = set()
        self._new_accounts: list[BankAccount] = []

    def clean(self, values: Values) -> Values:
        numbers = _bank_details(values)
        details = {name: value for name, value in values.items() if name not in _BANK_COLUMNS}
        if "currency" in details:
            require_currency(details["currency"])
        if tax_id := identifier_key(details.pop("tax_id", "")):
            suppliers.refuse_our_tax_id(tax_id, self._company)
            details["tax_id"] = tax_id
        if "email" in details:
            _require_email(details["email"])
        return {**details, "numbers": numbers}

    def import_row(self, row: int, values: Values) -> RowResult:
        details = dict(values)
        name, numbers = details.pop("name"), details.pop("numbers")
        existing = self._find_supplier(name, details.get("tax_id", ""))
        supplier = existing or Supplier(name=name, name_key=name_key(name))
        is_new = supplier.pk is None
        if supplier.tax_id:
            details.pop("tax_id", None)
        tax_id = details.get("tax_id", supplier.tax_id)
        suppliers.refuse_same_name(supplier, tax_id, self.supplier_index.with_name(supplier.name))
        has_changed = self.save(supplier, {"name": supplier.name, **details})
        self.supplier_index.add(supplier)
        self._listed.add(supplier)
        self.require_rows_agree(row, details, key=supplier, subject=supplier.name)
        has_new_account = bool(numbers) and self._add_account(row, supplier, numbers)
        return RowResult.classify(is_new=is_new, has_changed=has_changed or has_new_account)

    def finish(self) -> None:
        super().finish()
        if events := bank_accounts.add_accounts(self._new_accounts):
            self.remarks.append(
                "Nothing is paid to an imported account until a second person has verified it."
                + " No --user was given, so you can still verify it yourself." * (self.actor is None)
            )
            text = "Imported bank accounts need a second person to verify them."
            notify(
                events[-1], User.objects.holding(Role.PAYER), text=text, path=reverse("unverified_accounts")
            )
        matched = suppliers.link_paid_invoices(PaidInvoice.objects.all())
        return_to_review.send_back_duplicates(Invoice.objects.filter(supplier__in=matched))

    def _find_supplier(self, name: str, tax_id: str) -> Supplier | None:
        """The row's existing supplier. An import never renames a supplier or changes its tax id."""
        if holders := self.supplier_index.with_tax_id(tax_id):
            if not any(is_similar_name(name, known) for known in self.supplier_index.names_of(holders[0])):
                raise RefusedError(f"The tax id {tax_id} belongs to {holders[0]}.")
            return holders[0]
        namesakes = self.supplier_index.with_name(name)
        matches = [s for s in namesakes if not (tax_id and s.tax_id) or is_same_tax_id(tax_id, s.tax_id)]
        if len(matches) > 1:
            raise RefusedError(f"Several suppliers are called {name}. Add the tax id to the row.")
        if not matches and not self._listed.issuperset(namesakes):  # The file may list both.
            other = namesakes[0]
            raise RefusedError(
                f"{other} has the tax id {other.tax_id}. Correct it, or add the second supplier, by hand."
            )
        return matches[0] if matches else None

    def _add_account(self, row: int, supplier: Supplier, numbers: dict[str, str]) -> bool:
        """A retired account counts as known, so that an old file cannot bring it back."""
        known = self._accounts[supplier.pk]
        if any(account.numbers == numbers for account in known):
            return False
        if any(account.batch_id != self.batch.pk for account in known):
            self.remarks.append(f"Row {row} gives {supplier} another bank account, which needs a call back.")
        account = BankAccount(
            supplier=supplier, holder_name=supplier.name, proposed_by=self.actor, batch=self.batch, **numbers
        )
        known.append(account)
        self._new_accounts.append(account)
        return True

    @cached_property
    def _accounts(self) -> dict[int, list[BankAccount]]:
        by_supplier = defaultdict(list)
        for account in BankAccount.objects.only("supplier", "batch", *_BANK_COLUMNS):
            by_supplier[account.supplier_id].append(account)
        return by_supplier


def _bank_details(values: Values) -> dict[str, str]:
    iban, routing, account = (values.get(name, "") for name in _BANK_COLUMNS)
    if not routing and not iban and account[:2].isalpha():
        iban = account  # Ledgers export either kind of number as "bank account".
    if iban and not routing:
        account = ""  # The domestic number that the IBAN contains.
    if len(routing) == 8:
        routing = f"0{routing}"  # A spreadsheet dropped the zero; the check digit shows if it was one.
    return bank_accounts.clean_numbers(iban, routing, account) if iban or routing or account else {}


def _require_email(text: str) -> None:
    try:
        validate_email(text)
    except ValidationError:
        raise RefusedError(f"The email “{text}” is not a single email address.") from None
