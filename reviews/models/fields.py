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
        stored, self._stored = self._stored, None
        if stored and not self._state.adding and options.get("update_fields") is None:
            options["update_fields"] = changed = [*self._changed(stored)]
            # A rollback may undo this write, so the next one repeats it.
            self._stored = {name: value for name, value in stored.items() if name not in changed}
        super().save(**options)

    @classmethod
    def from_db(cls, db: str | None, field_names: Collection[str], values: Collection[Any]) -> Self:
        row = super().from_db(db, field_names, values)
        row._stored = dict(zip(field_names, values, strict=True))
        return row

    def refresh_from_db(self, *args: Any, **kwargs: Any) -> None:
        super().refresh_from_db(*args, **kwargs)
        self._stored = None

    def _changed(self, stored: dict[str, object]) -> Iterator[str]:
        for field in self._meta.concrete_fields:
            if (name := field.attname) not in vars(self):  # Deferred.
                continue
            # JSON can be changed in place, and a related row can get its id after it was assigned.
            is_unsure = isinstance(field, models.JSONField) or (
                isinstance(field, models.ForeignKey)
                and field.get_cached_value(self, None)
                and not getattr(self, name)
            )
            if is_unsure or name not in stored or stored[name] != getattr(self, name):
                yield name
