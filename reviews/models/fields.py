"""The encrypted field and the abstract models that several capabilities share."""

import base64
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

from cryptography.fernet import Fernet, InvalidToken
from django.db import models
from django.db.models.query_utils import DeferredAttribute
from django.utils.crypto import salted_hmac

from reviews.core.errors import SecretKeyError

if TYPE_CHECKING:
    _TextField = models.TextField[str, str]
else:
    _TextField = models.TextField


@dataclass(frozen=True, slots=True)
class _Undecryptable:
    ciphertext: str


class _SecretAttribute(DeferredAttribute):
    def __get__(self, instance: Any, cls: Any = None) -> Any:
        value = super().__get__(instance, cls)
        if isinstance(value, _Undecryptable):
            raise SecretKeyError(f"{instance._meta.verbose_name}'s {self.field.verbose_name}")
        return value

    def __set__(self, instance: models.Model, value: object) -> None:
        """Without this method, Python would read the instance's dictionary and skip `__get__`."""
        vars(instance)[self.field.attname] = value


class SecretField(_TextField):
    """Text that is encrypted in the database with a key derived from `SECRET_KEY`.

    Under another key, reading the attribute raises `SecretKeyError`. The row still loads and saves with its
    ciphertext intact, so an admin can either put the old key back or enter the secret again.
    """

    descriptor_class = _SecretAttribute

    def from_db_value(self, value: str | None, *args: Any) -> str | _Undecryptable:
        if not value:
            return ""
        try:
            return _cipher().decrypt(value).decode()
        except InvalidToken:
            return _Undecryptable(value)

    def get_prep_value(self, value: str | _Undecryptable) -> str:
        if isinstance(value, _Undecryptable):
            return value.ciphertext
        return _cipher().encrypt(value.encode()).decode() if value else ""

    def pre_save(self, model_instance: models.Model, add: bool) -> Any:
        secret = secret_or_none(model_instance, self.attname)
        return vars(model_instance)[self.attname] if secret is None else secret

    def value_from_object(self, obj: models.Model) -> Any:
        """A form must open so that the secret can be entered again."""
        return secret_or_none(obj, self.attname)


def secret_or_none(instance: models.Model, name: str) -> str | None:
    """Read a `SecretField` for a caller that can do without it. None if it cannot be decrypted."""
    try:
        return str(getattr(instance, name))
    except SecretKeyError:
        return None


def _cipher() -> Fernet:
    key = salted_hmac("invoiceflow.stored-secrets", "", algorithm="sha256").digest()
    return Fernet(base64.urlsafe_b64encode(key))


class Singleton(models.Model):
    """A table with a single row. `load()` returns the defaults until the row is first saved."""

    id = models.PositiveSmallIntegerField(primary_key=True, default=1, editable=False)

    class Meta:
        abstract = True

    @classmethod
    def load(cls) -> Self:
        return next(iter(cls._default_manager.all()), None) or cls()


class SavesChanges(models.Model):
    """Saves only the columns that changed since the row was loaded, which spares a wide table's indexes."""

    _loaded_values: dict[str, object] | None = None

    class Meta:
        abstract = True

    def save(self, **options: Any) -> None:
        loaded, self._loaded_values = self._loaded_values, None
        if loaded and not self._state.adding and options.get("update_fields") is None:
            options["update_fields"] = changed = [*self._changed_fields(loaded)]
            # A rollback may undo this write, so the next one repeats it.
            self._loaded_values = {name: value for name, value in loaded.items() if name not in changed}
        super().save(**options)

    @classmethod
    def from_db(cls, db: str | None, field_names: Collection[str], values: Collection[Any]) -> Self:
        row = super().from_db(db, field_names, values)
        row._loaded_values = dict(zip(field_names, values, strict=True))
        return row

    def refresh_from_db(self, *args: Any, **kwargs: Any) -> None:
        super().refresh_from_db(*args, **kwargs)
        self._loaded_values = None

    def _changed_fields(self, loaded: dict[str, object]) -> Iterator[str]:
        for field in self._meta.concrete_fields:
            if (name := field.attname) not in vars(self):  # Deferred.
                continue
            # JSON can be changed in place, and a related row can get its id after it was assigned.
            may_have_changed = isinstance(field, models.JSONField) or (
                isinstance(field, models.ForeignKey)
                and field.get_cached_value(self, None)
                and not getattr(self, name)
            )
            if may_have_changed or name not in loaded or loaded[name] != vars(self)[name]:
                yield name
