"""All that an invoice can be found by, in one row with a trigram index: FTS5 on SQLite, pg_trgm elsewhere."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce
from operator import and_, or_
from typing import ClassVar

from django.db import connection, models
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.models import OuterRef, Q, Subquery, Value
from django.db.models.expressions import RawSQL
from django.db.models.functions import Lower
from django.db.models.lookups import IsNull

from extraction.values.amounts import possible_amounts
from reviews.core import money
from reviews.core.text import fold, identifier_key, name_key
from reviews.reporting.derived.table import DerivedModel, Trigger

MOST_WORDS = 10
_WATCHED = ("supplier_id", "supplier_key", "number_key", "po_number", "file_name", "total_minor", "currency")


class SearchEntry(DerivedModel):
    rowid = models.BigIntegerField(primary_key=True)  # The invoice's id, under the name that FTS5 gives it.
    keys = models.TextField()  # Of its supplier's names and its number.
    words = models.TextField()  # Its order, its file's name and the document's text.
    tags = models.TextField()  # Its id and its total, which match only whole, as in " #42 =12000e2 ".

    objects: ClassVar[models.Manager["SearchEntry"]] = models.Manager()


@dataclass(frozen=True, slots=True)
class Needle:
    column: str
    text: str

    @property
    def condition(self) -> Q:
        """Beyond ASCII, each database has its own idea of lower case."""
        is_lowered = self.column == "words" and not self.text.isascii()
        return Q(**{f"{self.column}__contains": Lower(Value(self.text)) if is_lowered else self.text})

    @property
    def trigrams(self) -> list[str]:
        """Enough of them to cover it, quoted for FTS5, which ignores their case."""
        text, last = self.text.lower() if self.text.isascii() else self.text, len(self.text) - 3
        starts = [*range(0, last, 2), last] if last >= 0 else []
        return ['"{}"'.format(text[start : start + 3].replace('"', '""')) for start in starts]


@dataclass(frozen=True, slots=True)
class Matches:
    condition: Q  # On invoices.
    newest: list[int]  # Their ids: all of them, if they are few.
    are_few: bool


def find(text: str, *, few: int) -> Matches:
    """The invoices that have the whole text as one value, or else each of its words somewhere.

    The index is asked only for the newest few. If there are more, they are common enough for a page of them
    to turn up soon when each older invoice is tested in its turn.
    """
    words = text.split()[:MOST_WORDS]
    ways = [[_as_value(word) | _as_word(word) for word in words]]
    if len(words) > 1:
        ways.append([_as_value(text)])
    fitting = SearchEntry.objects.filter(reduce(or_, (reduce(and_, map(_any_of, way)) for way in ways)))
    indexed = fitting
    if connection.vendor == "sqlite" and (query := _fts_query(ways)):
        indexed = fitting.filter(RawSQL(f"{INDEX.name} MATCH %s", [query], models.BooleanField()))
    newest = list(indexed.order_by("-pk").values_list("pk", flat=True)[: few + 1])
    if len(newest) <= few:
        return Matches(Q(pk__in=newest), newest, are_few=True)
    # PostgreSQL would answer an `Exists` here by first testing every entry.
    fits = IsNull(Subquery(fitting.filter(pk=OuterRef("pk")).values("pk")), False)
    return Matches(Q(pk__in=newest) | (Q(pk__lt=newest[-1]) & Q(fits)), newest, are_few=False)


def _as_value(text: str) -> set[Needle]:
    needles = {Needle("keys", key) for key in (name_key(text), identifier_key(text)) if key}
    if text[0] == "#" and text[1:].isdecimal() and len(text) < 12:
        by_id = {Needle("tags", f" #{int(text[1:])} ")}
        return by_id if len(text) < 5 else by_id | needles  # "#2" is no search for every number with a 2.
    for amount in possible_amounts(text):
        for currency in ("", *(codes[0] for codes in money.UNUSUAL_DIGITS.values())):
            if money.fits(amount, currency):
                minor = money.to_minor(abs(amount), currency)
                needles.add(Needle("tags", f" ={minor}e{money.digits(currency)} "))
    return needles


def _as_word(word: str) -> set[Needle]:
    """Also as it was typed, because orders and file names are stored with their accents."""
    return {Needle("words", text) for text in (fold(word), word.lower() if word.isascii() else word)}


def _any_of(needles: set[Needle]) -> Q:
    return reduce(or_, (needle.condition for needle in needles))


def _fts_query(ways: list[list[set[Needle]]]) -> str:
    """SQLite must be told to use its index. That only narrows the search, so short needles are left out."""

    def any_of(needles: set[Needle]) -> str:
        return " OR ".join({" AND ".join(needle.trigrams) for needle in needles})

    queries = [
        " AND ".join(f"({any_of(needles)})" for needles in way if all(each.trigrams for each in needles))
        for way in ways
    ]
    return " OR ".join(queries) if all(queries) else ""


class SearchIndex:
    name = SearchEntry._meta.db_table

    def build(self, connection: BaseDatabaseWrapper) -> Iterator[str]:
        if connection.vendor == "sqlite":
            options = "tokenize = trigram, detail = none, columnsize = 0"
            yield f"CREATE VIRTUAL TABLE {self.name} USING fts5(keys, words, tags, {options})"
            yield self._add("true")
            return
        yield "CREATE EXTENSION IF NOT EXISTS pg_trgm"
        yield f"CREATE TABLE {self.name} (rowid bigint PRIMARY KEY, keys text, words text, tags text)"
        yield self._add("true")
        columns = "keys gin_trgm_ops, words gin_trgm_ops, tags gin_trgm_ops"
        # With the usual 4 MB of entries waiting to be merged, the planner shuns the index.
        yield f"CREATE INDEX ON {self.name} USING gin ({columns}) WITH (gin_pending_list_limit = 64)"
        yield f"ANALYZE {self.name}"

    def triggers(self, connection: BaseDatabaseWrapper) -> Iterator[Trigger]:
        """Rows may come in any order, as in a restore, so each of the three tables renews the entry."""
        for table, operation, column, value, watched in (
            ("invoice", "INSERT", "id", "NEW.id", ()),
            ("invoice", "UPDATE", "id", "NEW.id", _WATCHED),
            ("storedreading", "INSERT", "id", "NEW.invoice_id", ()),
            ("storedreading", "UPDATE", "id", "NEW.invoice_id", ("text",)),
            ("storedreading", "DELETE", "id", "OLD.invoice_id", ()),
            ("supplier", "INSERT", "supplier_id", "NEW.id", ()),
            ("supplier", "UPDATE", "supplier_id", "NEW.id", ("name_key",)),
        ):
            which = f"i.{column} = {value}"
            drop = f"DELETE FROM {self.name} WHERE rowid IN (SELECT id FROM reviews_invoice i WHERE {which})"
            yield Trigger(f"reviews_{table}", operation, (drop, self._add(which)), watched)
        yield Trigger("reviews_invoice", "DELETE", (f"DELETE FROM {self.name} WHERE rowid = OLD.id",))
        if connection.vendor == "postgresql":
            yield Trigger("reviews_invoice", "TRUNCATE", (f"DELETE FROM {self.name}",))

    def _add(self, which: str) -> str:
        digits = " ".join(
            f"WHEN i.currency IN ({', '.join(map(repr, codes))}) THEN {places}"
            for places, codes in money.UNUSUAL_DIGITS.items()
        )
        return f"""
            INSERT INTO {self.name} (rowid, keys, words, tags)
            SELECT
                i.id,
                i.supplier_key || ' ' || coalesce(s.name_key, '') || ' ' || i.number_key,
                lower(i.po_number || ' ' || i.file_name) || ' ' || coalesce(r.text, ''),
                ' #' || i.id || coalesce(' =' || i.total_minor || 'e' || CASE {digits} ELSE 2 END, '') || ' '
            FROM reviews_invoice i
            LEFT JOIN reviews_supplier s ON s.id = i.supplier_id
            LEFT JOIN reviews_storedreading r ON r.invoice_id = i.id
            WHERE {which}
        """


INDEX = SearchIndex()
