"""Joins embedded XML with the reading of the page that carries it, and reports where they disagree."""

from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal

from extraction.einvoice.payment_terms import with_page
from extraction.einvoice.syntax import DOUBTFUL
from extraction.locating import Locator, Printing, same_value
from extraction.reading import (
    AMOUNT_FIELDS,
    FIELD_NAMES,
    Alternative,
    Conflict,
    Field,
    Line,
    Reading,
    field_label,
)
from extraction.values.text import squash

_SURE = 0.9  # A confidence at which the page's reader is believed against the XML.
_DECIDE_PAYMENT = ("invoice_number", "total", "amount_due", "iban")
_ALWAYS_PRINTED = ("invoice_number", "total")
_HAVE_SEVERAL_FORMS = ("supplier_name", "supplier_tax_id", "iban")
_NOT_COMPARED = (
    "payment_method",
    "bank_code",
    "account_number",
)  # Both documents' terms and accounts are kept.
_SUM = ("subtotal", "tax", "total")


def merge(exact: Reading, printed: Reading) -> Reading:
    """The XML's values stand. One that the page contradicts is doubtful, with the page's as its runner-up."""
    locator = Locator(printed.pages)
    fields = {name: _placed(name, field, printed, locator) for name, field in exact.fields.items()}
    conflicts = tuple(
        Conflict(name, on_page=printed.fields[name].value, in_xml=field.value)
        for name, field in fields.items()
        if name in printed.fields
        and name not in _NOT_COMPARED
        and _contradicts(name, printed.fields[name], field, exact, locator)
    )
    for name in _ALWAYS_PRINTED:
        if name in fields and fields[name].page is None:
            fields[name] = _doubted(
                fields[name], f"The {field_label(name)} is in the XML, but not found on the page."
            )
    for conflict in conflicts:
        fields[conflict.field] = _contested(conflict.field, fields, printed)
    fields |= _left_out(exact, printed)
    merged = replace(
        _with_kind_compared(exact, printed),
        fields={name: fields[name] for name in FIELD_NAMES if name in fields},
        lines=tuple(_placed_lines(exact.lines, printed.lines)) or printed.lines,
        exact=not conflicts,
        conflicts=conflicts,
        several_invoices=printed.several_invoices,
        fingerprints=tuple(dict.fromkeys((*exact.fingerprints, *printed.fingerprints))),
        payment_reference=exact.payment_reference or printed.payment_reference,
        page_count=printed.page_count,
        pages=printed.pages,
        versions=printed.versions | exact.versions,
        taxes=exact.taxes or (printed.taxes if printed.value("tax") == exact.value("tax") else ()),
    )
    return with_page(merged, printed)


def _placed(name: str, field: Field, printed: Reading, locator: Locator) -> Field:
    if name == "payment_method":
        seen = printed.fields.get(name)
        return replace(field, page=seen.page, box=seen.box) if seen and seen.value == field.value else field
    if place := _place(name, field.value, printed, locator):
        return replace(field, page=place.page, box=place.box)
    if name == "iban":  # Of several accounts, the one that a person can see.
        for other in field.alternatives:
            if place := _place(name, other.value, printed, locator):
                return replace(field, value=other.value, page=place.page, box=place.box, alternatives=())
    return field


def _place(name: str, value: str, printed: Reading, locator: Locator) -> Printing | None:
    seen = printed.fields.get(name)
    candidates: list[Field | Alternative] = [seen, *seen.alternatives] if seen else []
    for candidate in candidates:
        if candidate.page and candidate.box and same_value(name, candidate.value, value):
            return Printing(candidate.page, candidate.box, value)
    places = locator.find(name, value)
    return places[-1 if name in AMOUNT_FIELDS else 0] if places else None


def _contradicts(name: str, seen: Field, stated: Field, exact: Reading, locator: Locator) -> bool:
    """Whether the page says something else, as opposed to its reader having picked the wrong words."""
    if same_value(name, seen.value, stated.value):
        return False
    if stated.page is None and name in _DECIDE_PAYMENT:
        return True
    if name in _HAVE_SEVERAL_FORMS and (
        stated.page is not None or any(locator.find(name, other.value) for other in stated.alternatives)
    ):
        return False
    if seen.confidence < _SURE or (name == "total" and _sum_is_printed(exact, locator)):
        return False
    # The XML's value may be printed by chance, as when its total is the page's subtotal.
    return name in {"total", "amount_due"} or not _mentions(exact, name, seen.value)


def _sum_is_printed(exact: Reading, locator: Locator) -> bool:
    """Three different amounts that add up do not all stand on a page by chance."""
    amounts = {Decimal(value) for value in map(exact.value, _SUM) if value}
    return len(amounts) == len(_SUM) and all(map(locator.amount, amounts))


def _mentions(exact: Reading, name: str, value: str) -> bool:
    """Whether the XML has this value too, perhaps in another role."""
    texts = (text for section in exact.transcript for _, text in section.rows)
    if name in AMOUNT_FIELDS:
        return any(_digits(text.partition(" ")[0]) == _digits(value) for text in texts)
    wanted = squash(value)
    return any(wanted in squash(text) for text in texts)


def _digits(amount: str) -> tuple[str, str]:
    whole, _, fraction = amount.lstrip("-+").partition(".")
    return whole, fraction.rstrip("0")


def _doubted(field: Field, reason: str) -> Field:
    return replace(field, confidence=min(field.confidence, DOUBTFUL), reason=reason)


def _contested(name: str, fields: dict[str, Field], printed: Reading) -> Field:
    seen, reason = (
        printed.fields[name],
        f"The XML and the page give different values for the {field_label(name)}.",
    )
    on_page = Alternative(seen.value, DOUBTFUL, seen.page, seen.box)
    return replace(_doubted(fields[name], reason), alternatives=(on_page,))


def _left_out(exact: Reading, printed: Reading) -> dict[str, Field]:
    """What only the page has. Its sums must fit the XML's, or a misreading would fail an exact invoice."""
    found = {name: field for name, field in printed.fields.items() if name not in exact.fields}
    subtotal, tax, total = (exact.value(name) or printed.value(name) for name in _SUM)
    if (
        subtotal
        and tax
        and total
        and Decimal(subtotal) + Decimal(tax) + Decimal(exact.adjustment or 0) != Decimal(total)
    ):
        return {name: field for name, field in found.items() if name not in _SUM}
    return found


def _with_kind_compared(exact: Reading, printed: Reading) -> Reading:
    if printed.kind is exact.kind or printed.kind_confidence < _SURE:
        return exact
    reason = f"The XML and the page differ on the kind of document. {printed.kind_reason}".strip()
    return replace(exact, kind_confidence=DOUBTFUL, kind_reason=reason)


def _placed_lines(stated: tuple[Line, ...], seen: tuple[Line, ...]) -> Iterator[Line]:
    unclaimed: dict[Decimal, list[Line]] = {}
    for line in reversed(seen):
        unclaimed.setdefault(abs(Decimal(line.amount)), []).append(line)
    for line in stated:
        twins = unclaimed.get(abs(Decimal(line.amount)))
        twin = twins.pop() if twins else line
        yield replace(line, page=twin.page, box=twin.box)
