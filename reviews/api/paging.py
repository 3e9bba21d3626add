"""Cursor pagination. Nothing is counted or offset, so late pages are as fast as the first."""

import base64
from collections.abc import Callable
from typing import Any, Literal, Self, TypeVar

from django.db.models import Model, QuerySet
from pydantic import BaseModel, Field, ValidationInfo, model_validator

from reviews.api.problems import validation_error
from reviews.api.values import MAX_ID, OutSchema

Row = TypeVar("Row", bound=Model)


class CursorPage(OutSchema):
    next_cursor: str | None = Field(description="Send it as `cursor` for the next page. Null on the last.")


class CursorParams(BaseModel):
    cursor: str | None = Field(None, max_length=100, description="The `next_cursor` of the previous page.")
    limit: int = Field(50, ge=1, le=200)

    @model_validator(mode="after")
    def _reject_unknown_parameters(self, info: ValidationInfo) -> Self:
        """A misspelt filter would otherwise return every row."""
        assert info.context is not None
        for name, values in info.context["request"].GET.lists():
            if name not in type(self).model_fields:
                raise validation_error((name[:200], "There is no such parameter."))
            if len(values) > 1 and not isinstance(getattr(self, name), list):
                raise validation_error((name, "Give it only once."))
        return self

    def position(self, series: str) -> int | None:
        if self.cursor is None:
            return None
        try:
            position = int(base64.urlsafe_b64decode(self.cursor + "==").rpartition(b":")[2])
        except ValueError:
            position = -1
        if not 0 <= position <= MAX_ID or self.cursor != encode_cursor(series, position):
            raise validation_error(("cursor", "This cursor belongs to another list or order."))
        return position


class Listing(CursorParams):
    order: Literal["oldest", "newest"] = Field("oldest", description="Which items come first.")

    def lookups(self, **names: str) -> dict[str, Any]:
        """The lookup for each of the named filters that was given, with its value."""
        given = {lookup: getattr(self, name) for name, lookup in names.items()}
        return {lookup: value for lookup, value in given.items() if value not in (None, [])}

    def page(
        self, matching: QuerySet[Row], full: QuerySet[Row], serialise: Callable[[Row], OutSchema]
    ) -> dict[str, Any]:
        """Finds the ids in `matching`, where an index may be enough, then loads those rows from `full`."""
        series = f"{matching.model._meta.model_name}:{self.order}"
        order, beyond = ("pk", "pk__gt") if self.order == "oldest" else ("-pk", "pk__lt")
        if (position := self.position(series)) is not None:
            matching = matching.filter(**{beyond: position})
        ids = list(matching.order_by(order).values_list("pk", flat=True)[: self.limit + 1])
        return {
            "items": [serialise(row) for row in full.filter(pk__in=ids[: self.limit]).order_by(order)],
            "next_cursor": encode_cursor(series, ids[-2]) if len(ids) > self.limit else None,
        }


def encode_cursor(series: str, position: int) -> str:
    return base64.urlsafe_b64encode(f"{series}:{position}".encode()).decode().rstrip("=")
