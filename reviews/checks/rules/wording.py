"""Compares an invoice's sentences with those on its supplier's confirmed invoices."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from extraction.reading import PaymentMethod
from extraction.sentences import Sentence
from reviews.checks.rules.findings import Choice, Code, Finding
from reviews.core import money
from reviews.core.text import one_line
from reviews.invoices.fields import InvoiceFields

SAME_PLACE = 0.04  # Of the page's width or height.
SAME_LAYOUT = 0.7  # The share of the sentences above the table that must stand where they stood before.
MOST_MARKED = 10
_FEW = 3
_PROSE_WORDS = 4
_LOOK = "Read the whole page, and check what is to be paid, how and to whom."


class Meaning(StrEnum):
    """What a reviewer has said that a sentence means for payment."""

    NOTHING = "accept"
    DIRECT_DEBIT = PaymentMethod.DIRECT_DEBIT.value
    CARD = PaymentMethod.CARD.value
    ALREADY_PAID = "already_paid"
    CORRECTS = "corrects"
    OTHER_PAYEE = "other_payee"

    @property
    def label(self) -> str:
        return _LABELS[self]


_LABELS = {
    Meaning.NOTHING: "No effect on payment",
    Meaning.DIRECT_DEBIT: "Not by transfer: direct debit",
    Meaning.CARD: "Not by transfer: card",
    Meaning.ALREADY_PAID: "Already paid",
    Meaning.CORRECTS: "Corrects an invoice",
    Meaning.OTHER_PAYEE: "Owed to someone else",
}


@dataclass(frozen=True, slots=True)
class Known:
    """A sentence, an amount or an account that was on an earlier invoice of the supplier."""

    invoice_id: int
    meaning: Meaning = Meaning.NOTHING
    is_inferred: bool = False  # The meaning is that of the whole invoice, and may lie in another sentence.
    places: tuple[tuple[float, float], ...] = ()  # Its left and top, where it has stood above the table.


@dataclass(frozen=True, slots=True)
class Wording:
    sentences: tuple[Sentence, ...] = ()
    known: Mapping[str, Known] = field(default_factory=dict)  # By key.
    has_history: bool = False

    @property
    def new(self) -> list[Sentence]:
        """Descriptions change every time, so text in the table counts only if its form is new too."""
        return [each for each in self.sentences if not (each.key in self.known or each.oddity in self.known)]

    @property
    def is_new_layout(self) -> bool:
        head = [sentence for sentence in self.sentences if sentence.is_in_head]
        return not self.sentences or sum(map(self.is_in_place, head)) < SAME_LAYOUT * len(head)

    def is_in_place(self, sentence: Sentence) -> bool:
        known, box = self.known.get(sentence.key), sentence.box
        places = known.places if known else ()
        return any(max(abs(left - box.left), abs(top - box.top)) <= SAME_PLACE for left, top in places)

    def meaning(self, *meanings: Meaning) -> tuple[Sentence, Known] | None:
        """A sentence that is remembered with one of these meanings; a stated one before an inferred one."""
        found = [(each, self.known[each.key]) for each in self.sentences if each.key in self.known]
        meant = (pair for pair in found if pair[1].meaning in meanings)
        return min(meant, key=lambda pair: pair[1].is_inferred, default=None)

    def answered(self, answers: Mapping[str, str]) -> dict[Sentence, Meaning]:
        """The meaning that this invoice's reviewer has given each new sentence."""
        given = ((each, answers.get(_finding_key(each))) for each in self.new) if answers else ()
        return {sentence: Meaning(answer) for sentence, answer in given if answer in tuple(Meaning)}


def check(wording: Wording, details: InvoiceFields, supplier_name: str) -> Iterator[Finding]:
    new = wording.new
    if not wording.has_history:
        message = f"No invoice of {supplier_name} has been confirmed yet. {_LOOK}"
        yield Finding(Code.FIRST_INVOICE, message, basis="first")
        return
    if wording.is_new_layout:
        yield Finding(Code.FIRST_INVOICE, f"{supplier_name} has a new layout. {_LOOK}", basis="layout")
    is_crowded = len(new) > MOST_MARKED or (wording.is_new_layout and len(new) > _FEW)
    marked = [sentence for sentence in new if not is_crowded or _is_prose(sentence)][:MOST_MARKED]
    choices = tuple(_choice(meaning, details) for meaning in Meaning)
    for sentence in marked:
        message = f"New for this supplier: “{sentence.text}”"
        yield Finding(
            Code.NEW_WORDING,
            message,
            basis=sentence.key,
            choices=choices,
            page=sentence.page,
            box=sentence.box,
        )
    if rest := [sentence for sentence in new if sentence not in marked]:
        pages = ", ".join(map(str, dict.fromkeys(sentence.page for sentence in rest)))
        quoted = one_line(" · ".join(sentence.text for sentence in rest), 600)
        message = (
            f"More is new for this supplier: {len(rest):,} sentences or labels, on page {pages}: “{quoted}”"
        )
        basis = "".join(sentence.key for sentence in rest)
        yield Finding(
            Code.NEW_WORDING, message, basis=basis, choices=choices[:1], page=rest[0].page, box=rest[0].box
        )


def choice_for(meaning: Meaning, details: InvoiceFields, **traits: bool) -> Choice:
    """The answer that a payment is as `meaning` says, with whatever that changes in the details."""
    is_method = meaning in (Meaning.DIRECT_DEBIT, Meaning.CARD) and details.payment_method != meaning
    is_paid = meaning is Meaning.ALREADY_PAID and details.amount_to_pay != 0
    return Choice(
        meaning.value,
        meaning.label,
        is_routine=True,
        payment_method=meaning.value if is_method else None,
        amount_due=money.from_minor(0, details.currency) if is_paid else None,
        **traits,
    )


def _is_prose(sentence: Sentence) -> bool:
    """Where much is new, only these are asked about singly, and the labels together."""
    words = [word for word in sentence.text.split() if word[0].isalpha()]
    return bool(sentence.oddity) or len(words) >= _PROSE_WORDS or sentence.text.endswith(tuple(".!?。！"))


def _choice(meaning: Meaning, details: InvoiceFields) -> Choice:
    return choice_for(meaning, details, is_default=meaning is Meaning.NOTHING)


def _finding_key(sentence: Sentence) -> str:
    return Finding(Code.NEW_WORDING, "", basis=sentence.key).key
