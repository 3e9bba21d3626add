"""Imports the ledger's accounts, cost centres and tax codes."""

from functools import cached_property

from reviews.accounts.models import Role
from reviews.coding.models import LedgerCode
from reviews.imports.formats import cells
from reviews.imports.formats.columns import Column
from reviews.imports.services.importers.base import Importer, RowResult, Values


class LedgerCodeImporter(Importer):
    label = "Ledger codes"
    roles = (Role.ADMIN,)
    columns = (
        Column("code", cells.read_identifier, required=True, max_length=40),
        Column("code_name", cells.read_text, required=True),
        Column("kind", cells.read_code_kind),
        Column("is_active", cells.read_flag),
    )

    def import_row(self, row: int, values: Values) -> RowResult:
        kind, code = values.get("kind", "account"), values["code"]
        details = {"name": values["code_name"]} | {n: values[n] for n in ("is_active",) if n in values}
        key = kind, code.casefold()
        self.require_rows_agree(row, details, key=key, subject=f"code {code}")
        if is_new := key not in self._existing:
            self._existing[key], details = LedgerCode(), {"kind": kind, "code": code, **details}
        return RowResult.classify(is_new=is_new, has_changed=self.save(self._existing[key], details))

    @cached_property
    def _existing(self) -> dict[tuple[str, str], LedgerCode]:
        return {(each.kind, each.code.casefold()): each for each in LedgerCode.objects.all()}
