"""A listed check needs nothing else, and its waivers hang on its parameters."""

from decimal import Decimal

import pytest

from reviews.checks import registry
from reviews.checks.models import InvoiceFinding
from reviews.checks.rules.findings import Check, Finding, Remedy
from tests.support.invoices import codes, correct, screened, submit
from tests.support.pages import signed_in, url


class RoundTotal(Check):
    code = "round_total"
    label = "Round total"
    remedy = Remedy.WAIVE
    messages = {"default": "{total} is a round amount."}

    def run(self, context):
        if context.details.total % 10 == 0:
            yield Finding(self, field="total", params={"total": context.details.total})


@pytest.fixture
def invoice(db, monkeypatch):
    monkeypatch.setattr(registry, "CHECKS", [*registry.CHECKS, f"{__name__}.RoundTotal"])
    registry.checks_by_code.cache_clear()
    yield screened()
    registry.checks_by_code.cache_clear()


def test_each_check_has_a_code_of_its_own_that_fits_its_column():
    assert len(registry.checks_by_code()) == len(registry.CHECKS)
    assert max(map(len, registry.checks_by_code())) <= InvoiceFinding._meta.get_field("code").max_length


def test_a_listed_check_reaches_the_reviewer_and_the_manager(invoice, reviewer):
    assert "120.00 is a round amount." in signed_in(reviewer).get(url("review", invoice)).text
    assert submit(correct(invoice, waive="Agreed.")).round.snapshot.waivers == ("120.00 is a round amount.",)


def test_a_waiver_survives_a_new_message_and_lapses_on_new_facts(invoice, monkeypatch):
    invoice = correct(invoice, waive="Agreed.")
    monkeypatch.setattr(RoundTotal, "messages", {"default": "Is {total} an estimate?"})
    invoice = correct(invoice)
    assert (codes(invoice), invoice.findings.get().message) == ([], "Is 120.00 an estimate?")
    assert codes(correct(invoice, tax=Decimal(30), total=Decimal(130))) == ["round_total"]
