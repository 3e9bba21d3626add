"""Forms to filter the audit trail and to choose the period of an evidence pack."""

from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.db.models import Q, QuerySet
from django.utils import timezone
from django.utils.text import capfirst

from reviews.accounts.models import User
from reviews.audit.models import Event
from reviews.audit.timeline import ACTIONS
from reviews.core.periods import Period
from reviews.ui.forms.fields import ANY_DAY, DayField

SYSTEM = "system"


def _actor_choices() -> list[tuple[str, str]]:
    return [("", "Anyone"), (SYSTEM, "InvoiceFlow"), *((str(u.pk), str(u)) for u in User.objects.all())]


def _action_choices() -> list[tuple[str, str]]:
    labels = {action: capfirst(text) for action, (text, _) in ACTIONS.items()}
    return [("", "Anything"), *sorted(labels.items(), key=lambda item: item[1])]


class InvoiceIdField(forms.IntegerField):
    widget = forms.TextInput(attrs={"inputmode": "numeric", "placeholder": "#", "autocomplete": "off"})
    default_error_messages = {"invalid": "Enter the number after the #, such as 42."}

    def to_python(self, value: Any) -> int | None:
        return super().to_python(str(value or "").strip().removeprefix("#"))


class PeriodForm(forms.Form):
    first = DayField(label="Received from")
    last = DayField(label="Received to")

    side_by_side = ("first", "last")

    def clean(self) -> None:
        first, last = self.cleaned_data.get("first"), self.cleaned_data.get("last")
        if first and last and last < first:
            raise ValidationError({"last": "The period ends before it begins."})

    @property
    def period(self) -> Period:
        first, last = self.cleaned_data["first"], self.cleaned_data["last"]
        return Period.between(first, last, timezone.get_current_timezone())


class EventFilterForm(PeriodForm):
    person = forms.ChoiceField(choices=_actor_choices, required=False)
    action = forms.ChoiceField(choices=_action_choices, required=False)
    invoice = InvoiceIdField(required=False, min_value=1, max_value=10**15)
    first = DayField(label="From", required=False, widget=ANY_DAY)
    last = DayField(label="To", required=False, widget=ANY_DAY)

    field_order = ["person", "action", "invoice", "first", "last"]

    def events(self) -> QuerySet[Event]:
        """The newest first."""
        if not self.is_valid():
            return Event.objects.none()
        given = self.cleaned_data
        conditions = [Q(**{name: given[name]}) for name in ("action", "invoice") if given[name]]
        if person := given["person"]:
            conditions.append(Q(actor=None if person == SYSTEM else person))
        if given["first"] or given["last"]:
            conditions.append(Q(at__range=self.period.moments))
        events = Event.objects.filter(*conditions)
        if conditions and not given["invoice"]:  # Matches the order of the indexes.
            events = events.order_by("at", "number")
        return events.reverse()
