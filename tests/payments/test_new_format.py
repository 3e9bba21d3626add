"""A bank format that is only added to the list works on the pages and in the command."""

from dataclasses import dataclass
from typing import Annotated

import pytest

from reviews.audit.models import Event
from reviews.payments.formats.base import AccountSetting, BankFormat
from reviews.payments.formats.registry import BANK_FORMATS
from reviews.payments.models import PayingAccount, PaymentRun
from tests.payments.test_command import pay
from tests.support.invoices import invoice_in
from tests.support.pages import form_values, signed_in, text, url


@dataclass(frozen=True)
class Giro(BankFormat):
    name, label, extension = "giro", "Giro", "txt"

    customer: Annotated[str, AccountSetting("Customer number", 6, is_identifier=True)] = ""

    def check_settings(self):
        if not self.customer.isdecimal():
            yield "customer", "Enter six digits."

    def check_transfer(self, transfer):
        return "The reference is too long." if len(transfer.reference) > 5 else ""

    def write(self, batch):
        return f"{self.customer} {batch.total}".encode()


@pytest.mark.parametrize("bank_format", BANK_FORMATS.values())
def test_each_format_can_be_stored_and_has_a_default_for_each_setting(bank_format):
    assert len(bank_format.name) <= PayingAccount._meta.get_field("format").max_length
    assert bank_format().declared_settings().keys().isdisjoint(["name", "format", "currency", "is_active"])


@pytest.mark.django_db
def test_a_new_format_needs_only_its_place_in_the_list(monkeypatch, tmp_path):
    monkeypatch.setitem(BANK_FORMATS, "giro", Giro)
    invoice_in("payment_ready", number="A-1"), invoice_in("payment_ready", number="Z-987654")
    client, address = signed_in("admin"), f"{url('add_paying_account')}?format=giro"
    assert "Giro account" in text(client.get(url("paying_accounts")))
    values = form_values(client.get(address), "//form[@id='dialog-form']") | {
        "name": "Post",
        "currency": "eur",
    }
    assert "Enter six digits." in text(client.post(address, values))
    client.post(address, values | {"customer": "11-11-11"})
    client.post(url("paying_account", PayingAccount.objects.get()), values | {"customer": "123456"})
    assert Event.objects.get(action="change_payingaccount").changes == {"customer": ["111111", "123456"]}

    assert "The reference is too long." in pay("giro", tmp_path / "run.txt")
    assert (tmp_path / "run.txt").read_text() == "123456 120.00"
    assert "Download the Giro file" in text(
        signed_in("payer").get(PaymentRun.objects.get().get_absolute_url())
    )
