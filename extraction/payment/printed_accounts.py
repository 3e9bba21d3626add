"""Collects every bank account on the pages, other than the buyer's own."""

from collections.abc import Iterator
from itertools import takewhile

from extraction.fields.cells import Cell, Span
from extraction.fields.choice import Candidate
from extraction.fields.printed import PrintedInvoice
from extraction.hints import Buyer
from extraction.payment.accounts import iban_contains
from extraction.payment.domestic_accounts import find_domestic_accounts
from extraction.payment.sentences import SentenceInContext
from extraction.payment.statements import SURE, UNSURE, read_statements
from extraction.reading import Field, PrintedAccount, Source
from extraction.values.identifiers import compact, find_ibans

_FOOTER = 0.85


class PageAccounts:
    """`moves_buyers_account`: money is collected or paid back, so the buyer's account may be printed."""

    def __init__(
        self, printed: PrintedInvoice, buyer: Buyer, read: Field | None, *, moves_buyers_account: bool
    ) -> None:
        chosen = printed.choices["iban"].best
        self.took_the_buyers = bool(
            chosen
            and chosen.span
            and (_is_labelled_as_buyers(chosen.span.cell) or (moves_buyers_account and _is_debited(chosen)))
        )
        self._sure_iban = (
            read.value if read and read.confidence > UNSURE and not self.took_the_buyers else None
        )
        self._printed, self._moves_buyers_account = printed, moves_buyers_account
        own = set(map(compact, buyer.ibans))
        self.ibans = [account for account in self._ibans() if account.iban not in own]
        self.domestic = [
            found
            for found in find_domestic_accounts(printed.layout)
            if not self._is_buyers(found.code.cell)
            and not any(iban_contains(iban, found.account) for iban in own)
        ]

    def printings(self) -> list[PrintedAccount]:
        return [*self.ibans, *(found.account for found in self.domestic)]

    def fields(self, wanted: PrintedAccount | None) -> dict[str, Field]:
        """The bank code and number of the wanted account, or else of the first that is printed whole."""
        found = min(
            self.domestic,
            key=lambda found: (not _is_same(found.account, wanted), not found.number, not found.is_valid),
            default=None,
        )
        if not found:
            return {}
        fields = {"bank_code": _account_field(found.bank_code, found.code, is_valid=found.is_valid)}
        if found.number:
            fields["account_number"] = _account_field(found.account_number, found.number, is_valid=True)
        return fields

    def _ibans(self) -> Iterator[PrintedAccount]:
        layout, chosen = self._printed.layout, self._printed.choices["iban"].value
        for candidate in self._printed.candidates["iban"]:
            is_real = "checksum" in candidate.clues or candidate.value == chosen
            is_real = is_real and ("under:buyer" not in candidate.clues or candidate.value == chosen)
            is_sure = candidate.value == self._sure_iban
            if (span := candidate.span) and is_real and (is_sure or not self._is_buyers(span.cell)):
                yield PrintedAccount(candidate.value, page=span.cell.page.number, box=span.box)
        for cell in layout.asides:
            for found in find_ibans(cell.text):
                if found.valid:
                    box = Span(cell, found.start, found.end).box
                    yield PrintedAccount(found.value, page=cell.page.number, box=box)
        for page in layout.pages:
            yield from (PrintedAccount(c.values["iban"], page=page.number, box=c.box) for c in page.codes)

    def _is_buyers(self, cell: Cell) -> bool:
        """A mention of a debit counts only if there is one, so that it cannot hide an account to pay to."""
        if _is_labelled_as_buyers(cell):
            return True
        if not self._moves_buyers_account or cell.depth > _FOOTER:
            return False
        lines = takewhile(lambda line: not _heads_bank_details(line), cell.lines_over(3))
        is_debited = any(line.concepts & {"direct_debit", "refund"} for line in lines)
        return is_debited or self._printed.parties.is_customers(cell)


def _is_labelled_as_buyers(cell: Cell) -> bool:
    near = (SentenceInContext(line.text) for line in (cell, cell.before, cell.close_above()) if line)
    return any(
        said.has("own_account") or (said.sentence.text == cell.text and said.asserts("collected"))
        for said in read_statements(near)
    )


def _heads_bank_details(cell: Cell) -> bool:
    return cell.concepts == {"bank"} and len(cell.words) < 3 and not cell.has_digit and not cell.before


def _is_debited(iban: Candidate) -> bool:
    return "debited" in iban.clues and "footer" not in iban.clues


def _is_same(domestic: PrintedAccount, other: PrintedAccount | None) -> bool:
    return other is not None and (domestic == other or iban_contains(other.iban, domestic))


def _account_field(value: str, span: Span, *, is_valid: bool) -> Field:
    score = span.ocr_score
    confidence, reason = SURE * (1.0 if score is None else score**3), "This number is in the bank details."
    if not is_valid:
        confidence, reason = UNSURE, "The routing number's check digit is wrong."
    source: Source = "text" if score is None else "ocr"
    return Field(value, round(confidence, 3), span.cell.page.number, span.box, reason, source)
