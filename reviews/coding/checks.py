"""Checks that an invoice is coded, with codes in use and splits that add up."""

from collections.abc import Iterator

from reviews.checks.context import InvoiceContext
from reviews.checks.rules.findings import Check, Finding, Remedy
from reviews.coding.rules import CODING_FIELD, Coding, imbalance, unusable_codes
from reviews.coding.selectors import chart_for
from reviews.invoices.models import Invoice


class MissingCoding(Check):
    code = "missing_coding"
    label = "Not coded"
    remedy = Remedy.NONE
    messages = {"one": "Choose an account.", "several": "Choose an account for each split."}

    def run(self, context: InvoiceContext) -> Iterator[Finding]:
        coding = context.coding
        if context.company.coding_required and not (coding and all(split.account for split in coding)):
            yield Finding(self, "several" if len(coding) > 1 else "one", CODING_FIELD)


class WrongCoding(Check):
    code = "wrong_coding"
    label = "Coding needs correcting"
    remedy = Remedy.NONE
    messages = {"default": "{problem}"}  # The sentences that also refuse a supplier's default coding.

    def run(self, context: InvoiceContext) -> Iterator[Finding]:
        coding, invoice = context.coding, context.invoice
        for (kind, code), problem in unusable_codes(coding, chart_for(coding)).items():
            yield Finding(
                self, field=CODING_FIELD, params={"kind": kind, "code": code}, extra={"problem": problem}
            )
        if invoice.total is not None and (problem := imbalance(coding, invoice.total, invoice.currency)):
            yield Finding(
                self, field=CODING_FIELD, params={"total": invoice.total}, extra={"problem": problem}
            )


def check_coding(invoice: Invoice, coding: Coding) -> list[Finding]:
    """The findings on a coding that a reviewer has typed but not saved."""
    context = InvoiceContext(invoice)
    context.coding = coding
    return [*MissingCoding().run(context), *WrongCoding().run(context)]
