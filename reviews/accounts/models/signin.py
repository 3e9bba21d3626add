"""What guards a sign-in: a person's second factor, and counts of recent attempts."""

from django.db import models

from reviews.models.fields import SecretField


class SecondFactor(models.Model):
    user = models.OneToOneField("User", models.CASCADE, related_name="second_factor")
    secret = SecretField()
    last_step = models.PositiveBigIntegerField()  # The half minute of the last code used.
    recovery_digests = models.JSONField(default=list)

    def __str__(self) -> str:
        return f"Second factor of {self.user}"


class AttemptCount(models.Model):
    """Attempts by one name or address. It is kept in the database so that all web processes share it."""

    class Kind(models.TextChoices):
        FAILURES_BY_NAME = "failures_by_name"
        FAILURES_BY_ADDRESS = "failures_by_address"
        RESETS_BY_PERSON = "resets_by_person"
        RESETS_BY_ADDRESS = "resets_by_address"

    kind = models.CharField(max_length=20, choices=Kind.choices)
    key = models.CharField(max_length=64)
    count = models.PositiveSmallIntegerField(default=0)
    ends_at = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["kind", "key"], name="attempt_count_once")]

    def __str__(self) -> str:
        return self.key
