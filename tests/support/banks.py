"""Paying accounts, and reading bank files back with tools that we did not write."""

from dataclasses import replace
from functools import cache
from pathlib import Path

import achkit
import pytest
from lxml import etree

from reviews.payments.models import PayingAccount
from reviews.payments.services import paying_accounts
from reviews.suppliers.services import bank_accounts, suppliers
from tests.support.bills import SELLER
from tests.support.people import the

SCHEMAS = Path(__file__).parents[3] / "shared" / "corpus" / "schemas"
ACCOUNTS = {
    "sepa": {"holder_name": "Our Company", "iban": "DE02120300000000202051", "town": "Köln", "country": "DE"},
    "nacha": {
        "holder_name": "Our Company",
        "routing_number": "123456780",
        "company_id": "1234567890",
        "bank_name": "First Test",
    },
    "csv": {"currency": "GBP"},
}
US_SELLER = replace(SELLER, name="Prairie Bolts Inc", tax_id="", iban="")


def paying_account(bank_format="sepa", **changes):
    values = {"name": bank_format.upper(), "format": bank_format}
    known = PayingAccount.objects.filter(name=changes.get("name", values["name"])).first()
    values |= ACCOUNTS[bank_format] | changes
    return paying_accounts.save_account(values=values, account_id=known and known.pk, actor=the("admin"))


def us_supplier(**account):
    supplier = suppliers.save(values={"name": US_SELLER.name}, actor=the("reviewer"))
    numbers = {"routing_number": "011000015", "account_number": "12345678"}
    proposed = bank_accounts.propose(supplier=supplier, actor=the("reviewer"), **numbers | account)
    bank_accounts.verify(account_id=proposed.pk, actor=the("payer"), note="Called them.")
    return supplier


def sepa_values(content, path):
    """The text at a path such as "Cdtr/Nm", wherever it occurs."""
    steps = "/".join(f"{{*}}{step}" for step in path.split("/"))
    return [element.text for element in etree.fromstring(bytes(content)).iterfind(f".//{steps}")]


@cache
def sepa_schema(version):
    if not (path := SCHEMAS / f"pain.001.001.{version}.xsd").exists():
        pytest.skip("The ISO 20022 schemas are not beside this checkout.")
    return etree.XMLSchema(file=str(path))


def nacha_entries(content):
    text = bytes(content).decode("ascii")
    assert achkit.validate(text)["errors"] == []
    (batch,) = achkit.parse(text)["batches"]
    return batch["entries"]
