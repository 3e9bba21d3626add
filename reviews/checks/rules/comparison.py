"""Two values side by side, with the characters that differ marked."""

from collections.abc import Iterable
from dataclasses import dataclass

from rapidfuzz.distance import Indel

_ALIKE = 0.5  # Of less alike values, the whole is marked: stray shared characters only distract.


@dataclass(frozen=True, slots=True)
class Span:
    text: str
    differs: bool


@dataclass(frozen=True, slots=True)
class Compared:
    label: str
    ours: tuple[Span, ...]
    theirs: tuple[Span, ...]

    @property
    def sides(self) -> tuple[tuple[Span, ...], ...]:
        return self.ours, self.theirs

    @property
    def differs(self) -> bool:
        return any(span.differs for span in (*self.ours, *self.theirs))


def compare(label: str, ours: str, theirs: str, *, whole: bool = False) -> Compared:
    if whole or Indel.normalized_similarity(ours, theirs) < _ALIKE:
        return Compared(label, _spans([(ours, ours != theirs)]), _spans([(theirs, ours != theirs)]))
    steps = list(Indel.opcodes(ours, theirs))
    return Compared(
        label,
        _spans((ours[step.src_start : step.src_end], step.tag != "equal") for step in steps),
        _spans((theirs[step.dest_start : step.dest_end], step.tag != "equal") for step in steps),
    )


def _spans(pieces: Iterable[tuple[str, bool]]) -> tuple[Span, ...]:
    return tuple(Span(text, differs) for text, differs in pieces if text)
