"""Finds a payee other than the supplier, such as a factor, and that payee's account."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

from extraction.fields.layout import Layout
from extraction.fields.parties.names import is_same_company, name_key
from extraction.fields.vocabulary import find_mentions
from extraction.payment.statements import SURE, UNSURE, PaymentStatement
from extraction.reading import Field, PrintedAccount, Remark, Topic
from extraction.values.text import fold, squash

_NAME_WORD = r"(?![A-Z]{2}\d\d)(?:[^\W\d_a-zß-ÿ][\w.'’&+-]*|\([A-Z]\w*\))"
_LOWER_CASE_BRAND = r"(?:[a-z]{4,30} (?=GmbH|AG\b|Ltd|B\.V))?"
_NAME = re.compile(
    rf"(?<!\w){_LOWER_CASE_BRAND}{_NAME_WORD}(?: (?:(?:&|and|of|de|für) )?{_NAME_WORD}){{0,11}}"
)
_NEAR = 0.12  # Of the page's height: how far under the sentence its account may stand.


def find_other_payee(statements: Sequence[PaymentStatement], supplier: str) -> Remark | None:
    assigned = [s for s in statements if s.asserts("assigned") and not s.has("resale", "if")]
    directed = [s for s in statements if s.has("pay_only", "discharges") or s.asserts("payee")]
    for statement in (*assigned, *directed):
        for name, is_a_company in _payee_names(statement, supplier):
            # A cheque is made out to many a trading name, and an account is held at a bank.
            is_a_factor = statement.beside(name).has("factor")
            is_exclusive = (
                statement.has("pay_only") and is_a_company and not statement.beside(name).has("bank")
            )
            if assigned or is_a_factor or is_exclusive or (is_a_company and statement.has("discharges")):
                return (assigned or [statement])[0].to_remark(Topic.OTHER_PAYEE, name)
    return assigned[0].to_remark(Topic.OTHER_PAYEE) if assigned else None


def find_payee_account(
    remark: Remark, accounts: Sequence[PrintedAccount], layout: Layout
) -> PrintedAccount | None:
    """The first account in or closely under the sentence, or else under the payee's name elsewhere."""
    name = squash(remark.value)
    named = (cell for cell in layout.cells if name and name in squash(cell.text))
    places = [(remark.page, remark.box), *((cell.page.number, cell.whole.box) for cell in islice(named, 20))]
    placed = sorted(accounts, key=lambda account: account.box.top if account.box else 0.0)
    near = (
        account
        for page, box in places
        for account in placed
        if account.page == page
        and box
        and account.box
        and box.top - 0.005 < account.box.top < box.bottom + _NEAR
    )
    return next(near, None)


def payee_iban_field(
    read: Field | None, account: PrintedAccount | None, *, has_several: bool
) -> Field | None:
    if account and account.iban:
        reason = "This IBAN is the account given for the other payee."
        return Field(account.iban, SURE, account.page, account.box, reason, read.source if read else "text")
    if read and has_several and not account:
        reason = "The debt is owed to another payee, and this may be the supplier's own account."
        return Field(read.value, UNSURE, read.page, read.box, reason, read.source, read.alternatives)
    return None if account else read


def _is_supplier(name: str, supplier: str) -> bool:
    """Whether the name is the supplier's, perhaps shortened or with a branch added."""
    shorter, longer = sorted((name_key(name), name_key(supplier)), key=len)
    return bool(shorter) and (
        is_same_company(shorter, longer) or (len(shorter) > 3 and longer.startswith(shorter))
    )


def _payee_names(statement: PaymentStatement, supplier: str) -> Iterator[tuple[str, bool]]:
    """The names that the statement may give, companies first, each with whether it is surely a company's."""
    sentence = statement.sentence
    texts = [sentence.text]
    if not sentence.text.endswith("."):
        texts += sentence.after[:1] or [sentence.below]
    names = [found for text in texts for found in _names_in(statement.beside(text))]
    if statement.has("assigned") and sentence.spans:
        around = (*(span.cell.text for span in sentence.spans), sentence.below, sentence.above)
        near = (found for text in around for found in _names_in(statement.beside(text)))
        names += [] if names else [found for found in near if found[1]]
    others = (
        found
        for found in names
        if not _is_supplier(found[0], supplier) or _is_suppliers_factor(statement, found[0], supplier)
    )
    yield from sorted(others, key=lambda found: not found[1])


def _is_suppliers_factor(statement: PaymentStatement, name: str, supplier: str) -> bool:
    return statement.beside(name).has("factor") and not statement.beside(supplier).has("factor")


def _names_in(statement: PaymentStatement) -> Iterator[tuple[str, bool]]:
    text = statement.sentence.text
    leads = [
        m for m in statement.mentions if m.concept in {"to", "pay_only", "discharges", "payee", "assigned"}
    ]
    starts = [statement.words[m.words[-1]].end() + 1 for m in leads]
    for found in _NAME.finditer(text):
        forms = [m.end for m in find_mentions(fold(found[0])) if "legal_form" in m.concepts and m.start]
        end = found.start() + max(forms, default=len(found[0]))
        start = max((start for start in starts if found.start() < start < end), default=found.start())
        name = text[start:end].strip(" :.")
        name += "." if name[-2:-1] == "." else ""  # As in "S.A."
        is_a_company = bool(forms) or (" " in name and statement.beside(name).has("factor", "bank"))
        if is_a_company or (" " in name and start in starts):
            yield name, is_a_company
