"""Checks that the number and the dates are labelled as such, with no rival that is labelled too."""

import re
from collections.abc import Iterator, Sequence, Set

from extraction.fields.choice import Candidate, FieldChoice
from extraction.fields.titles import KINDS
from extraction.fields.words import WORDS, any_of
from extraction.reading import Kind, field_label

# Labels, the most telling first.
_NUMBER_LABELS = ({"invoice_number", "credit_number"}, {*KINDS, "document_number"})
_DATE_LABELS = ({"invoice_date"}, {"date"})
_DUE_LABELS = ({"due_date"},)
_BY_THE_TITLE = frozenset(
    {"beside_title", "near_title", "in_title_line", "context:invoice", "context:credit_note",
     "context:receipt", "context:invoice_number", "context:credit_number"}
)  # fmt: skip
_NO_RIVAL_NUMBER = frozenset({"label:original_invoice", "date", "amount", "bracketed", "words_follow"})
_NO_RIVAL_DATE = frozenset(
    {"table_row", "before_the_credit", "context:other_number", "context:reference", "context:order_number",
     "context:po_number"}
)  # fmt: skip
_ANOTHER_SERIES = re.compile(rf"{any_of(WORDS.not_invoice_prefixes)}[-/_ .]?\d")


def number_doubts(best: Candidate, choice: FieldChoice, kind: Kind, supplier: str) -> Iterator[str]:
    """A bare "No." or "Ref." may be anything's, unless it stands by the title."""
    is_labelled = _label_rank(best, _NUMBER_LABELS) < len(_NUMBER_LABELS)
    stands_out = best.clues.keys() >= {"own_prefix", "alone", "top"}
    signs = {*_BY_THE_TITLE, "in_code", "on_credit_note:label:invoice_number"}
    if not is_labelled and not stands_out and best.clues.keys().isdisjoint(signs):
        yield "Nothing on the page marks this as the invoice number."
    initials = "".join(word[0] for word in supplier.upper().split()[:2])
    is_own_series = len(initials) == 2 and is_labelled and best.value.startswith(initials)
    if kind is Kind.INVOICE and _ANOTHER_SERIES.match(best.value) and not is_own_series:
        yield "The invoice number begins like the numbers of credit notes, quotes or orders."
    yield from _rival_doubts(best, choice, _NUMBER_LABELS, unless=_NO_RIVAL_NUMBER)


def date_doubts(best: Candidate, choice: FieldChoice) -> Iterator[str]:
    is_labelled = (
        _label_rank(best, _DATE_LABELS) < len(_DATE_LABELS) or "part_of_label:invoice_date" in best.clues
    )
    signs = {*_BY_THE_TITLE, "by_title", "after_place", "only_date", "terms_fit"}
    if not is_labelled and best.clues.keys().isdisjoint(signs):
        yield "The page has several dates, and nothing marks this one as the invoice date."
    if "terms_fit" not in best.clues:
        yield from _rival_doubts(best, choice, _DATE_LABELS, unless=_NO_RIVAL_DATE)


def due_date_doubts(best: Candidate, choice: FieldChoice) -> Iterator[str]:
    signs = {"label:due_date", "part_of_label:due_date", "label:terms", "terms_fit"}
    is_implied = "usual_terms" in best.clues and best.clues.keys() & {"about_paying", "label:until"}
    if not is_implied and best.clues.keys().isdisjoint(signs):
        yield "Nothing on the page marks this as the due date."
    if "for_discount" in best.clues:
        yield "This date may be the last day for a discount."
    yield from _rival_doubts(best, choice, _DUE_LABELS, unless={"for_discount"})


def _label_rank(candidate: Candidate, labels: Sequence[Set[str]]) -> int:
    """The index of the candidate's best label in `labels`, or their length if it has none."""
    found = (any(candidate.clues.get(f"label:{name}", 0.0) >= 0.5 for name in names) for names in labels)
    return next((rank for rank, is_found in enumerate(found) if is_found), len(labels))


def _rival_doubts(
    best: Candidate, choice: FieldChoice, labels: Sequence[Set[str]], unless: Set[str]
) -> Iterator[str]:
    """Other values under a label that is at least as telling."""
    least = min(_label_rank(best, labels), len(labels) - 1)
    for rival, _ in choice.ranked:
        is_labelled = _label_rank(rival, labels) <= least
        if is_labelled and rival.value not in best.value and unless.isdisjoint(rival.clues):
            yield f"The {field_label(choice.name)} could also be {rival.value}, labelled “{rival.label}”."
