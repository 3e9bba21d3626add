"""A page costs the same number of queries however many rows it shows."""

import io
import itertools

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from reviews.accounts.models import Role
from reviews.intake.services import intake
from reviews.invoices.models import Source, State
from reviews.invoices.services import comments
from reviews.suppliers.services import bank_accounts, suppliers
from reviews.ui import navigation
from tests.support.bills import OTHER_IBAN, make_pdf
from tests.support.invoices import export, invoice_in
from tests.support.pages import signed_in, url
from tests.support.people import make_user, the
from tests.support.servers import make_mail

pytestmark = pytest.mark.slow

LISTS = "home invoices approvals failures payments suppliers mails notices people dashboard audit thresholds"
_names = itertools.count()


def add_rows(commented):
    for state in State:
        invoice_in(state)
    name = f"someone{next(_names)}"
    comments.add_comment(invoice_id=commented.pk, text="@everyone Hello", actor=make_user(name, "reviewer"))
    supplier = suppliers.save(values={"name": name}, actor=the("reviewer"))
    bank_accounts.propose(supplier=supplier, iban=OTHER_IBAN, actor=the("reviewer"))
    intake.receive(file=io.BytesIO(make_mail({"a.pdf": make_pdf()})), name="a.eml", source=Source.UPLOAD)


def count_queries(client, address):
    with CaptureQueriesContext(connection) as queries:
        assert client.get(address).status_code == 200, address
    return len(queries)


def test_query_counts_do_not_grow_with_the_rows_shown(supplier):
    client, invoice = signed_in(make_user("everyone", *Role.values)), invoice_in("awaiting_approval")
    addresses = [*map(url, LISTS.split()), url("supplier", supplier)]
    addresses += [url("invoice", invoice), url("approve", invoice)]

    def counts():
        return {address: count_queries(client, address) for address in addresses}

    add_rows(invoice)
    few = counts()
    for _ in range(3):
        add_rows(invoice)
    assert counts() == few


def test_a_long_payment_run_costs_no_more_queries_than_a_short_one(payer):
    short, long = (export(*[invoice_in("payment_ready") for _ in range(size)]) for size in (1, 4))
    client = signed_in(payer)
    assert count_queries(client, url("payment_run", long)) == count_queries(client, url("payment_run", short))


def test_the_menu_does_not_count_a_long_queue_to_its_end(reviewer, monkeypatch):
    monkeypatch.setattr(navigation, "MAX_BADGE_COUNT", 1)
    for badge in ("1", "1+"):
        invoice_in("needs_review")
        assert f'<span class="count">{badge}</span>' in signed_in(reviewer).get(url("orders")).text
