"""The sample company's office: its staff, its supplier file and its post."""

import io
from datetime import timedelta
from itertools import count

from reviews.accounts.models import User
from reviews.accounts.services import users
from reviews.companies.models import Company
from reviews.demo import clock, documents
from reviews.demo.documents import Paper
from reviews.demo.invoices import Case
from reviews.demo.parties import BUYER, DOMAIN, PEOPLE, Trader, traders
from reviews.intake.services import intake
from reviews.invoices.models import Source
from reviews.purchasing.services import orders
from reviews.suppliers.models import BankAccount, Supplier
from reviews.suppliers.services import bank_accounts, suppliers

SPOT_CHECK_PERCENT = 10


class Office:
    def __init__(self) -> None:
        self.staff: dict[str, User] = {}
        self._serials = count(1)

    @property
    def admin(self) -> User:
        return self.staff["admin"]

    @property
    def payer(self) -> User:
        return self.staff["payer"]

    def open(self, password: str) -> None:
        company = {
            "name": BUYER.name,
            "tax_id": BUYER.tax_id,
            "currency": "EUR",
            "time_zone": clock.TIME_ZONE,
            "spot_check_percent": SPOT_CHECK_PERCENT,
        }
        admin = self.staff["admin"] = users.create_first_admin(
            company=company, admin=_person("admin"), password=password
        )
        for username in PEOPLE:
            if username not in self.staff:  # They share a password, and hashing it is slow by design.
                values = _person(username) | {"password": admin.password}
                self.staff[username] = users.save_user(values=values, actor=admin)

    def put_on_file(self, trader: Trader) -> None:
        party, reviewer = trader.party, self.staff["reviewer"]
        values = {"name": party.name, "tax_id": party.tax_id, "email": party.email}
        habits = {
            "po_required": trader.po_required,
            "currency": trader.currency,
            "terms_days": trader.days_to_pay,
        }
        supplier = suppliers.save(values={**values, **habits}, actor=reviewer)
        bank_accounts.propose(supplier=supplier, actor=reviewer, **trader.account)

    def verify_account(self, trader: Trader) -> None:
        party = trader.party
        account = BankAccount.objects.get(supplier__name=party.name, status=BankAccount.Status.PROPOSED)
        note = f"Called {party.contact} on {party.phone}, the number in our contract."
        bank_accounts.verify(account_id=account.pk, actor=self.payer, note=note)

    def bill(self, trade: str, *, days_old: int = 1, order: str = "", worth: int = 0) -> Paper:
        """A bill that names a new order has that order put on file. `worth` is its rough net amount."""
        issued = Company.load().today() - timedelta(days=days_old)
        issued -= timedelta(days=max(0, issued.weekday() - 4))
        paper = documents.write_bill(traders()[trade], serial=next(self._serials), issued=issued)
        paper = paper.enlarged_to(worth) if worth else paper
        bill, supplier = paper.bill, Supplier.objects.filter(name=paper.bill.supplier.name).first()
        if bill.po_number and supplier and not order:
            orders.save(
                number=bill.po_number,
                supplier=supplier,
                currency=bill.currency,
                amount=bill.subtotal,
                actor=self.admin,
            )
        return paper.amended(po_number=order or bill.po_number)

    def mail(
        self, paper: Paper, *, pdf: bytes | None = None, subject: str = "", process: bool = True
    ) -> Case:
        files = {paper.file_name: pdf or paper.drawn().data}
        message = documents.compose_mail(paper.bill.supplier, subject or paper.title, paper.title, files)
        return self._open_case(self.receive_mail(message), paper, process=process)

    def upload(self, paper: Paper, *, pdf: bytes | None = None) -> Case:
        file, reviewer = io.BytesIO(pdf or paper.drawn().data), self.staff["reviewer"]
        receipt = intake.receive(file=file, name=paper.file_name, source=Source.UPLOAD, actor=reviewer)
        return self._open_case(receipt, paper, process=True)

    def receive_mail(self, message: bytes) -> intake.IntakeResult:
        return intake.receive(file=io.BytesIO(message), name="mail.eml", source=Source.MAIL)

    def _open_case(self, receipt: intake.IntakeResult, paper: Paper, *, process: bool) -> Case:
        """The second reviewer and the second manager each take a share of the work."""
        (invoice,) = receipt.invoices
        reviewer = self.staff["reviewer" if invoice.pk % 3 else "reviewer2"]
        manager = self.staff["manager" if invoice.pk % 4 else "manager2"]
        case = Case(invoice.pk, paper, reviewer, manager)
        if process:
            case.process()
        return case


def _person(username: str) -> dict[str, object]:
    first_name, last_name, role = PEOPLE[username]
    return {
        "username": username,
        "first_name": first_name,
        "last_name": last_name,
        "email": f"{first_name.lower()}@{DOMAIN}",
        f"is_{role}": True,
    }
