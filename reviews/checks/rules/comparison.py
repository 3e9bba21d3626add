"""Two values side by side, with the characters that differ marked."""

from collections.abc import Iterable
from dataclasses import dataclass

from rapidfuzz.distance import Indel

_MIN_SIMILARITY = 0.5  # Less similar values are marked whole, since stray shared characters only distract.


@dataclass(frozen=True, slots=True)
class TextSpan:
    text: str
    differs: bool


@dataclass(frozen=True, slots=True)
class ComparedValue:
    label: str
    ours: tuple[TextSpan, ...]
    theirs: tuple[TextSpan, ...]

    @property
    def sides(self) -> tuple[tuple[TextSpan, ...], ...]:
        return self.ours, self.theirs

    @property
    def differs(self) -> bool:
        return any(span.differs for span in (*self.ours, *self.theirs))


def compare(label: str, ours: str, theirs: str, *, whole: bool = False) -> ComparedValue:
    if whole or Indel.normalized_similarity(ours, theirs) < _MIN_SIMILARITY:
        return ComparedValue(label, _spans([(ours, ours != theirs)]), _spans([(theirs, ours != theirs)]))
    steps = list(Indel.opcodes(ours, theirs))
    return ComparedValue(
        label,
        _spans((ours[step.src_start : step.src_end], step.tag != "equal") for step in steps),
        _spans((theirs[step.dest_start : step.dest_end], step.tag != "equal") for step in steps),
    )


def _spans(pieces: Iterable[tuple[str, bool]]) -> tuple[TextSpan, ...]:
    return tuple(TextSpan(text, differs) for text, differs in pieces if text)
