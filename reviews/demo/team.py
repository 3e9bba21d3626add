"""The sample company's finance team, which sets up suppliers and receives their invoices."""

import io
from datetime import timedelta
from itertools import count

from reviews.accounts.models import User
from reviews.accounts.services import users
from reviews.companies.models import Company
from reviews.demo import clock
from reviews.demo.documents import SampleDocument, build_document
from reviews.demo.invoices import SampleInvoice
from reviews.demo.parties import BUYER, DOMAIN, USERS, SampleSupplier, sample_suppliers
from reviews.intake.services import intake
from reviews.invoices.models import Source
from reviews.purchasing.services import orders
from reviews.suppliers.models import BankAccount, Supplier
from reviews.suppliers.services import bank_accounts, suppliers

SPOT_CHECK_PERCENT = 10


class FinanceTeam:
    def __init__(self) -> None:
        self.staff: dict[str, User] = {}
        self._serials = count(1)

    @property
    def admin(self) -> User:
        return self.staff["admin"]

    @property
    def payer(self) -> User:
        return self.staff["payer"]

    def set_up(self, password: str) -> None:
        company = {
            "name": BUYER.name,
            "tax_id": BUYER.tax_id,
            "currency": "EUR",
            "time_zone": clock.TIME_ZONE,
            "spot_check_percent": SPOT_CHECK_PERCENT,
        }
        admin = self.staff["admin"] = users.create_first_admin(
            company=company, admin=_user_values("admin"), password=password
        )
        for username in USERS:
            if username not in self.staff:  # They share a password, and hashing it is slow by design.
                values = _user_values(username) | {"password": admin.password}
                self.staff[username] = users.save_user(values=values, actor=admin)

    def add_supplier(self, sample_supplier: SampleSupplier) -> None:
        party, reviewer = sample_supplier.party, self.staff["reviewer"]
        values = {"name": party.name, "tax_id": party.tax_id, "email": party.email}
        terms = {
            "po_required": sample_supplier.po_required,
            "currency": sample_supplier.currency,
            "terms_days": sample_supplier.days_to_pay,
        }
        supplier = suppliers.save(values={**values, **terms}, actor=reviewer)
        bank_accounts.propose(supplier=supplier, actor=reviewer, **sample_supplier.account)

    def verify_account(self, sample_supplier: SampleSupplier) -> None:
        party = sample_supplier.party
        account = BankAccount.objects.get(supplier__name=party.name, status=BankAccount.Status.PROPOSED)
        note = f"Called {party.contact} on {party.phone}, the number in our contract."
        bank_accounts.verify(account_id=account.pk, actor=self.payer, note=note)

    def new_document(
        self, category: str, *, days_old: int = 1, order: str = "", worth: int = 0
    ) -> SampleDocument:
        """Also saves the purchase order that the invoice quotes. `worth` is a rough net amount."""
        issued = Company.load().today() - timedelta(days=days_old)
        issued -= timedelta(days=max(0, issued.weekday() - 4))
        document = build_document(sample_suppliers()[category], serial=next(self._serials), issued=issued)
        document = document.enlarged_to(worth) if worth else document
        bill, supplier = document.bill, Supplier.objects.filter(name=document.bill.supplier.name).first()
        if bill.po_number and supplier and not order:
            orders.save(
                number=bill.po_number,
                supplier=supplier,
                currency=bill.currency,
                amount=bill.subtotal,
                actor=self.admin,
            )
        return document.amended(po_number=order or bill.po_number)

    def receive(
        self, document: SampleDocument, *, pdf: bytes | None = None, subject: str = "", process: bool = True
    ) -> SampleInvoice:
        files = {document.file_name: pdf or document.render().data}
        message = document.as_email(files, subject)
        return self._assign(self.ingest_email(message), document, process=process)

    def upload(self, document: SampleDocument, *, pdf: bytes | None = None) -> SampleInvoice:
        file, reviewer = io.BytesIO(pdf or document.render().data), self.staff["reviewer"]
        received = intake.receive(file=file, name=document.file_name, source=Source.UPLOAD, actor=reviewer)
        return self._assign(received, document, process=True)

    def ingest_email(self, message: bytes) -> intake.IntakeResult:
        return intake.receive(file=io.BytesIO(message), name="mail.eml", source=Source.MAIL)

    def _assign(
        self, received: intake.IntakeResult, document: SampleDocument, *, process: bool
    ) -> SampleInvoice:
        """The second reviewer and the second manager each take a share of the work."""
        (invoice,) = received.invoices
        reviewer = self.staff["reviewer" if invoice.pk % 3 else "reviewer2"]
        manager = self.staff["manager" if invoice.pk % 4 else "manager2"]
        sample = SampleInvoice(invoice.pk, document, reviewer, manager)
        if process:
            sample.process()
        return sample


def _user_values(username: str) -> dict[str, object]:
    first_name, last_name, role = USERS[username]
    return {
        "username": username,
        "first_name": first_name,
        "last_name": last_name,
        "email": f"{first_name.lower()}@{DOMAIN}",
        f"is_{role}": True,
    }
