"""What the caller knows before a document is read."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Buyer:
    """The company that receives the invoices. Its details are never taken for the supplier's."""

    name: str = ""
    tax_id: str = ""
    ibans: tuple[str, ...] = ()
    currency: str = ""


@dataclass(frozen=True, slots=True)
class Lesson:
    """What one confirmed invoice showed about its supplier's layout. Stored as JSON, like a reading."""

    supplier_name: str = ""


@dataclass(frozen=True, slots=True)
class Hints:
    buyer: Buyer = Buyer()
    lessons: tuple[Lesson, ...] = ()  # Of one supplier, newest first.
