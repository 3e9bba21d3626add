"""Check for one purchase that is split into several invoices to stay under an approval limit."""

from collections.abc import Iterator
from datetime import timedelta

from extraction.reading import Kind
from reviews.approvals.rules.policy import limit_passed_together
from reviews.checks.context import InvoiceContext
from reviews.checks.rules.findings import Check, Finding, Remedy
from reviews.core import money
from reviews.invoices.models import Invoice, State

SPLIT_WINDOW = timedelta(days=6)  # Under a week, so that weekly bills raise no finding.


class SplitUnderLimit(Check):
    code = "split_under_limit"
    label = "Split under a limit"
    remedy = Remedy.WAIVE
    messages = {
        "default": (
            "This invoice and {numbers} from the same week come to {total}, but each stays under the "
            "approval limit of {limit}. They may be one purchase that was split."
        )
    }

    def run(self, context: InvoiceContext) -> Iterator[Finding]:
        invoice, day = context.invoice, context.invoice.invoice_date
        if not (invoice.supplier_id and invoice.total and day and invoice.kind == Kind.INVOICE):
            return
        if not context.approval_rules:
            return
        near = Invoice.objects.filter(
            supplier=invoice.supplier_id,
            kind=Kind.INVOICE,
            currency=invoice.currency,
            invoice_date__gte=day - min(SPLIT_WINDOW, day - day.min),
            invoice_date__lte=day + min(SPLIT_WINDOW, day.max - day),
        )
        near = near.exclude(state=State.FAILED).exclude(number_key=invoice.number_key).exclude(pk=invoice.pk)
        # A later arrival that has this finding itself does not count, or it would make a waiver lapse.
        near = near.exclude(pk__gt=invoice.pk, findings__code=self.code)
        totals = {other: other.total for other in near if other.total}
        limit = limit_passed_together(context.approval_rules, context.purchase, totals.values())
        if limit is not None:
            parts = {other: total for other, total in totals.items() if total < limit}
            params = {
                "numbers": ", ".join(other.invoice_number for other in parts),
                "total": money.show(sum(parts.values(), invoice.total), invoice.currency),
                "limit": money.show(limit, invoice.currency),
            }
            yield Finding(self, field="total", params=params)
