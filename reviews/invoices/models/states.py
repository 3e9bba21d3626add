"""Choices for an invoice's state, failure reason, filing, source and screening route."""

from django.db import models

WORKFLOW_VERSION = 1


class State(models.TextChoices):
    RECEIVED = "received", "Being read"
    EXTRACTED = "extracted", "Being checked"
    NEEDS_REVIEW = "needs_review", "Needs review"
    AWAITING_APPROVAL = "awaiting_approval", "Awaiting approval"
    PAYMENT_READY = "payment_ready", "Ready to pay"
    EXPORTED = "exported", "In a payment run"
    PAID = "paid", "Paid"
    FAILED = "failed", "Failed"


WORKING = (State.RECEIVED, State.EXTRACTED)
WAITING = (State.NEEDS_REVIEW, State.AWAITING_APPROVAL)
BEFORE_EXPORT = (*WORKING, *WAITING, State.PAYMENT_READY)
APPROVED = (State.PAYMENT_READY, State.EXPORTED, State.PAID)
PAYABLE = (State.AWAITING_APPROVAL, *APPROVED)


class Reason(models.TextChoices):
    UNREADABLE = "unreadable", "Unreadable file"
    ENCRYPTED = "encrypted", "Needs a password"
    TOO_LARGE = "too_large", "Too large"
    ATTEMPTS_EXHAUSTED = "attempts_exhausted", "Technical failure"
    TOTALS_MISMATCH = "totals_mismatch", "Totals do not add up"
    DUPLICATE = "duplicate", "Duplicate"
    NOT_AN_INVOICE = "not_an_invoice", "Not an invoice"
    REJECTED = "rejected", "Rejected"
    CANCELLED = "cancelled", "Cancelled"
    REVIEW_TIMEOUT = "review_timeout", "Not reviewed in time"
    APPROVAL_TIMEOUT = "approval_timeout", "Not approved in time"


TIMEOUTS = (Reason.REVIEW_TIMEOUT, Reason.APPROVAL_TIMEOUT)
BAD_FILES = (Reason.NOT_AN_INVOICE, Reason.UNREADABLE, Reason.ENCRYPTED, Reason.TOO_LARGE)


class Filing(models.TextChoices):
    """The type of a file that is not payable. Such a file is stored as a failed and closed invoice."""

    SUPPORTING = "supporting", "Supporting file"
    STATEMENT = "statement", "Statement"
    REMINDER = "reminder", "Reminder"
    IGNORED = "ignored", "Ignored"
    SPLIT = "split", "Split into several"


# The invoices that lists and counts include. Other files are reached from their email or their invoice.
LISTED = ~models.Q(filed_as__in=[Filing.SUPPORTING, Filing.IGNORED, Filing.SPLIT])


class Source(models.TextChoices):
    MAIL = "mail", "Mail"
    FOLDER = "folder", "Watched folder"
    UPLOAD = "upload", "Upload"
    COMMAND = "command", "Command line"
    API = "api", "API"


class Route(models.TextChoices):
    """Where screening sent an invoice."""

    STRAIGHT = "straight", "Skipped review"
    REVIEW = "review", "Reviewed"
    SPOT_CHECK = "spot_check", "Spot check"
