"""What an approval covers, and who has to give it."""

from dataclasses import dataclass
from datetime import date
from decimal import Decimal

POLICY_VERSION = 1


@dataclass(frozen=True, slots=True)
class Snapshot:
    """Exactly what a manager sees and approves. It is stored, so an attribute added later needs a default."""

    invoice_id: int
    file_sha256: str
    kind: str
    supplier_id: int
    supplier_name: str
    bank_account_id: int | None
    bank_account: str
    invoice_number: str
    invoice_date: date | None
    due_date: date | None
    po_number: str
    currency: str
    total: Decimal
    amount_to_pay: Decimal
    waivers: tuple[str, ...] = ()  # The message of each finding that a reviewer waived.


@dataclass(frozen=True, slots=True)
class Step:
    name: str
    user_ids: tuple[int, ...] = ()  # Empty for any manager.

    def admits(self, user_id: int) -> bool:
        return not self.user_ids or user_id in self.user_ids


DEFAULT_STEPS = (Step("Any manager"),)
