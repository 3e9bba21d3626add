"""A generated file, with the answers that a reader should give for it."""

from dataclasses import dataclass, field

from extraction.reading import Kind

Answers = dict[str, tuple[str | None, ...]]


@dataclass(frozen=True, slots=True)
class Sample:
    data: bytes = field(repr=False)
    kind: Kind
    answers: Answers  # Accepted values, best first; None accepts "not on the document". Empty for Kind.OTHER.
    line_amounts: tuple[str, ...]  # As printed, but positive on a credit note.
    layout: str  # Samples that share a template share this name.
    locale: str = "en_GB"
