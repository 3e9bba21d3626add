"""What is on file that bears on one invoice, fetched once for its checks and for the round that follows."""

from dataclasses import dataclass
from functools import cached_property

from extraction.reading import Reading
from reviews.models import BankAccount, Company, Invoice, StoredReading
from reviews.models.policy import ApprovalRule
from reviews.rules.coding import Coding
from reviews.rules.policy import Rule
from reviews.services import coding


@dataclass
class Dossier:
    """Each part is kept from when it is first asked for, so a dossier must not outlive its transaction."""

    invoice: Invoice
    stored: StoredReading | None = None  # Its reading, if the caller has that at hand.

    @cached_property
    def company(self) -> Company:
        return Company.load()

    @cached_property
    def reading(self) -> Reading | None:
        stored = self.stored or StoredReading.objects.filter(invoice=self.invoice).first()
        return stored.result if stored else None

    @cached_property
    def rules(self) -> list[Rule]:
        return ApprovalRule.objects.as_rules()

    @cached_property
    def splits(self) -> Coding:
        """Ask only once the supplier is known."""
        return coding.of(self.invoice)

    @cached_property
    def accounts(self) -> list[BankAccount]:
        """All that its supplier ever had."""
        return list(self.invoice.supplier.accounts.all()) if self.invoice.supplier else []

    @cached_property
    def account_to_pay(self) -> BankAccount | None:
        """Always an account on file. The printed one only chooses among them."""
        printed_iban, currency = self.invoice.iban, self.invoice.currency
        return max(
            (account for account in self.accounts if account.status != BankAccount.Status.RETIRED),
            key=lambda account: (
                bool(printed_iban) and account.iban == printed_iban,
                account.is_verified,
                bool(account.routing_number) == (currency == "USD"),
                account.pk,
            ),
            default=None,
        )
