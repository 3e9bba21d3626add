"""`payment_run` writes what is ready once, and never makes a run whose file has nowhere to go."""

import io

import pytest
from django.core.management import CommandError, call_command

from reviews.core.errors import NotPermittedError
from reviews.payments.models import PaymentRun
from tests.support.banks import US_SELLER, nacha_entries, paying_account, sepa_values, us_supplier
from tests.support.invoices import invoice_in

pytestmark = pytest.mark.django_db


def pay(bank_format, out, *arguments, user="payer"):
    said = io.StringIO()
    call_command(
        "payment_run", "--format", bank_format, "--user", user, "--out", str(out), *arguments, stdout=said
    )
    return said.getvalue()


def test_each_format_takes_what_fits_it_and_a_second_call_writes_no_file(tmp_path):
    paying_account("sepa"), paying_account("nacha"), us_supplier()
    invoice_in("payment_ready"), invoice_in("payment_ready", currency="GBP")
    invoice_in("payment_ready", supplier=US_SELLER, currency="USD")
    assert "The invoice is in GBP" in pay("sepa", tmp_path / "a.xml")
    assert sepa_values((tmp_path / "a.xml").read_bytes(), "InstdAmt") == ["120.00"]
    assert "no file was written" in pay("sepa", tmp_path / "again.xml")
    assert "1 transfer, 120.00 USD" in pay("nacha", tmp_path / "b.ach")
    assert [entry["name"] for entry in nacha_entries((tmp_path / "b.ach").read_bytes())] == [
        "PRAIRIE BOLTS INC"
    ]
    assert "120.00 GBP" in pay("csv", tmp_path / "c.csv")
    assert {path.name: path.stat().st_mode & 0o777 for path in tmp_path.iterdir()} == dict.fromkeys(
        ["a.xml", "b.ach", "c.csv"], 0o600
    )


def test_a_mistake_is_named_and_exports_nothing(tmp_path):
    invoice_in("payment_ready"), paying_account(), paying_account(name="Second")
    (tmp_path / "old.csv").write_text("Yesterday's run")
    for arguments, cause in [
        (("csv", tmp_path / "old.csv"), "Name a new file"),
        (("csv", tmp_path / "absent" / "a.csv"), "cannot be written"),
        (("nacha", tmp_path / "a"), "no NACHA account"),
        (("sepa", tmp_path / "a"), "--account: SEPA, Second"),
        (("csv", tmp_path / "a", "--due-by", "soon"), "--due-by"),
    ]:
        with pytest.raises(CommandError, match=cause):
            pay(*arguments)
    with pytest.raises(CommandError, match="no user"):
        pay("csv", tmp_path / "a", user="nobody")
    with pytest.raises(NotPermittedError):
        pay("csv", tmp_path / "a", user="manager")
    assert not PaymentRun.objects.exists()
