"""An invoice that corrects another: whether it replaces the original or adds to it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from decimal import Decimal

from extraction.reading import Remark
from reviews.checks.rules.findings import Choice, Code, Finding
from reviews.core import money
from reviews.core.text import one_line
from reviews.invoices.fields import InvoiceFields

REPLACES, ADDS = "replaces", "adds"


@dataclass(frozen=True, slots=True)
class Original:
    number: str
    number_key: str
    standing: str  # Its state, in words.
    total: Decimal | None
    currency: str
    settled: Decimal = Decimal(0)  # How much of the charge has been paid, by it or by what it replaced.
    invoice_id: int | None = None
    paid_invoice_id: int | None = None

    def __str__(self) -> str:
        total = "no total" if self.total is None else money.show(self.total, self.currency)
        return f"{self.number} ({total}, {self.standing})"


@dataclass(frozen=True, slots=True)
class Correction:
    remark: Remark
    original: Original | None = None
    candidates: tuple[Original, ...] = ()  # The supplier's latest, where the original was not found.

    @property
    def originals(self) -> dict[str, Original]:
        """By the answer that replaces each."""
        if self.original:
            return {REPLACES: self.original}
        return {f"{REPLACES}-{each.invoice_id}": each for each in self.candidates}

    def finding(self, details: InvoiceFields, as_read: InvoiceFields | None = None) -> Finding:
        original, named = self.original, one_line(self.remark.value, 100)
        choices = [_replacing(value, each, details) for value, each in self.originals.items()]
        if original:
            message = f"It corrects invoice {original}."
        else:
            which = f"invoice {named}, which is not on file" if named else "an earlier invoice"
            message = f"It corrects {which}: “{one_line(self.remark.text, 400)}”"
            choices.append(Choice(REPLACES, "It replaces an invoice that we have not had or paid"))
        adds = Choice(ADDS, "It adds to the earlier invoice: both are owed")
        if as_read and (as_read.amount_to_pay or 0) > (details.amount_to_pay or 0) and self._is_net(details):
            adds = replace(adds, amount_due=as_read.amount_to_pay)  # Undoes an earlier "replaces".
        return Finding(
            Code.CORRECTS_INVOICE,
            message,
            other_invoice_id=original.invoice_id if original else None,
            paid_invoice_id=original.paid_invoice_id if original else None,
            basis=f"corrects|{original and original.invoice_id}|{original and original.settled.normalize()}",
            choices=(*choices, adds),
            page=self.remark.page,
            box=self.remark.box,
        )

    def _is_net(self, details: InvoiceFields) -> bool:
        """Whether what an original has paid is taken off the amount due."""
        settled = (each.settled for each in self.originals.values() if each.settled)
        return any(details.amount_to_pay == max((details.total or 0) - each, 0) for each in settled)


def corrected_by(corrections: dict[int, str]) -> Iterator[Finding]:
    """For the original. `corrections` has the number of each, by its id."""
    both = Choice(ADDS, "This one is owed all the same", needs_note=True)
    for invoice_id, number in corrections.items():
        message = f"Invoice {number} (#{invoice_id}) corrects this one. If it replaces this one, reject this."
        yield Finding(Code.CORRECTS_INVOICE, message, other_invoice_id=invoice_id, choices=(both,))


def _replacing(value: str, original: Original, details: InvoiceFields) -> Choice:
    if not original.settled or details.total is None or details.amount_to_pay is None:
        return Choice(value, f"It replaces {original}, which will not be paid")
    if original.currency != details.currency:
        label = f"It replaces {original}; I have entered what is left as the amount due"
        return Choice(value, label, needs_note=True)
    difference = details.total - original.settled
    left = max(min(difference, details.amount_to_pay), money.from_minor(0, details.currency))
    outcome = f"pay only {money.show(left, details.currency)}"
    if difference < 0:
        outcome = f"pay nothing, and ask for {money.show(-difference, details.currency)} back"
    choice = Choice(value, f"It replaces {original}: {outcome}")
    return choice if left == details.amount_to_pay else replace(choice, amount_due=left)
