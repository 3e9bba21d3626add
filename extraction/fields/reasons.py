"""Turns a choice into a field that a reviewer can judge: its runners-up, and why it is sure or in doubt."""

from collections.abc import Iterator

from extraction.document import Box
from extraction.fields.choice import SURE, Candidate, Choice
from extraction.reading import Alternative, Field

_RUNNERS_UP = 3
_LEAST_CHANCE = 0.005
_LONGEST_LABEL = 40

_SOLE_REASONS = {
    "reverse_charge": "The tax that is shown is not in the total, as under the reverse charge.",
    "paid_in_full": "The whole total is shown as paid.",
    "overpaid": "More has been paid than the total, so nothing is left to pay.",
}
# The first two that apply make the reason for a sure value.
_EVIDENCE = {
    "taught": "It fits what was confirmed on this supplier's earlier invoices.",
    "in_code": "The payment QR code says so.",
    "payment_code": "The payment QR code names it.",
    "net_plus_tax": "The subtotal and the tax add up to it.",
    "derived": "It is the sum of the amounts printed for each rate.",
    "explains_total": "The total adds up with it.",
    "after_payments": "The total and the payments or earlier balance come to it.",
    "lines_add_up": "The lines add up to it.",
    "checksum": "Its check digits are right.",
    "terms_fit": "It fits the payment terms.",
    "first_under:seller": "It stands under the supplier's heading.",
    "also_payee": "Payment is to be made to this name.",
    "also_sender": "It opens the sender's address line.",
    "domain": "The web or mail address matches it.",
    "own_mail": "The mail address matches it.",
    "on_total": "It is printed with the total.",
    "shared_sign": "It is what the printed sign means in the supplier's country.",
    "unprinted": "No currency is printed, but the invoice stays within the country that uses this one.",
    "repeated": "It is printed more than once.",
    "top": "It stands at the head of the first page.",
}


def to_field(choice: Choice, shown: Candidate | None = None) -> Field | None:
    """`shown` is another printing of the best answer, to give in its place."""
    if not (best := choice.best):
        return None
    shown = shown or best
    others = tuple(_runners_up(choice))
    reason = _evidence(best) if choice.confidence >= SURE else _doubt(choice.name, best, others)
    page, box = _position(shown)
    return Field(shown.value, round(choice.confidence, 3), page, box, reason, shown.source, others)


def _runners_up(choice: Choice) -> Iterator[Alternative]:
    for candidate, chance in choice.ranked[1 : 1 + _RUNNERS_UP]:
        if chance >= _LEAST_CHANCE:
            page, box = _position(candidate)
            yield Alternative(candidate.value, round(min(chance, 1 - choice.confidence), 3), page, box)


def _position(candidate: Candidate) -> tuple[int | None, Box | None]:
    span = candidate.span
    return (span.cell.page.number, span.box) if span else (None, None)


def _evidence(best: Candidate) -> str:
    is_named = any(clue.startswith(("label:", "role:")) and clue != "role:none" for clue in best.clues)
    sentences = (
        [f"It is labelled “{best.label}”."] if is_named and 0 < len(best.label) <= _LONGEST_LABEL else []
    )
    if sole := next((reason for clue, reason in _SOLE_REASONS.items() if clue in best.clues), None):
        return sole
    sentences += [sentence for clue, sentence in _EVIDENCE.items() if clue in best.clues]
    return " ".join(sentences[:2]) or "Nothing else on the document fits."


def _doubt(name: str, best: Candidate, others: tuple[Alternative, ...]) -> str:
    if best.doubt:
        return best.doubt
    if best.clues.get("faint", 0) > 0.3:
        return "The scan is hard to read here."
    if others and others[0].confidence > 0.03:
        return f"It could also be {others[0].value}."
    if name == "supplier_name":
        return "Nothing on the page says clearly that this is who sent it."
    if name == "total":
        return "No other amounts on the page add up to it."
    return "No clear label says that this is the one."
