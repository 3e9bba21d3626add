"""The invoice list's search, filters and order, all of which live in the URL."""

from collections.abc import Iterator
from datetime import datetime, time, timedelta
from typing import Any
from urllib.parse import urlencode

from django import forms
from django.db.models import Exists, F, OuterRef, Q
from django.utils import timezone

from extraction.values.amounts import possible_amounts
from reviews.models import Correction, Invoice, Reason, Route, State, StoredReading, Supplier
from reviews.models.invoice import InvoiceQuerySet
from reviews.models.states import BEFORE_EXPORT, LISTED, WORKING
from reviews.rules import money
from reviews.rules.details import LABELS
from reviews.rules.text import fold, identifier_key, name_key
from reviews.web.forms.fields import CurrencyField, DayField, LineField

DUE_SOON = timedelta(days=7)
_ORDERS = {
    "received": "pk",
    "supplier": "supplier_key",
    "number": "number_key",
    "date": "invoice_date",
    "due": "due_date",
    "total": "total_minor",
    "state": "state",
}
_ANY = [("", "Any")]
_LOOKUPS = {
    "supplier": "supplier",
    "reason": "failure_reason",
    "route": "route",
    "currency": "currency",
}


class InvoiceFilterForm(forms.Form):
    q = LineField(label="Search", max_length=200)
    state = forms.ChoiceField(choices=[*State.choices, ("working", "Being read")], widget=forms.HiddenInput)
    sort = forms.ChoiceField(
        choices=[(sign + name, name) for name in _ORDERS for sign in ("", "-")], widget=forms.HiddenInput
    )
    supplier = forms.ModelChoiceField(Supplier.objects.all(), widget=forms.HiddenInput)
    due = forms.ChoiceField(choices=[*_ANY, ("overdue", "Overdue"), ("soon", "Within 7 days")])
    currency = CurrencyField()
    received_from = DayField()
    received_to = DayField()
    min_days = forms.IntegerField(label="Days in state, from", min_value=0, max_value=36_500)
    max_days = forms.IntegerField(label="Days in state, under", min_value=0, max_value=36_500)
    reason = forms.ChoiceField(label="Failure", choices=[*_ANY, *Reason.choices])
    route = forms.ChoiceField(label="Screening", choices=[*_ANY, *Route.choices])
    corrected = forms.ChoiceField(
        choices=[*_ANY, ("some", "Any field"), ("none", "Nothing"), *LABELS.items()]
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for field in self.fields.values():
            field.required = False

    @property
    def filters(self) -> list[forms.BoundField]:
        return [field for field in self.visible_fields() if field.name != "q"]

    @property
    def filters_in_use(self) -> int:
        return sum(bool(field.value()) for field in self.filters)

    def chips(self) -> Iterator[tuple[str, str, str]]:
        """Each filter in use: its label, its value, and the query without it."""
        for field in self.filters:
            if value := field.value():
                rest = {name: self.data[name] for name in self.data if name not in (field.name, "page")}
                shown = dict(getattr(field.field, "choices", ())).get(value, value)
                yield str(field.label), shown, "?" + urlencode(rest)

    def in_any_state(self) -> InvoiceQuerySet:
        if not self.is_valid():
            return Invoice.objects.none()
        given = {name: value for name, value in self.cleaned_data.items() if value not in (None, "")}
        conditions = [Q(**{lookup: given[name]}) for name, lookup in _LOOKUPS.items() if name in given]
        if "q" in given:
            conditions.append(_search(given["q"]))
        if "due" in given:
            conditions.append(due(given["due"]))
        if "corrected" in given:
            conditions.append(_corrected(given["corrected"]))
        # As instants, since a cast to a date cannot use the index.
        for name, lookup, at in (("received_from", "gte", time.min), ("received_to", "lte", time.max)):
            if name in given:
                instant = datetime.combine(given[name], at, timezone.get_current_timezone())
                conditions.append(Q(**{f"received_at__{lookup}": instant}))
        for name, lookup in (("min_days", "state_since__lte"), ("max_days", "state_since__gt")):
            if name in given:
                conditions.append(Q(**{lookup: timezone.now() - timedelta(days=given[name])}))
        return Invoice.objects.filter(LISTED, *conditions)

    def invoices(self) -> InvoiceQuerySet:
        invoices = self.in_any_state()
        if state := self.cleaned_data.get("state"):
            invoices = invoices.filter(state__in=WORKING if state == "working" else [state])
        sort = self.cleaned_data.get("sort") or "-received"
        column = F(_ORDERS[sort.lstrip("-")])
        return invoices.order_by((column.desc if sort[0] == "-" else column.asc)(nulls_last=True), "-pk")


def due(when: str) -> Q:
    """Invoices not yet with the bank that are "overdue", or due "soon"."""
    today = timezone.localdate()
    dates = Q(due_date__lt=today) if when == "overdue" else Q(due_date__range=(today, today + DUE_SOON))
    return dates & Q(state__in=BEFORE_EXPORT, kind="invoice")


def _corrected(field: str) -> Q:
    corrections = Correction.objects.filter(invoice=OuterRef("pk"))
    if field == "none":
        return Q(~Exists(corrections), reviewed_at__isnull=False)
    return Q(Exists(corrections if field == "some" else corrections.filter(field=field)))


def _search(text: str) -> Q:
    """The whole text as one value, or else each of its words somewhere in the invoice."""
    every_word = Q()
    for word in text.split()[:10]:
        in_document = StoredReading.objects.filter(invoice=OuterRef("pk"), text__contains=fold(word))
        every_word &= _as_value(word) | Q(Exists(in_document))
    return _as_value(text) | every_word


def _as_value(text: str) -> Q:
    name = name_key(text)
    found = Q(supplier_key__contains=name) | Q(supplier__name_key__contains=name)
    found |= Q(po_number__icontains=text) | Q(file_name__icontains=text)
    if key := identifier_key(text):
        found |= Q(number_key__contains=key)
    if text[0] == "#" and text[1:].isdecimal() and len(text) < 12:
        found |= Q(pk=int(text[1:]))
    for amount in possible_amounts(text):
        for places, currencies in money.UNUSUAL_DIGITS.items():
            if money.fits(amount, currencies[0]):
                found |= Q(total_minor=int(abs(amount).scaleb(places)), currency__in=currencies)
        if money.fits(amount, ""):
            unusual = [code for codes in money.UNUSUAL_DIGITS.values() for code in codes]
            found |= Q(total_minor=money.to_minor(abs(amount), "")) & ~Q(currency__in=unusual)
    return found
