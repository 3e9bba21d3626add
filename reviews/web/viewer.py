"""What the document viewer shows of an invoice's file."""

from dataclasses import dataclass

from extraction.reading import Reading, Section
from reviews.models import Invoice, StoredReading


@dataclass(frozen=True, slots=True)
class Viewer:
    invoice: Invoice
    reading: Reading | None

    @classmethod
    def of(cls, invoice: Invoice) -> "Viewer":
        stored = StoredReading.objects.filter(invoice=invoice).first()
        return cls(invoice, stored.result if stored else None)

    @property
    def page_numbers(self) -> range:
        return range(1, self.reading.page_count + 1 if self.reading else 1)

    @property
    def transcript(self) -> tuple[Section, ...]:
        """Shown in place of pages, for an e-invoice that has none."""
        return self.reading.transcript if self.reading and not self.page_numbers else ()
