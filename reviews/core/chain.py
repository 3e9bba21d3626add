"""The audit trail's hash chain, which can be checked without a database."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from reviews.core.canonical import digest

FORMAT = 1
GENESIS = "0" * 64


@dataclass(frozen=True, slots=True)
class ChainLink:
    number: int
    text_digest: str
    hash: str


def next_hash(previous_hash: str, text_digest: str) -> str:
    """Hashing the text's digest lets an extract prove its place in the chain without showing the rest."""
    return digest(previous_hash + text_digest)


def find_breaks(links: Iterable[ChainLink], *, after: ChainLink | None = None) -> Iterator[str]:
    """A message for each break in the chain. `after` is the link before the first one."""
    number, previous_hash = (after.number, after.hash) if after else (0, GENESIS)
    for link in links:
        if link.number != number + 1:
            yield f"Events {number + 1} to {link.number - 1} are missing."
        elif link.hash != next_hash(previous_hash, link.text_digest):
            yield f"Event {link.number} does not match its hash."
        number, previous_hash = link.number, link.hash
