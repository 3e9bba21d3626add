"""What was checked for a planned payment run, what is not in order, and what a payer can do about it."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain

from extraction.fields.parties.names import name_key
from extraction.reading import Kind
from extraction.values.text import squash
from reviews.checks.models import InvoiceFinding
from reviews.checks.rules.corrections import CorrectsInvoice
from reviews.checks.rules.duplicates import PossibleDuplicate
from reviews.checks.rules.fraud import OtherAddressee
from reviews.checks.rules.printed_accounts import BankAccountChanged
from reviews.companies.models import Company
from reviews.invoices.models import Invoice, StoredReading
from reviews.payments.services import bank_check, payability
from reviews.payments.services.plans import CREDIT_HELD_UP, RunPlan, approved_round

# What each check says when it holds for the whole run, and what it says of those for which it does not.
_CHECKS = {
    "not_paid": (
        "None is known to be paid already, or to be collected by card or direct debit.",
        "May be paid or collected another way",
    ),
    "no_duplicate": (
        "No duplicate has been found. That check runs again when the run is made.",
        "Ruled not to be a duplicate",
    ),
    "no_correction": ("No correction of any of them waits in review.", "Corrects another invoice"),
    "our_company": (
        "Each names our company, and no other as its addressee.",
        "May be addressed to someone else",
    ),
    "verified_account": (
        "Each transfer goes to the verified account that was approved.",
        "Every account is verified. Held in another name, or not the one printed",
    ),
    "no_unused_credit": ("No supplier in the run has an unused credit note.", "Paid despite a credit note"),
    "nothing_overruled": ("No other finding was overruled.", "With another overruled finding"),
}
_CHECK_OF = {
    "not_by_transfer": "not_paid",
    PossibleDuplicate.code: "no_duplicate",
    CorrectsInvoice.code: "no_correction",
    OtherAddressee.code: "our_company",
    BankAccountChanged.code: "verified_account",
    "other_payee": "verified_account",
}


@dataclass(frozen=True, slots=True)
class PlanRemark:
    invoice: Invoice
    message: str


@dataclass(frozen=True, slots=True)
class PlanCheck:
    code: str
    message: str
    is_in_order: bool
    remarks: tuple[PlanRemark, ...] = ()


@dataclass(frozen=True, slots=True)
class LeftOutRow:
    """An invoice that the run leaves out, and what a payer can do about it."""

    invoice: Invoice
    message: str
    method: str  # To mark it as paid by.
    may_pay_anyway: bool
    deducted_by_id: int | None  # The invoice that has deducted this credit note, or may have.

    @property
    def is_waiting_credit(self) -> bool:
        return self.message == CREDIT_HELD_UP


def left_out_rows(plan: RunPlan) -> list[LeftOutRow]:
    claimed = {pk: claim.invoice.pk for pk, claim in plan.credit.claims.items()}
    return [
        LeftOutRow(
            each, why, plan.methods.get(each.pk, ""), bool(plan.doubts.get(each.pk)), claimed.get(each.pk)
        )
        for each, why in plan.left_out
    ]


def check_plan(plan: RunPlan) -> list[PlanCheck]:
    """In a few queries. An invoice that fails a check outright is not here, but among those left out."""
    if not (invoices := plan.invoices):
        return []
    remarks = defaultdict(list)
    sources = (
        _overruled_warnings(plan),
        _other_holders(invoices),
        _not_naming_us(invoices),
        _missing_from_backup(invoices),
    )
    for code, invoice, message in chain(*sources):
        remarks[code].append(PlanRemark(invoice, message))
    checks = []
    for code, (in_order, otherwise) in _CHECKS.items():
        count = len({remark.invoice.pk for remark in remarks[code]})
        message = f"{otherwise}: {count:,} of {len(invoices):,}." if count else in_order
        checks.append(PlanCheck(code, message, not count, tuple(remarks[code])))
    return checks


def _overruled_warnings(plan: RunPlan) -> Iterator[tuple[str, Invoice, str]]:
    by_id = {invoice.pk: invoice for invoice in plan.invoices}
    waived = InvoiceFinding.objects.filter(invoice__in=by_id).exclude(waived_by=None)
    for finding in waived.select_related("waived_by"):
        if finding.warning:
            message = f"{finding.warning} Passed by {finding.waived_by}: {finding.waiver_note or 'no note.'}"
            yield _CHECK_OF.get(finding.code, "nothing_overruled"), by_id[finding.invoice_id], message
    for pk, doubts in plan.overruled.items():
        for code, doubt in doubts.items():
            yield code, by_id[pk], f"{doubt} Paid all the same: {plan.note}"


def _other_holders(invoices: list[Invoice]) -> Iterator[tuple[str, Invoice, str]]:
    for invoice in invoices:
        account = approved_round(invoice).bank_account
        is_paid_to = invoice.kind != Kind.CREDIT_NOTE
        if account and is_paid_to and name_key(account.holder_name) != name_key(invoice.payee):
            yield "verified_account", invoice, f"The account is held by {account.holder_name}."


def _missing_from_backup(invoices: list[Invoice]) -> Iterator[tuple[str, Invoice, str]]:
    """After a longer gap, the plan leaves these out."""
    if (restore := bank_check.last_restore()) and restore.is_a_move:
        yield from (("not_paid", each, doubt) for each in invoices if (doubt := restore.doubt(each)))


def _not_naming_us(invoices: list[Invoice]) -> Iterator[tuple[str, Invoice, str]]:
    """A page that names nobody raises no finding, but neither does it show that the bill is ours."""
    marks = list(
        filter(None, [*map(name_key, payability.own_company_names()), squash(Company.load().tax_id)])
    )
    texts = dict(StoredReading.objects.filter(invoice__in=invoices).values_list("invoice", "text"))
    for invoice in invoices:
        text = squash(texts.get(invoice.pk, ""))
        if not any(mark in text for mark in marks):
            yield "our_company", invoice, "Neither our company's name nor its tax id was found on it."
