"""Comments and mentions."""

import pytest

from reviews.core.errors import NotPermittedError
from reviews.invoices.services import comments
from tests.support.invoices import invoice_in
from tests.support.pages import signed_in, text, url


def test_a_mention_gives_a_notice_that_leads_to_the_invoice(reviewer, payer):
    invoice = invoice_in("needs_review")
    signed_in(reviewer).post(url("invoice", invoice), {"text": "@Payer, was this <b>paid</b> by card?"})
    client = signed_in(payer)
    assert f"reviewer mentioned you on {invoice}" in text(client.get(url("notices")))
    assert "was this <b>paid</b> by card?" in text(client.get(url("invoice", invoice)))


def test_a_comment_tells_the_people_it_mentions(reviewer, manager, payer, auditor):
    invoice = invoice_in("needs_review")
    text = "@Manager, is this ours? Write to x@payer."
    assert comments.add_comment(invoice_id=invoice.pk, text=text, actor=reviewer) == [manager]
    assert manager.notices.get().event.note == text
    with pytest.raises(NotPermittedError):
        comments.add_comment(invoice_id=invoice.pk, text=text, actor=auditor)
