"""A file inside a PDF, as it crosses from the child process."""

from dataclasses import dataclass, field


@dataclass(frozen=True, slots=True)
class EmbeddedFile:
    name: str
    data: bytes = field(default=b"", repr=False)
    problem: str = ""  # Why its bytes could not be had.
