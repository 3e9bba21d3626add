"""A few invoices that go through the real services, a minute to a step, to be copied many times."""

import io
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from functools import partial
from unittest import mock

import time_machine

from extraction.errors import DocumentError
from reviews.approvals.models import Verdict
from reviews.checks.rules import new_wording
from reviews.checks.services import known_wording
from reviews.demo.samples import Bill, Item
from reviews.intake.services import intake
from reviews.invoices.models import Invoice, Reason, Source
from reviews.invoices.services import comments
from reviews.processing.models import Stage
from reviews.processing.services import failures
from reviews.reviewing.services import review
from tests.support import invoices as steps
from tests.support.bills import SELLER, make_bill, reading_of, text_pdf
from tests.support.people import set_policy, the
from tests.support.servers import make_mail

STEP = timedelta(minutes=1)
START = datetime(2020, 1, 6, 9, tzinfo=UTC)
ISSUED, DUE = date(2020, 1, 3), date(2020, 2, 2)
Step = Callable[[Invoice], object]


@dataclass(frozen=True)
class Story:
    weight: float
    steps: tuple[Step, ...] = ()  # After screening.
    is_doubtful: bool = False
    misread: str = ""
    is_spot_check: bool = False
    is_unreadable: bool = False
    by_mail: bool = False


def _answer(invoice: Invoice) -> None:
    fields = invoice.findings.values_list("field", flat=True)
    steps.correct(invoice, confirm=fields, due_date=DUE, po_number="PO-7731")


def _comment(invoice: Invoice) -> None:
    comments.add_comment(invoice_id=invoice.pk, text="The goods have arrived.", actor=the("reviewer"))


def _turn_down(reason: Reason, invoice: Invoice) -> None:
    review.reject(
        invoice_id=invoice.pk, revision=invoice.revision, actor=the("reviewer"), note="No.", reason=reason
    )


def _close(invoice: Invoice) -> None:
    failures.close(invoice_id=invoice.pk, actor=the("admin"))


_PAY = (steps.decide, steps.export, steps.settle)
_REVIEW = (_answer, steps.submit)
_REJECT = partial(steps.decide, verdict=Verdict.REJECT, note="We never ordered this.")
_SEND_BACK = partial(steps.decide, verdict=Verdict.SEND_BACK, note="Please check the order.")
_DUPLICATE = partial(_turn_down, Reason.DUPLICATE)

FINISHED = (
    Story(35, _PAY),
    Story(25, _PAY, by_mail=True),
    Story(20, (*_REVIEW, _comment, *_PAY), is_doubtful=True),
    Story(6, (*_REVIEW, *_PAY), is_doubtful=True, misread="due_date", by_mail=True),
    Story(4, (*_REVIEW, *_PAY), is_doubtful=True, misread="po_number"),
    Story(2, (*_REVIEW, *_PAY), is_spot_check=True),
    Story(3, (_SEND_BACK, steps.submit, *_PAY)),
    Story(2, (_REJECT, _close)),
    Story(2, (_DUPLICATE, _close), is_doubtful=True),
    Story(1, (_close,), is_unreadable=True),
)
OPEN = (
    Story(25, is_doubtful=True, by_mail=True),
    Story(20),
    Story(10, _REVIEW, is_doubtful=True, misread="due_date"),
    Story(25, _PAY[:1]),
    Story(10, _PAY[:2]),
    Story(4, (_REJECT,)),
    Story(3, (_DUPLICATE,), is_doubtful=True),
    Story(3, is_unreadable=True),
)


def bill_for(index: int) -> Bill:
    """Unlike every other, so that none is taken for a duplicate."""
    price = Decimal("1111.15") + 35 * index
    return make_bill(
        supplier=replace(SELLER, tax_id=""),
        number=f"TPL-{7919 * (index + 13) ** 3}",
        issued=ISSUED,
        due=DUE,
        items=(Item("Goods", Decimal(1), price),),
    )


def tell(story: Story, bill: Bill) -> Iterator[Invoice]:
    """Gives the invoice as it is after each step."""
    with (
        time_machine.travel(START, tick=False) as clock,
        # The copies stand for invoices of familiar suppliers, and share no wording.
        mock.patch.object(new_wording, "needs_history", return_value=False),
        mock.patch.object(known_wording, "confirm_wording"),
    ):
        set_policy(spot_check_percent=100 * story.is_spot_check)
        name, data = "invoice.pdf", text_pdf(bill.number)
        if story.by_mail:
            name, data = "invoice.eml", make_mail({name: data})
        (invoice,) = intake.receive(file=io.BytesIO(data), name=name, source=Source.UPLOAD).invoices
        yield invoice
        wrong = {"due_date": "2020-03-09", "po_number": "PO-1"}
        misread = {story.misread: wrong[story.misread]} if story.misread else {}
        reading = reading_of(bill, unsure=["total"] * story.is_doubtful, **misread)
        screening = [] if story.is_unreadable else [partial(steps.run, stage=Stage.SCREEN)]
        with steps.reader_gives(DocumentError("It is damaged.") if story.is_unreadable else reading):
            for step in (steps.read_only, *screening, *story.steps):
                clock.shift(STEP)
                step(steps.fresh(invoice))
                yield steps.fresh(invoice)
        set_policy(spot_check_percent=0)
