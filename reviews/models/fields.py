"""Building blocks that several models share."""

import base64
from collections.abc import Collection, Iterator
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
        return next(iter(cls._default_manager.all()), None) or cls()


class SavesChanges(models.Model):
    """For a wide table. Saving a row that was read writes only what differs, and spares the other indexes."""

    _stored: dict[str, object] | None = None

    class Meta:
        abstract = True

    def save(self, **options: Any) -> None:
        if self._stored and not self._state.adding and options.get("update_fields") is None:
            options["update_fields"] = [*self._changed(self._stored)]
        super().save(**options)
        self._stored = None  # A rollback may undo this write, so the next one is whole.

    @classmethod
    def from_db(cls, db: str | None, field_names: Collection[str], values: Collection[Any]) -> Self:
        row = super().from_db(db, field_names, values)
        row._stored = dict(zip(field_names, values, strict=True))
        return row

    def _changed(self, stored: dict[str, object]) -> Iterator[str]:
        """JSON can be changed in place, which no comparison would show."""
        for field in self._meta.concrete_fields:
            name, is_json = field.attname, isinstance(field, models.JSONField)
            if name in vars(self) and (is_json or name not in stored or stored[name] != getattr(self, name)):
                yield name
