"""Applies lessons from a supplier's confirmed invoices when choosing among candidates.

Each recent lesson votes for one candidate, so a bad correction is outvoted by good ones. A lone vote never
overrules what the document says clearly without sending the field to review.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from decimal import Decimal

from extraction.fields.choice import DOUBTFUL, SURE, Candidate, ClueWeights, FieldChoice
from extraction.fields.parties.names import name_key
from extraction.hints import Lesson, Place
from extraction.reading import AMOUNT_FIELDS
from extraction.values.identifiers import shape
from extraction.values.text import squash

_RECENT = 5
_ALIGNED = 0.012  # Of the page's width or height.
_LEAST_FIT = 1.0
_LEAD = 4.5  # In log odds: how far the votes put their candidate ahead of the rest.
# What a habit is worth, unless the page proves otherwise.
_HABITS = {"date_order": 6.0, "currency": 10.0, "kind": 6.0}
_PROOFS = {
    "date_order": {"shown", "terms_fit"},
    "currency": {"on_total", "labelled"},
    "kind": {"negative_total"},
}
_CLEAR = 0.99  # The confidence at which a reading stands against a lone vote.
_NOTHING = ""
_CONTESTED = "This value follows the supplier's last confirmed invoice, but the page suggests otherwise."


class LessonVoting:
    def __init__(self, lessons: Sequence[Lesson], weights: ClueWeights) -> None:
        self._lessons, self._weights = lessons[:_RECENT], weights
        self.number_shapes = {lesson.number_shape for lesson in self._lessons} - {""}

    def choose(
        self, name: str, candidates: list[Candidate], title: str = "", unlikely: Iterable[Candidate] = ()
    ) -> FieldChoice:
        """An `unlikely` candidate counts only if a lesson points at it."""
        untaught = self._weights.choose(name, candidates)
        if not self._lessons:
            return untaught
        if name in _HABITS:
            return self._choose_by_habit(name, candidates, title)
        if name == "supplier_name":
            votes = [
                _name_candidate(lesson.supplier_name, candidates)
                for lesson in self._lessons
                if lesson.supplier_name
            ]
        else:
            offered = [*candidates, *unlikely]
            votes = [
                vote for lesson in self._lessons if (vote := self._candidate_at_place(name, lesson, offered))
            ]
        return self._choose_by_vote(untaught, votes, candidates) if votes else untaught

    def _choose_by_habit(self, name: str, candidates: list[Candidate], title: str) -> FieldChoice:
        lessons = [lesson for lesson in self._lessons if name != "kind" or lesson.title == title]
        habits = Counter(habit for lesson in lessons if (habit := getattr(lesson, name)))
        is_proved = sum(bool(candidate.clues.keys() & _PROOFS[name]) for candidate in candidates) == 1
        if not habits or is_proved:
            return self._weights.choose(name, candidates)
        habit, count = habits.most_common(1)[0]
        if name == "currency":
            # A habit chooses among the meanings of a sign, or stands in for a missing one.
            candidates = [c for c in candidates if c.span] or [Candidate(habit, {}, source="derived")]
        for candidate in candidates:
            if candidate.value == habit:
                candidate.bonus = _HABITS[name] * count / habits.total()
                candidate.clues["taught"] = 1.0
                candidate.doubt = candidate.doubt if name == "kind" else ""
        choice = self._weights.choose(name, candidates)
        if choice.value == habit or not _was_overruled(choice, lessons):
            return choice
        usual = next((c for c in candidates if c.value == habit), Candidate(habit, {}, source="derived"))
        return self._promote(name, usual, candidates, _CONTESTED if count == 1 else "")

    def _candidate_at_place(self, name: str, lesson: Lesson, candidates: list[Candidate]) -> Candidate | None:
        """The candidate that stands where the lesson's value stood; a blank one if that was rejected."""
        places = [place for place in lesson.places if place.field == name]
        number_shape = lesson.number_shape if name == "invoice_number" else ""
        found = [best for place in places if (best := self._best_fit(candidates, place, number_shape))]
        if not found:
            return None
        # Where the total stood in several places, a payment may have lessened some of them.
        best = max(found, key=lambda c: Decimal(c.value)) if name == "total" else found[0]
        return Candidate(_NOTHING, {}, best.span) if places[0].rejected else best

    def _best_fit(self, candidates: list[Candidate], place: Place, number_shape: str) -> Candidate | None:
        fits = [(fit, c) for c in candidates if (fit := _match_score(c, place, number_shape)) >= _LEAST_FIT]
        if not fits:
            return None
        return max(fits, key=lambda pair: 3 * pair[0] + self._weights.score(place.field, pair[1]) / 2)[1]

    def _choose_by_vote(
        self, untaught: FieldChoice, votes: list[Candidate], candidates: list[Candidate]
    ) -> FieldChoice:
        name, own = untaught.name, untaught.best
        tally = Counter(vote.key for vote in votes)
        winner = max(votes, key=lambda vote: (tally[vote.key], own is not None and vote.key == own.key))
        if winner.value == _NOTHING:
            return replace(untaught, best=None) if own and own.span == winner.span else untaught
        doubt = ""
        is_backed = own and (_values_agree(name, own, winner) or _adds_the_tax(name, own, winner, candidates))
        if tally[winner.key] == 1 and not is_backed:
            is_contested = own is not None and untaught.confidence >= SURE
            if is_contested and self._weights.is_named_otherwise(name, winner):
                return untaught
            may_prevail = _is_a_printed_name(name, winner) or _was_overruled(untaught, self._lessons)
            if own and untaught.confidence >= _CLEAR and not may_prevail:
                return _choice_in_doubt(untaught, own, winner)
            if is_contested or self._weights.is_named_otherwise(name, winner):
                doubt = _CONTESTED
        if name == "total" and "role:amount_due" in winner.clues and "largest_of_all" not in winner.clues:
            doubt = "This amount is where the total was last time, but may be the balance after a payment."
        return self._promote(name, winner, candidates, doubt)

    def _promote(self, name: str, winner: Candidate, candidates: list[Candidate], doubt: str) -> FieldChoice:
        rival = max((self._weights.score(name, c) for c in candidates if c.key != winner.key), default=0.0)
        bonus = winner.bonus + max(max(rival, 0.0) - self._weights.score(name, winner), 0.0) + _LEAD
        taught = replace(
            winner, clues=winner.clues | {"taught": 1.0}, bonus=bonus, doubt=doubt or winner.doubt
        )
        return self._weights.choose(name, [taught, *candidates])


def _name_candidate(name: str, candidates: list[Candidate]) -> Candidate:
    key = name_key(name)
    printed = next((candidate for candidate in candidates if name_key(candidate.value) == key), None)
    if printed:
        return replace(printed, value=name, doubt="")
    return Candidate(name, {}, key=key, source="derived")


def _was_overruled(choice: FieldChoice, lessons: Iterable[Lesson]) -> bool:
    """Whether the reader would only repeat an answer that a reviewer has corrected."""
    return any((choice.name, choice.value) in lesson.overruled for lesson in lessons)


def _is_a_printed_name(name: str, taught: Candidate) -> bool:
    """Of two names on the page, a reviewer knows better than the layout which one gets paid."""
    return name == "supplier_name" and taught.span is not None


def _values_agree(name: str, one: Candidate, other: Candidate) -> bool:
    """A reviewer may well know a company by more or less of its name than it prints, or keep a prefix."""
    if name == "invoice_number" and other.key.endswith(one.key):
        return not any(map(str.isdigit, other.key.removesuffix(one.key)))
    shorter, longer = sorted((one.key, other.key), key=len)
    return shorter == longer or (name == "supplier_name" and len(shorter) > 3 and shorter in longer)


def _adds_the_tax(name: str, own: Candidate, taught: Candidate, candidates: list[Candidate]) -> bool:
    """Whatever the labels say, the sums are on a lesson's side if the reader's total was before tax."""
    if name != "total" or "net_plus_tax" in own.clues:
        return False
    difference = Decimal(taught.value) - Decimal(own.value)
    return any("role:tax" in c.clues and Decimal(c.value) == difference for c in candidates)


def _choice_in_doubt(untaught: FieldChoice, own: Candidate, taught: Candidate) -> FieldChoice:
    doubt = f"This supplier's last confirmed invoice suggests {taught.value} instead."
    ranked = (untaught.ranked[0], (taught, 1 - DOUBTFUL))
    return replace(untaught, best=replace(own, doubt=doubt), ranked=ranked, confidence=DOUBTFUL)


def _match_score(candidate: Candidate, place: Place, number_shape: str) -> float:
    """How much a candidate is like the confirmed one. The same label, or the very same spot, gives 1."""
    if not candidate.span or candidate.source == "derived":
        return 0.0
    box = candidate.span.box
    edges = (box.left - place.box.left, box.right - place.box.right)
    in_column = min(abs(edges[0]), abs(edges[1]), abs(sum(edges)) / 2) < _ALIGNED
    on_line = abs(box.top - place.box.top) < _ALIGNED / 2 and candidate.span.cell.page.number == place.page
    label, taught = _letters(candidate.label), _letters(place.label)
    if label and taught and label != taught and place.field in AMOUNT_FIELDS:
        return 0.0  # Amounts move down the page with the lines, so another comes to stand in that spot.
    if place.field == "po_number" and label != taught and (label or "date" in candidate.clues):
        return 0.0  # An invoice with no order has the next row there.
    same_shape = bool(number_shape) and shape(candidate.value) == number_shape
    if number_shape and not same_shape and label != taught:
        return 0.0
    return (
        (bool(label) and label == taught) + 0.4 * in_column + 0.6 * (in_column and on_line) + 0.6 * same_shape
    )


def _letters(label: str) -> str:
    return "".join(filter(str.isalpha, squash(label)))
