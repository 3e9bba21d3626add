from reviews.payments.models.paying_account import PayingAccount
from reviews.payments.models.payment import CreditRuling, Payment, PaymentQuerySet, PaymentRun, SentTransfer

__all__ = ["CreditRuling", "PayingAccount", "Payment", "PaymentQuerySet", "PaymentRun", "SentTransfer"]
