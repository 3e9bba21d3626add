"""The stored concepts, a file each. Only the workflow and the services write to them."""

from reviews.models.api import ApiToken, KeyedUpload, Scope
from reviews.models.approval import ApprovalRound, Decision, Verdict
from reviews.models.coding import InvoiceCoding, LedgerCode, UsualCoding
from reviews.models.company import Company
from reviews.models.consultation import ModelCall, ModelEndpoint
from reviews.models.controls import Controls
from reviews.models.document import Document
from reviews.models.event import AuditHead, Event
from reviews.models.finding import InvoiceFinding
from reviews.models.heartbeat import Heartbeat, Sweeper
from reviews.models.history import Stay
from reviews.models.imports import PaidInvoice, TableImport
from reviews.models.invoice import Invoice
from reviews.models.job import Job, Stage
from reviews.models.learning import Fingerprint, SupplierLesson
from reviews.models.ledger import LedgerEntry, LedgerExport
from reviews.models.mail import Mail, MailPart
from reviews.models.mailbox import Mailbox, OutgoingServer, Security
from reviews.models.order import PurchaseOrder
from reviews.models.outbox import Delivery, Notice
from reviews.models.paying_account import PayingAccount
from reviews.models.payment import CreditRuling, Payment, PaymentRun
from reviews.models.policy import ApprovalGroup, ApprovalRule, Delegation, RuleStep
from reviews.models.reading import StoredReading
from reviews.models.seat import Seat
from reviews.models.signin import AttemptCount, SecondFactor
from reviews.models.states import Reason, Route, Source, State
from reviews.models.supplier import BankAccount, Supplier, SupplierAlias
from reviews.models.user import Role, User
from reviews.models.webhook import Webhook

__all__ = [
    "ApiToken",
    "ApprovalGroup",
    "ApprovalRound",
    "ApprovalRule",
    "AttemptCount",
    "AuditHead",
    "BankAccount",
    "Company",
    "Controls",
    "CreditRuling",
    "Decision",
    "Delegation",
    "Delivery",
    "Document",
    "Event",
    "Fingerprint",
    "Heartbeat",
    "Invoice",
    "InvoiceCoding",
    "InvoiceFinding",
    "Job",
    "KeyedUpload",
    "LedgerCode",
    "LedgerEntry",
    "LedgerExport",
    "Mail",
    "MailPart",
    "Mailbox",
    "ModelCall",
    "ModelEndpoint",
    "Notice",
    "OutgoingServer",
    "PaidInvoice",
    "PayingAccount",
    "Payment",
    "PaymentRun",
    "PurchaseOrder",
    "Reason",
    "Role",
    "Route",
    "RuleStep",
    "Scope",
    "Seat",
    "SecondFactor",
    "Security",
    "Source",
    "Stage",
    "State",
    "Stay",
    "StoredReading",
    "Supplier",
    "SupplierAlias",
    "SupplierLesson",
    "Sweeper",
    "TableImport",
    "User",
    "UsualCoding",
    "Verdict",
    "Webhook",
]
