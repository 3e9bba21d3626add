"""What is on file that bears on one invoice, fetched once for its checks and for the round that follows."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from extraction.reading import Reading, Remark
from reviews.approvals.models import ApprovalRule
from reviews.approvals.rules.policy import RoutingRule
from reviews.checks.rules import payment_terms, printed_accounts
from reviews.checks.rules.wording import Wording
from reviews.checks.services import known_wording
from reviews.coding.rules import Coding
from reviews.coding.services import coding
from reviews.companies.models import Company
from reviews.core.text import is_similar_name, name_key
from reviews.invoices.models import Invoice, StoredReading
from reviews.suppliers.models import BankAccount


@dataclass
class Dossier:
    """Each part is kept from when it is first asked for, so a dossier must not outlive its transaction."""

    invoice: Invoice
    stored: StoredReading | None = None  # Its reading, if the caller has that at hand.
    typed_answers: Mapping[str, str] = field(default_factory=dict)  # To its findings, not saved yet.

    @cached_property
    def company(self) -> Company:
        return Company.load()

    @cached_property
    def _stored(self) -> StoredReading | None:
        return self.stored or StoredReading.objects.filter(invoice=self.invoice).first()

    @property
    def reading(self) -> Reading | None:
        return self._stored.result if self._stored else None

    @cached_property
    def rules(self) -> list[RoutingRule]:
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
    def answers(self) -> dict[str, str]:
        """The choice that a reviewer has picked for each finding, by its key."""
        saved = (
            ()
            if self.invoice.is_new
            else self.invoice.findings.exclude(answer="").values_list("key", "answer")
        )
        return dict(saved) | {key: answer for key, answer in self.typed_answers.items() if answer}

    @cached_property
    def wording(self) -> Wording:
        """Ask only once the supplier is known."""
        sentences = self._stored.sentences if self._stored else ()
        return known_wording.load(self.invoice, self.reading, sentences)

    @cached_property
    def remarks(self) -> tuple[Remark, ...]:
        return payment_terms.remarks(self.reading, self.wording, self.answers)

    @cached_property
    def account_to_pay(self) -> BankAccount | None:
        """Always an account on file. The printed ones only choose among them."""
        details = self.invoice.details
        named, printed = printed_accounts.in_fields(details), printed_accounts.printed(details, self.reading)
        usable = [account for account in self.accounts if account.status != BankAccount.Status.RETIRED]
        if payment_terms.PAY_PAYEE in self.answers.values():  # The supplier's own account will not do.
            remark = payment_terms.payee_remark(self.remarks)
            payee = name_key(remark.value) if remark else ""
            usable = [
                each
                for each in usable
                if (named[0].fits(each.identity) if named else payee and name_key(each.holder_name) == payee)
            ]
        elif payment_terms.PAY_SUPPLIER in self.answers.values() and (supplier := self.invoice.supplier):
            usable = [each for each in usable if is_similar_name(each.holder_name, supplier.name)] or usable
        return max(
            usable,
            key=lambda account: (
                any(each.fits(account.identity) for each in named),
                account.is_verified,
                any(each.fits(account.identity) for each in printed),
                account.identity.is_american == (details.currency == "USD"),
                bool(account.iban),
                account.pk,
            ),
            default=None,
        )
