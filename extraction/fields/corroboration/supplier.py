"""Checks that the name and the IBAN are the supplier's."""

from collections.abc import Iterator, Sequence, Set

from extraction.fields.cells import Cell
from extraction.fields.choice import Candidate, FieldChoice
from extraction.fields.layout import Layout
from extraction.fields.parties.supplier import other_parties
from extraction.reading import Kind

# Independent signs of the supplier, each with its worth. A customer's address may have those worth 1 too.
_SIGNS_OF_THE_SUPPLIER = (
    ({"first_under:seller"}, 2),
    ({"payee", "also_payee", "first_under:payee"}, 2),
    ({"payment_code", "also_in_code"}, 2),
    ({"sender_line", "also_sender"}, 2),
    ({"domain"}, 2),
    ({"footer", "head_and_foot"}, 2),
    ({"registration_below", "registration_after"}, 1),
    ({"contact_below", "own_mail"}, 1),
    ({"first"}, 1),
    ({"largest"}, 1),
)
_CLEAR_LEAD = 2
_AN_ADDRESSED_NAME = frozenset({"opens_block", "address_below"})
_NOT_AN_ADDRESSEE = frozenset({"letterhead", "other_party", "flush_right", "also_addressed"})
_WHOLE_NAME = frozenset("legal_form either_company address_next sender_line repeated two_lines".split())
_SUPPLIERS_ACCOUNT = frozenset({"footer", "in_code", "under:payee", "under:seller"})


def supplier_doubts(best: Candidate, names: Sequence[Candidate]) -> Iterator[str]:
    """The name must be headed as the supplier, or have clearly more signs than any other party."""
    clues = _clues_anywhere(best, names)
    is_headed = "first_under:seller" in clues and clues & {"address_below", "contact_below", "legal_form"}
    if not is_headed and not _weigh_signs(clues - {"first_under:seller"}):
        yield "Nothing on the page clearly marks this name as the supplier."
    is_alone = all(name.key == best.key for name in names if name.clues.keys() >= _AN_ADDRESSED_NAME)
    is_a_bare_address = "address_below" in clues and not _weigh_signs(clues - {"first", "largest"})
    if is_a_bare_address and is_alone and clues.isdisjoint(_NOT_AN_ADDRESSEE):
        yield "This is the only name and address on the page, so it may be the customer's."
    for rival in () if is_headed else other_parties(best, names):
        if _weigh_signs(clues) - _weigh_signs(_clues_anywhere(rival, names)) < _CLEAR_LEAD:
            yield f"The supplier could also be {rival.value}."
    if clues.isdisjoint(_WHOLE_NAME) and best.span and (below := _same_type_below(best.span.cell)):
        yield f"The supplier's name may continue with “{below.text}”."


def iban_doubts(best: Candidate, choice: FieldChoice, layout: Layout, kind: Kind) -> Iterator[str]:
    """Where money is collected or paid back, the account that is printed may well be the customer's."""
    if not best.clues.keys().isdisjoint(_SUPPLIERS_ACCOUNT):
        return
    if kind is Kind.CREDIT_NOTE:
        yield "This IBAN may be your own account, to which the amount is paid back."
    others = [other for other, _ in choice.ranked if other is not best]
    if layout.concepts["direct_debit"] and not any("debited" in other.clues for other in others):
        yield "This IBAN may be your own account, from which the amount is collected."
    if "under:buyer" in best.clues:
        yield "This IBAN is printed among the customer's details."
    if any(other.clues.keys() & _SUPPLIERS_ACCOUNT for other in others):
        yield "The supplier's details give another account, and nothing says who owns this IBAN."


def _clues_anywhere(name: Candidate, names: Sequence[Candidate]) -> set[str]:
    return {clue for printing in names if printing.key == name.key for clue in printing.clues}


def _weigh_signs(clues: Set[str]) -> int:
    return sum(worth for sign, worth in _SIGNS_OF_THE_SUPPLIER if not clues.isdisjoint(sign))


def _same_type_below(cell: Cell) -> Cell | None:
    below = cell.close_below(0.8)
    if not below or below.has_digit or "@" in below.text:
        return None
    is_set_alike = abs(below.size - cell.size) < 0.5 and below.bold == cell.bold
    return below if is_set_alike and below.concepts <= {"trade", "legal_form", "filler"} else None
