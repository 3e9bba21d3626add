"""Importing the ledger's accounts, cost centres and tax codes."""

from functools import cached_property

from reviews.accounts.models import Role
from reviews.coding.models import LedgerCode
from reviews.imports.formats import cells
from reviews.imports.formats.columns import Column
from reviews.imports.services.importers.base import Importer, Outcome, Values


class LedgerCodeImporter(Importer):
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
        key = kind, code.casefold()
        self.refuse_a_contradiction(row, key, details)
        if is_new := key not in self._on_file:
            self._on_file[key], details = LedgerCode(), {"kind": kind, "code": code, **details}
        return Outcome.of(is_new=is_new, has_changed=self.save(self._on_file[key], details))

    @cached_property
    def _on_file(self) -> dict[tuple[str, str], LedgerCode]:
        return {(each.kind, each.code.casefold()): each for each in LedgerCode.objects.all()}
