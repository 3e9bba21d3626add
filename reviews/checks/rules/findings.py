"""A finding is one reason why an invoice needs a person."""

import hashlib
from dataclasses import dataclass
from decimal import Decimal
from enum import Enum, StrEnum, auto

from extraction.document import Box
from reviews.checks.rules.comparison import Compared


class Remedy(Enum):
    """What a reviewer may do about a finding, short of changing the values that caused it."""

    CONFIRM = auto()  # Say that the value is right.
    WAIVE = auto()  # Pass it on to the manager, with a note.
    CHOOSE = auto()  # Pick one of the finding's choices.
    SUBMIT = auto()  # Look the invoice over. Submitting it says that they have.
    NONE = auto()


class Code(StrEnum):
    LOW_CONFIDENCE = "low_confidence"
    SPOT_CHECK = "spot_check"
    MISSING_FIELD = "missing_field"
    UNKNOWN_SUPPLIER = "unknown_supplier"
    MISSING_PO = "missing_po"
    TOTALS_MISMATCH = "totals_mismatch"
    POSSIBLE_DUPLICATE = "possible_duplicate"
    BANK_ACCOUNT_CHANGED = "bank_account_changed"
    SUPPLIER_DIFFERS = "supplier_differs"
    SUPPLIER_BLOCKED = "supplier_blocked"
    PO_MISMATCH = "po_mismatch"
    SUSPICIOUS_SENDER = "suspicious_sender"
    UNUSUAL_AMOUNT = "unusual_amount"
    OTHER_ADDRESSEE = "other_addressee"
    XML_DIFFERS_FROM_PAGE = "xml_differs_from_page"
    SEVERAL_INVOICES = "several_invoices"
    MISSING_CODING = "missing_coding"
    WRONG_CODING = "wrong_coding"
    SPLIT_UNDER_LIMIT = "split_under_limit"
    FIRST_INVOICE = "first_invoice"
    NEW_WORDING = "new_wording"
    UNEXPLAINED_AMOUNT = "unexplained_amount"
    NOT_BY_TRANSFER = "not_by_transfer"
    CORRECTS_INVOICE = "corrects_invoice"
    OTHER_PAYEE = "other_payee"
    PAYMENT_TERM = "payment_term"
    AMOUNT_RAISED = "amount_raised"

    @property
    def label(self) -> str:
        return _TRAITS[self][0]

    @property
    def remedy(self) -> Remedy:
        return _TRAITS[self][1]


_TRAITS = {
    Code.LOW_CONFIDENCE: ("Unsure reading", Remedy.CONFIRM),
    Code.SPOT_CHECK: ("Spot check", Remedy.CONFIRM),
    Code.MISSING_FIELD: ("Missing value", Remedy.NONE),
    Code.UNKNOWN_SUPPLIER: ("Unknown supplier", Remedy.NONE),
    Code.MISSING_PO: ("No purchase order", Remedy.WAIVE),
    Code.TOTALS_MISMATCH: ("Sums disagree", Remedy.WAIVE),
    Code.POSSIBLE_DUPLICATE: ("Possible duplicate", Remedy.WAIVE),
    Code.BANK_ACCOUNT_CHANGED: ("Different bank account", Remedy.WAIVE),
    Code.SUPPLIER_DIFFERS: ("Differs from the supplier on file", Remedy.WAIVE),
    Code.SUPPLIER_BLOCKED: ("Blocked supplier", Remedy.NONE),
    Code.PO_MISMATCH: ("Differs from its order", Remedy.WAIVE),
    Code.SUSPICIOUS_SENDER: ("Look-alike sender", Remedy.WAIVE),
    Code.UNUSUAL_AMOUNT: ("Unusual amount", Remedy.WAIVE),
    Code.OTHER_ADDRESSEE: ("Addressed to another company", Remedy.WAIVE),
    Code.XML_DIFFERS_FROM_PAGE: ("Data differs from page", Remedy.WAIVE),
    Code.SEVERAL_INVOICES: ("Several invoices", Remedy.WAIVE),
    Code.MISSING_CODING: ("Not coded", Remedy.NONE),
    Code.WRONG_CODING: ("Coding needs correcting", Remedy.NONE),
    Code.SPLIT_UNDER_LIMIT: ("Split under a limit", Remedy.WAIVE),
    Code.FIRST_INVOICE: ("First in this layout", Remedy.SUBMIT),
    Code.NEW_WORDING: ("New wording", Remedy.CHOOSE),
    Code.UNEXPLAINED_AMOUNT: ("Unexplained amount", Remedy.CHOOSE),
    Code.NOT_BY_TRANSFER: ("Not paid by transfer", Remedy.CHOOSE),
    Code.CORRECTS_INVOICE: ("Corrected invoice", Remedy.CHOOSE),
    Code.OTHER_PAYEE: ("Owed to someone else", Remedy.CHOOSE),
    Code.PAYMENT_TERM: ("Unusual payment term", Remedy.WAIVE),
    Code.AMOUNT_RAISED: ("More than the document asks", Remedy.WAIVE),
}


@dataclass(frozen=True, slots=True)
class Choice:
    """One way to answer a finding."""

    value: str
    label: str
    is_default: bool = False  # Enter picks it, as does a waiver that names no choice.
    is_routine: bool = False  # The manager is not warned of it.
    needs_note: bool = False
    # What the invoice's details must become for this answer to hold, where they differ now.
    payment_method: str | None = None
    amount_due: Decimal | None = None

    @property
    def changes(self) -> dict[str, object]:
        values = {"payment_method": self.payment_method, "amount_due": self.amount_due}
        return {name: value for name, value in values.items() if value is not None}


@dataclass(frozen=True, slots=True)
class Finding:
    code: Code
    message: str
    field: str = ""
    other_invoice_id: int | None = None
    paid_invoice_id: int | None = None
    basis: str = ""  # The facts that a waiver answers, where they are not just those in the message.
    comparison: tuple[Compared, ...] = ()  # With the other invoice.
    choices: tuple[Choice, ...] = ()
    page: int | None = None  # Where the words that it quotes are printed.
    box: Box | None = None

    @property
    def key(self) -> str:
        """Messages quote the facts, so a waiver given under this key lapses when the facts change."""
        facts = self.basis or self.message
        return hashlib.sha256(f"{self.code}|{self.field}|{facts}".encode()).hexdigest()[:16]

    def choice(self, value: str) -> Choice | None:
        return pick(self.choices, value)


def pick(choices: tuple[Choice, ...], value: str) -> Choice | None:
    """The named choice; with no name, the default one."""
    return next((each for each in choices if (each.value == value if value else each.is_default)), None)
