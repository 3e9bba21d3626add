"""Importing the ledger's codes."""

from reviews.coding.models import LedgerCode
from tests.support.tables import import_table

CODES = "Code;Description;Kind;Active\n0420;Stationery;;\nCC-10;Sales;Cost center;\nT1;Standard;tax code;no\n"


def test_codes_of_each_kind_are_imported_once_and_can_be_renamed(db):
    assert import_table("accounts", CODES).summary == "3 added, 0 changed, 0 unchanged"
    assert (
        import_table("accounts", CODES.replace("Sales", "Trade")).summary == "0 added, 1 changed, 2 unchanged"
    )
    assert list(LedgerCode.objects.values_list("kind", "code", "name", "is_active")) == [
        ("account", "0420", "Stationery", True),
        ("cost_centre", "CC-10", "Trade", True),
        ("tax_code", "T1", "Standard", False),
    ]
