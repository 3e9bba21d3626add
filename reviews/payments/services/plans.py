"""Working out what a payment run would hold, and what it would leave out and why. Nothing is changed."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from decimal import Decimal
from functools import cached_property
from itertools import islice

from django.db.models import Q

from extraction.reading import Kind
from reviews.approvals.models import ApprovalRound
from reviews.companies.models import Company
from reviews.core import money
from reviews.core.canonical import canonical_text, digest
from reviews.core.errors import RefusedError
from reviews.core.guards import clean_note
from reviews.invoices.models import Invoice, InvoiceQuerySet, State
from reviews.payments.formats.base import BankFormat
from reviews.payments.formats.plain_csv import PlainCsv
from reviews.payments.formats.transfers import PayeeAccount, Transfer, set_off_reference
from reviews.payments.models import PayingAccount, Payment
from reviews.payments.rules.credit_netting import NettingItem, find_zero_sum_groups, net_credits
from reviews.payments.services import bank_check, credit_notes, payability
from reviews.payments.services.credit_notes import CreditSurvey

MAX_RUN = 1000  # Invoices and credit notes. It bounds how long a run holds the write lock.
CREDIT_WAITS = "The credit waits until the supplier's invoices in one run come to more than it."
CREDIT_HELD_UP = "The credit waits with its supplier's invoices, which another credit holds up."
NETS_TO_ZERO = "The supplier's invoices and credit notes are equal, so set them off without a transfer."
_BATCH = 1001  # A full run, and one more to show that it is cut short.


@dataclass(frozen=True, slots=True)
class RunLine:
    """One transfer, and the invoices and credit notes that it settles."""

    transfer: Transfer
    invoices: tuple[Invoice, ...]


@dataclass(frozen=True)
class RunPlan:
    account: PayingAccount | None  # With none, a plain CSV file in any currency.
    credit: CreditSurvey
    note: str = ""  # Why the payer pays some invoices despite their doubts.
    lines: list[RunLine] = field(default_factory=list)
    left_out: list[tuple[Invoice, str]] = field(default_factory=list)
    # By invoice and check: what only a payer's note can overrule.
    doubts: dict[int, dict[str, str]] = field(default_factory=lambda: defaultdict(dict))
    methods: dict[int, str] = field(default_factory=dict)  # By invoice: how to mark it as paid instead.
    is_cut_short: bool = False  # More is ready than one run can hold.

    @cached_property
    def bank_format(self) -> BankFormat:
        return self.account.bank_format if self.account else PlainCsv()

    @property
    def invoices(self) -> list[Invoice]:
        return [invoice for line in self.lines for invoice in line.invoices]

    @property
    def invoice_ids(self) -> list[int]:
        return [invoice.pk for invoice in self.invoices]

    @property
    def totals(self) -> list[tuple[str, Decimal]]:
        return money.sum_by_currency((line.transfer.currency, line.transfer.amount) for line in self.lines)

    @property
    def overruled(self) -> dict[int, dict[str, str]]:
        return {pk: self.doubts[pk] for pk in self.invoice_ids if self.doubts.get(pk)}

    @cached_property
    def digest(self) -> str:
        """Changes with anything that would change the file, any new approval, and what is overruled."""
        lines = [(line.transfer, [invoice.round_id for invoice in line.invoices]) for line in self.lines]
        overruled = [sorted(self.overruled.items()), self.note] if self.overruled else []
        return digest(canonical_text([self.bank_format.name, self.bank_format, lines, *overruled]))


def ready_invoices(due_by: date | None = None) -> InvoiceQuerySet:
    invoices = Invoice.objects.filter(state=State.PAYMENT_READY)
    if due_by:
        invoices = invoices.filter(Q(due_date__lte=due_by) | Q(due_date=None) | Q(kind=Kind.CREDIT_NOTE))
    return invoices.select_related("supplier", "round__bank_account").most_urgent_first()


def plan_run(
    *,
    account: PayingAccount | None,
    due_by: date | None = None,
    invoice_ids: Collection[int] | None = None,
    pay_anyway: Collection[int] = (),
    note: str = "",
) -> RunPlan:
    """For the chosen invoices, or else the most urgent. Credit notes count as due, as does the undated.

    `pay_anyway` names invoices to pay despite an unused credit or another doubt, and `note` says why.
    """
    if account and not account.is_active:
        raise RefusedError(f"The paying account “{account}” is no longer in use.")
    note = clean_note(note, required_to="say why you pay them all the same" if pay_anyway else "")
    invoices = ready_invoices(due_by)
    if invoice_ids is not None:
        if len(invoice_ids) > MAX_RUN:
            raise RefusedError(f"A run can hold at most {MAX_RUN:,} invoices.")
        invoices = invoices.filter(pk__in=invoice_ids)
    return _limit_to_one_run(_build_plan(invoices, account, set(pay_anyway), note))


def left_out_reason(invoice: Invoice) -> str:
    """Why an approved invoice would not be in a run of all that is ready; empty if it would."""
    related = ready_invoices().filter(supplier=invoice.supplier_id, currency=invoice.currency)
    if not related.filter(kind=Kind.CREDIT_NOTE).exists():
        related = related.filter(pk=invoice.pk)
    return dict(_build_plan(related, None, set(), "").left_out).get(invoice, "")


def netting_item(invoice: Invoice) -> NettingItem:
    approved = approved_round(invoice)
    minor = money.to_minor(approved.snapshot.amount_to_settle, invoice.currency)
    return NettingItem(invoice.pk, minor, approved.bank_account_id)


def next_weekday() -> date:
    """The usual day to pay on. Today would ask a US bank for a dearer, same-day transfer."""
    today = Company.load().today()
    return today + timedelta(days={4: 3, 5: 2}.get(today.weekday(), 1))


def approved_round(invoice: Invoice) -> ApprovalRound:
    assert invoice.round is not None  # A constraint holds this for every approved invoice.
    return invoice.round


def _build_plan(
    invoices: InvoiceQuerySet, account: PayingAccount | None, anyway: set[int], note: str
) -> RunPlan:
    """Suppliers with credit notes are planned whole. Of the others' invoices, only enough for a run."""
    whole = RunPlan(account, credit_notes.survey_credits(invoices), note)
    credited = Q(kind=Kind.CREDIT_NOTE) | Q(supplier__in={pk for pk, _ in whole.credit.unsettled})
    groups = defaultdict(list)
    for invoice in _payable_invoices(invoices.filter(credited), whole, anyway):
        groups[credit_notes.supplier_and_currency(invoice)].append(invoice)
    misfits = len(whole.left_out)
    for group in groups.values():
        _plan_with_credits(group, whole, anyway)
    # What waits for a credit comes first, so that it shows in a list that is cut short.
    whole.left_out[:] = whole.left_out[misfits:] + whole.left_out[:misfits]
    for invoice in islice(_payable_invoices(invoices.exclude(credited), whole, anyway), MAX_RUN + 1):
        whole.lines.append(RunLine(_build_transfer([invoice], whole.bank_format), (invoice,)))
    whole.lines.sort(key=lambda line: (line.transfer.due_date or date.max, line.invoices[0].pk))
    return whole


def _payable_invoices(invoices: InvoiceQuerySet, whole: RunPlan, anyway: set[int]) -> Iterator[Invoice]:
    """Gives those that could be in the run by themselves, and tells the plan why the others cannot."""
    rows, restore = invoices.iterator(chunk_size=_BATCH), bank_check.last_restore()
    while batch := list(islice(rows, _BATCH)):
        bars, misaddressed = payability.find_blocks(batch), payability.find_misaddressed(batch)
        maybe_paid = payability.find_maybe_paid(batch)
        for invoice in batch:
            bar = bars.get(invoice.pk) or whole.credit.bar(invoice)
            if reason := bar.reason if bar else _account_mismatch(invoice, whole):
                whole.left_out.append((invoice, reason))
                if bar and bar.method:
                    whole.methods[invoice.pk] = bar.method
                continue
            found = {
                "not_paid": maybe_paid.get(invoice.pk)
                or (restore.doubt(invoice) if restore and not restore.is_a_move else ""),
                "our_company": misaddressed.get(invoice.pk),
                "no_unused_credit": whole.credit.reuse(invoice),
            }
            whole.doubts[invoice.pk] = doubts = {check: text for check, text in found.items() if text}
            if doubts and invoice.pk not in anyway:
                whole.left_out.append((invoice, " ".join(doubts.values())))
            else:
                yield invoice


def _account_mismatch(invoice: Invoice, whole: RunPlan) -> str:
    if (account := whole.account) and invoice.currency != account.currency:
        return f"It is in {invoice.currency}, and this account pays in {account.currency}."
    if invoice.kind == Kind.CREDIT_NOTE:
        return ""
    if (payee := approved_round(invoice).bank_account) is None:
        return "It was approved without a bank account. Add one and send it back, or mark it as paid."
    if not payee.is_verified:
        return "Its bank account has not been verified."
    return whole.bank_format.check_transfer(_build_transfer([invoice], whole.bank_format))


def _plan_with_credits(group: list[Invoice], whole: RunPlan, anyway: set[int]) -> None:
    """Plan one supplier and currency. While a credit would stay unused, only overruled invoices are paid."""
    by_id, items = {invoice.pk: invoice for invoice in group}, [netting_item(invoice) for invoice in group]
    charged = [item.invoice_id for item in items if item.amount_minor > 0]
    open_credits = whole.credit.open_against(group[0])

    def unused(transfers: list[list[NettingItem]]) -> list[Invoice]:
        used = {item.invoice_id for transfer in transfers for item in transfer}
        return [credit for credit in open_credits if credit.pk not in used]

    transfers, waiting = net_credits(items)
    if left := unused(transfers):
        too_large = set(waiting)
        transfers, waiting = net_credits([i for i in items if i.amount_minor < 0 or i.invoice_id in anyway])
        equal = {item.invoice_id for sides in find_zero_sum_groups(items) for item in sides if not transfers}
        whole.methods.update(dict.fromkeys(equal, Payment.Method.SET_OFF))
        for item in waiting:
            waits = CREDIT_WAITS if item in too_large else CREDIT_HELD_UP
            whole.left_out.append(
                (by_id[item.invoice_id], NETS_TO_ZERO if item.invoice_id in equal else waits)
            )
        doubt = whole.credit.describe(unused(transfers) if transfers else left)
        for pk in charged:
            doubts = whole.doubts[pk]
            doubts["no_unused_credit"] = f"{doubts.get('no_unused_credit', '')} {doubt}".strip()
            if pk not in anyway:
                whole.left_out.append((by_id[pk], NETS_TO_ZERO if pk in equal else doubt))
    for transfer in transfers:
        settled = [by_id[item.invoice_id] for item in transfer]
        whole.lines.append(RunLine(_build_transfer(settled, whole.bank_format), tuple(settled)))


def _build_transfer(invoices: list[Invoice], bank_format: BankFormat) -> Transfer:
    """From the approved snapshots alone. The first is an invoice. Others join it only in a set-off."""
    snapshots, account = (
        [approved_round(each).snapshot for each in invoices],
        approved_round(invoices[0]).bank_account,
    )
    assert account is not None
    charged = [each for each in snapshots if each.kind != Kind.CREDIT_NOTE]
    credited = [each.invoice_number for each in snapshots if each.kind == Kind.CREDIT_NOTE]
    quoted = [each.payment_reference or each.invoice_number for each in charged]
    return Transfer(
        account=PayeeAccount(account.holder_name, **account.numbers, is_savings=account.is_savings),
        currency=snapshots[0].currency,
        amount=sum((each.amount_to_settle for each in snapshots), Decimal(0)),
        reference=set_off_reference(quoted, credited, fits=bank_format.fits_reference)
        if credited
        else quoted[0],
        due_date=min(filter(None, (each.due_date for each in charged)), default=None),
    )


def _limit_to_one_run(whole: RunPlan) -> RunPlan:
    """Planned afresh from the most urgent lines, so that choosing its invoices gives this very plan.

    Set-offs are kept first, since their suppliers' other invoices cannot be paid without them.
    """
    if len(whole.invoices) <= MAX_RUN:
        return whole
    kept: list[int] = []
    for line in sorted(whole.lines, key=lambda line: len(line.invoices) == 1):
        if len(kept) + len(line.invoices) <= MAX_RUN:
            kept += [invoice.pk for invoice in line.invoices]
    part = _build_plan(ready_invoices().filter(pk__in=kept), whole.account, set(whole.overruled), whole.note)
    left_out, doubts = part.left_out + whole.left_out, whole.doubts | part.doubts
    return replace(whole, lines=part.lines, left_out=left_out, doubts=doubts, is_cut_short=True)
