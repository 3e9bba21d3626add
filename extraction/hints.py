"""What the caller knows before a document is read: the buyer, and lessons about the supplier."""

from dataclasses import dataclass

from extraction.document import Box
from extraction.reading import Kind, field_label
from extraction.values.dates import DateOrder

__all__ = ["Buyer", "DateOrder", "Hints", "Lesson", "Place"]


@dataclass(frozen=True, slots=True)
class Buyer:
    """The company that receives the invoices. Its details are never taken for the supplier's."""

    name: str = ""
    tax_id: str = ""
    ibans: tuple[str, ...] = ()
    currency: str = ""


@dataclass(frozen=True, slots=True)
class Place:
    """Where a field was printed on a confirmed invoice."""

    field: str
    label: str
    box: Box
    page: int
    rejected: bool = False  # The reader took the field from here, and the reviewer cleared it.

    def describe(self) -> str:
        name = field_label(self.field)
        height = ("top", "middle", "bottom")[min(max(int(self.box.top * 3), 0), 2)]
        side = "left" if self.box.left < 0.5 else "right"
        where = f"labelled “{self.label}”" if self.label else f"at the {height} {side} of page {self.page}"
        return f"The value {where} is not the {name}." if self.rejected else f"The {name} is {where}."


@dataclass(frozen=True, slots=True)
class Lesson:
    """What one confirmed invoice showed about its supplier's layout. Stored as JSON, like a reading."""

    supplier_name: str = ""
    places: tuple[Place, ...] = ()
    date_order: DateOrder | None = None
    number_shape: str = ""  # See `extraction.values.identifiers.shape`.
    currency: str = ""
    kind: Kind | None = None
    title: str = ""  # The vocabulary's concept for the confirmed document's title.
    overruled: tuple[tuple[str, str], ...] = ()  # The kind, name or currency as read, if it was corrected.

    def describe(self) -> tuple[str, ...]:
        """The lesson in sentences, for the supplier's page."""
        first, second = ("day", "month") if self.date_order is DateOrder.DAY_FIRST else ("month", "day")
        sentences = (
            self.supplier_name and f"The supplier is called {self.supplier_name.rstrip('.')}.",
            self.currency and f"Amounts are in {self.currency} unless the invoice names another currency.",
            self.date_order and f"Dates give the {first} before the {second}.",
            self.number_shape
            and f"Invoice numbers look like {self.number_shape} (A for letters, 9 for digits).",
            *(place.describe() for place in self.places),
        )
        return tuple(dict.fromkeys(sentence for sentence in sentences if sentence))


@dataclass(frozen=True, slots=True)
class Hints:
    buyer: Buyer = Buyer()
    lessons: tuple[Lesson, ...] = ()  # Of one supplier, newest first.
