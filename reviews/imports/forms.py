"""Choosing a file to import, and settling what it leaves open."""

from typing import Any

from django import forms

from extraction.values.dates import DateOrder
from reviews.accounts.models import User
from reviews.imports.formats.cells import Notation
from reviews.imports.formats.tables import ENCODINGS
from reviews.imports.services.imports import IMPORTERS

_AS_SHOWN = {"": "As the file shows"}


class UploadForm(forms.Form):
    table = forms.ChoiceField()
    file = forms.FileField(
        label="A CSV or XLSX file", widget=forms.FileInput(attrs={"accept": ".csv,.tsv,.txt,.xlsx"})
    )

    def __init__(self, user: User, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        choices = {name: each.label for name, each in IMPORTERS.items() if user.holds(*each.roles)}
        self.fields["table"] = forms.ChoiceField(label="What does it list?", choices=choices)


class NotationForm(forms.Form):
    date_order = forms.ChoiceField(
        choices={
            **_AS_SHOWN,
            DateOrder.DAY_FIRST.value: "Day first",
            DateOrder.MONTH_FIRST.value: "Month first",
        },
        required=False,
    )
    decimal_mark = forms.ChoiceField(
        choices={**_AS_SHOWN, ".": "Full stop: 1,234.50", ",": "Comma: 1.234,50"}, required=False
    )
    encoding = forms.ChoiceField(choices={**_AS_SHOWN, **ENCODINGS}, required=False)

    def notation(self) -> Notation:
        chosen = self.cleaned_data if self.is_valid() else dict.fromkeys(self.fields, "")
        order = DateOrder(chosen["date_order"]) if chosen["date_order"] else None
        return Notation(order, chosen["decimal_mark"], chosen["encoding"])
