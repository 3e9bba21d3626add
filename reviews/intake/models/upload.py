"""Idempotency keys of received files."""

from django.db import models


class KeyedUpload(models.Model):
    """A key belongs to a user, not to a token, so that a retry still works after a change of token."""

    sender = models.ForeignKey(
        "User", models.PROTECT, null=True, related_name="+"
    )  # None: the watched folder.
    key = models.CharField(max_length=255)
    sha256 = models.CharField(max_length=64)
    invoice_ids = models.JSONField()
    problem = models.TextField(blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["sender", "key"], name="upload_key_once")]

    def __str__(self) -> str:
        return self.key
