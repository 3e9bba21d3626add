"""How strict the checks on orders and fraud are."""

from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models

from reviews.models.fields import Singleton
from reviews.purchasing.rules import Tolerance


class Controls(Singleton):
    tolerance_percent = models.DecimalField(
        "an order may be overrun by (%)",
        max_digits=5,
        decimal_places=2,
        default=Tolerance().percent,
        validators=[MinValueValidator(0), MaxValueValidator(100)],
    )
    tolerance_amount = models.PositiveIntegerField(
        "but by no more than", default=Tolerance().amount, help_text="In the order's own currency."
    )
    review_unknown_orders = models.BooleanField(
        "review an invoice whose order is not on file",
        default=True,
        help_text="This starts with your first order. Switch it off if you keep only some orders here.",
    )
    unusual_multiple = models.PositiveSmallIntegerField(
        "an amount is unusual above (times the supplier's largest)",
        default=3,
        validators=[MaxValueValidator(1000)],
        help_text="0 switches this check off.",
    )
    other_names = models.TextField(
        "other names that invoices may be addressed to",
        blank=True,
        max_length=2000,
        help_text="Your trading names and sister companies, one on each line.",
    )

    def __str__(self) -> str:
        return "Controls"

    @property
    def tolerance(self) -> Tolerance:
        return Tolerance(self.tolerance_percent, self.tolerance_amount)
