from reviews.intake.models.mail import Mail, MailPart
from reviews.intake.models.mailbox import ACCOUNT_FIELDS, Mailbox, OutgoingServer, Security, SignIn

__all__ = ["ACCOUNT_FIELDS", "Mail", "MailPart", "Mailbox", "OutgoingServer", "Security", "SignIn"]
