"""Working out what a payment run would hold, and what it would leave out and why. Nothing is changed."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import date, timedelta
from decimal import Decimal
from functools import cached_property
from itertools import chain

from django.db.models import Q

from extraction.reading import Kind
from reviews.formats.bank_files import FORMATS, BankFormat
from reviews.formats.transfers import Account, Origin, Transfer, set_off_reference
from reviews.models import ApprovalRound, Company, Invoice, PayingAccount, State, Supplier
from reviews.models.invoice import InvoiceQuerySet
from reviews.rules import money
from reviews.rules.canonical import canonical_text, digest
from reviews.rules.set_off import Item, set_off
from reviews.workflow.errors import RefusedError

MAX_RUN = 1000  # Invoices and credit notes. It bounds how long a run holds the write lock.
CREDIT_WAITS = "The credit waits until the supplier's invoices in one run come to more than it."
CREDIT_UNUSED = "This credit is open, but is not in the run, which pays its supplier in full."


@dataclass(frozen=True, slots=True)
class Line:
    """One transfer, and the invoices and credit notes that it settles."""

    transfer: Transfer
    invoices: tuple[Invoice, ...]


@dataclass(frozen=True)
class Plan:
    account: PayingAccount | None  # With none, a plain CSV file in any currency.
    lines: tuple[Line, ...]
    left_out: tuple[tuple[Invoice, str], ...]
    is_cut_short: bool = False  # More is ready than one run can hold.

    @property
    def format(self) -> str:
        return _format_of(self.account)

    @property
    def origin(self) -> Origin:
        return self.account.origin if self.account else Origin(Account(""))

    @property
    def invoices(self) -> list[Invoice]:
        return [invoice for line in self.lines for invoice in line.invoices]

    @property
    def invoice_ids(self) -> list[int]:
        return [invoice.pk for invoice in self.invoices]

    @property
    def totals(self) -> list[tuple[str, Decimal]]:
        return money.totals((line.transfer.currency, line.transfer.amount) for line in self.lines)

    @cached_property
    def digest(self) -> str:
        """Changes with anything that would change the file, and with any new approval of its invoices."""
        lines = [(line.transfer, [invoice.round_id for invoice in line.invoices]) for line in self.lines]
        return digest(canonical_text([self.format, self.origin, lines]))


def ready(due_by: date | None = None) -> InvoiceQuerySet:
    invoices = Invoice.objects.filter(state=State.PAYMENT_READY)
    if due_by:
        invoices = invoices.filter(Q(due_date__lte=due_by) | Q(due_date=None) | Q(kind=Kind.CREDIT_NOTE))
    return invoices.select_related("supplier", "round__bank_account").most_urgent_first()


def plan(
    *, account: PayingAccount | None, due_by: date | None = None, invoice_ids: Collection[int] | None = None
) -> Plan:
    """For the chosen invoices, or else the most urgent. Credit notes count as due, as does the undated."""
    if account and not account.is_active:
        raise RefusedError(f"The paying account “{account}” is no longer in use.")
    invoices = ready(due_by)
    if invoice_ids is not None:
        if len(invoice_ids) > MAX_RUN:
            raise RefusedError(f"A run can hold at most {MAX_RUN:,} invoices.")
        invoices = invoices.filter(pk__in=invoice_ids)
    fitting, left_out = _sift(invoices, account)
    lines, waiting = _lines(fitting, FORMATS[_format_of(account)])
    unused = [] if invoice_ids is None else _credits_not_chosen(lines, invoice_ids)
    # Open credit comes first, so that it shows in a list that is cut short.
    return _within_one_run(Plan(account, tuple(lines), (*waiting, *unused, *left_out)))


def left_out_because(invoice: Invoice) -> str:
    """Why an approved invoice cannot go in any bank file; empty if it can."""
    account = round_of(invoice).bank_account
    if invoice.hold_until:
        return "It is on hold."
    if invoice.supplier and invoice.supplier.payment_method != Supplier.Method.TRANSFER:
        return f"Its supplier is paid by {invoice.supplier.get_payment_method_display().lower()}."
    if not round_of(invoice).snapshot.amount_to_settle:
        return "Nothing is left to pay."
    if invoice.kind == Kind.CREDIT_NOTE:
        return ""
    if account is None:
        return "It was approved without a bank account. Add one and send it back, or mark it as paid."
    return "" if account.is_verified else "Its bank account has not been verified."


def next_weekday() -> date:
    """The usual day to pay on. Today would ask a US bank for a dearer, same-day transfer."""
    today = Company.load().today()
    return today + timedelta(days={4: 3, 5: 2}.get(today.weekday(), 1))


def round_of(invoice: Invoice) -> ApprovalRound:
    assert invoice.round is not None  # A constraint holds this for every approved invoice.
    return invoice.round


def _format_of(account: PayingAccount | None) -> str:
    return account.format if account else "csv"


def _sift(
    invoices: InvoiceQuerySet, account: PayingAccount | None
) -> tuple[list[Invoice], list[tuple[Invoice, str]]]:
    """Every credit note is looked at, so that none is passed over; of invoices, only enough for a run."""
    fitting, left_out, room = [], [], MAX_RUN + 1
    is_credit = Q(kind=Kind.CREDIT_NOTE)
    for invoice in chain(invoices.filter(is_credit), invoices.exclude(is_credit).iterator(chunk_size=room)):
        if reason := left_out_because(invoice) or _misfit(invoice, account):
            left_out.append((invoice, reason))
            continue
        fitting.append(invoice)
        room -= invoice.kind != Kind.CREDIT_NOTE
        if not room:
            break
    return fitting, left_out


def _credits_not_chosen(lines: list[Line], chosen: Collection[int]) -> list[tuple[Invoice, str]]:
    paid = {(line.invoices[0].supplier_id, line.transfer.currency) for line in lines}
    others = ready().filter(kind=Kind.CREDIT_NOTE, amount_to_pay_minor__gt=0).exclude(pk__in=chosen)
    return [(each, CREDIT_UNUSED) for each in others if (each.supplier_id, each.currency) in paid]


def _misfit(invoice: Invoice, account: PayingAccount | None) -> str:
    if account and invoice.currency != account.currency:
        return f"It is in {invoice.currency}, and this account pays in {account.currency}."
    if invoice.kind == Kind.CREDIT_NOTE:
        return ""
    bank_format = FORMATS[_format_of(account)]
    return bank_format.objection(_transfer([invoice], bank_format))


def _lines(invoices: list[Invoice], bank_format: BankFormat) -> tuple[list[Line], list[tuple[Invoice, str]]]:
    by_id = {invoice.pk: invoice for invoice in invoices}
    lines, waiting = [], []
    for items in _by_supplier_and_currency(invoices):
        transfers, unused = set_off(items)
        for transfer in transfers:
            settled = [by_id[item.invoice_id] for item in transfer]
            lines.append(Line(_transfer(settled, bank_format), tuple(settled)))
        waiting += [(by_id[item.invoice_id], CREDIT_WAITS) for item in unused]
    lines.sort(key=lambda line: (line.transfer.due_date or date.max, line.invoices[0].pk))
    return lines, waiting


def _by_supplier_and_currency(invoices: Iterable[Invoice]) -> Iterator[list[Item]]:
    groups = defaultdict(list)
    for invoice in invoices:
        approved = round_of(invoice)
        minor = money.to_minor(approved.snapshot.amount_to_settle, invoice.currency)
        groups[invoice.supplier_id, invoice.currency].append(
            Item(invoice.pk, minor, approved.bank_account_id)
        )
    return iter(groups.values())


def _transfer(invoices: list[Invoice], bank_format: BankFormat) -> Transfer:
    """From the approved snapshots alone. The first is an invoice. Others join it only in a set-off."""
    snapshots, account = [round_of(each).snapshot for each in invoices], round_of(invoices[0]).bank_account
    assert account is not None
    charged = [each for each in snapshots if each.kind != Kind.CREDIT_NOTE]
    credited = [each.invoice_number for each in snapshots if each.kind == Kind.CREDIT_NOTE]
    quoted = [each.payment_reference or each.invoice_number for each in charged]
    return Transfer(
        account=Account(account.holder_name, **account.numbers, is_savings=account.is_savings),
        currency=snapshots[0].currency,
        amount=sum((each.amount_to_settle for each in snapshots), Decimal(0)),
        reference=set_off_reference(quoted, credited, fits=bank_format.fits_reference)
        if credited
        else quoted[0],
        due_date=min(filter(None, (each.due_date for each in charged)), default=None),
    )


def _within_one_run(whole: Plan) -> Plan:
    """Planned afresh from the most urgent lines, so that choosing its invoices gives this very plan."""
    if len(whole.invoices) <= MAX_RUN:
        return whole
    kept: list[Invoice] = []
    for line in whole.lines:
        if len(kept) + len(line.invoices) <= MAX_RUN:
            kept += line.invoices
    lines = plan(account=whole.account, invoice_ids=[invoice.pk for invoice in kept]).lines
    return replace(whole, lines=lines, is_cut_short=True)
