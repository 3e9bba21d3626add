"""Importing the ledger's accounts, cost centres and tax codes."""

from reviews.formats import cells
from reviews.formats.columns import Column
from reviews.models import Invoice, Role
from reviews.models.coding import LedgerCode
from reviews.services import checking
from reviews.services.importers.base import Importer, Outcome, Values
from reviews.workflow import audit


class AccountImporter(Importer):
    label = "Ledger codes"
    roles = (Role.ADMIN,)
    columns = (
        Column("code", cells.identifier, required=True, max_length=40),
        Column("code_name", cells.text, required=True),
        Column("kind", cells.kind),
        Column("is_active", cells.flag),
    )

    def take(self, row: int, values: Values) -> Outcome:
        kind, code = values.get("kind", "account"), values["code"]
        details = {"name": values["code_name"]} | {n: values[n] for n in ("is_active",) if n in values}
        self.refuse_a_contradiction(row, (kind, code.casefold()), details)
        known = LedgerCode.objects.filter(kind=kind, code__iexact=code).first()
        details = details if known else {"kind": kind, "code": code, **details}
        changes = audit.save_and_record(known or LedgerCode(), details, actor=self.actor)
        return Outcome.of(is_new=known is None, has_changed=bool(changes))

    def finish(self) -> None:
        checking.refresh_waiting(Invoice.objects.all())
