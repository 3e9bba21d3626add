from reviews.intake.models.mail import Mail, MailPart
from reviews.intake.models.mailbox import ACCOUNT_FIELDS, Mailbox, OutgoingServer, Security, SignIn
from reviews.intake.models.upload import KeyedUpload

__all__ = [
    "ACCOUNT_FIELDS",
    "KeyedUpload",
    "Mail",
    "MailPart",
    "Mailbox",
    "OutgoingServer",
    "Security",
    "SignIn",
]
