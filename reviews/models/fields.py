"""Building blocks that several models share."""

import base64
from typing import TYPE_CHECKING, Any, Self

from cryptography.fernet import Fernet, InvalidToken
from django.db import models
from django.utils.crypto import salted_hmac

if TYPE_CHECKING:
    _TextField = models.TextField[str, str]
else:
    _TextField = models.TextField


class SecretField(_TextField):
    """Text that is encrypted in the database with a key derived from `SECRET_KEY`.

    A value written under another key reads as empty, so that it can be entered again.
    """

    def get_prep_value(self, value: str) -> str:
        return _cipher().encrypt(value.encode()).decode() if value else ""

    def from_db_value(self, value: str | None, *args: Any) -> str:
        try:
            return _cipher().decrypt(value).decode() if value else ""
        except InvalidToken:
            return ""


def _cipher() -> Fernet:
    key = salted_hmac("invoiceflow.stored-secrets", "", algorithm="sha256").digest()
    return Fernet(base64.urlsafe_b64encode(key))


class Singleton(models.Model):
    """A table of one row, which has its defaults until it is first saved."""

    id = models.PositiveSmallIntegerField(primary_key=True, default=1, editable=False)

    class Meta:
        abstract = True

    @classmethod
    def load(cls) -> Self:
        return cls._default_manager.first() or cls()
