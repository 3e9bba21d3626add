"""When another invoice makes this one a duplicate."""

from collections.abc import Iterable
from dataclasses import dataclass

from reviews.rules.findings import Code, Finding

_IDENTIFYING_FIELDS = ("supplier_name", "invoice_number", "total")


@dataclass(frozen=True, slots=True)
class Twin:
    """Another invoice with the same file, or with the same supplier, kind, number, currency and total."""

    invoice_id: int
    same_file: bool
    same_date: bool
    rejection: str = ""  # Why it was rejected, if it was.

    def as_finding(self) -> Finding:
        likeness = "is the very same file" if self.same_file else "has the same supplier, number and total"
        outcome = f" It was rejected: {self.rejection}" if self.rejection else ""
        message = f"Invoice #{self.invoice_id} {likeness}.{outcome}"
        return Finding(Code.POSSIBLE_DUPLICATE, message, other_invoice_id=self.invoice_id)


def certain_original(twins: Iterable[Twin], findings: Iterable[Finding]) -> Twin | None:
    """The twin that this invoice copies beyond doubt, so that no person need look.

    A misreading can make two invoices look alike, as when a customer number is taken for the number of
    each month's rent. So a doubtful reading counts only if the dates agree too.
    """
    doubtful = any(f.code is Code.LOW_CONFIDENCE and f.field in _IDENTIFYING_FIELDS for f in findings)
    for twin in sorted(twins, key=lambda twin: not twin.same_file):
        if twin.same_file or (not twin.rejection and (twin.same_date or not doubtful)):
            return twin
    return None
