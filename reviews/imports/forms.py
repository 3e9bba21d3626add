"""Forms to upload a table and to choose its date order, decimal mark and encoding."""

from typing import Any

from django import forms

from extraction.values.dates import DateOrder
from reviews.accounts.models import User
from reviews.imports.formats.cells import TableNotation
from reviews.imports.formats.tables import ENCODINGS
from reviews.imports.services.imports import IMPORTERS

_AUTOMATIC = {"": "Automatic"}


class UploadForm(forms.Form):
    table = forms.ChoiceField()
    file = forms.FileField(
        label="A CSV or XLSX file", widget=forms.FileInput(attrs={"accept": ".csv,.tsv,.txt,.xlsx"})
    )

    def __init__(self, user: User, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        choices = {name: each.label for name, each in IMPORTERS.items() if user.holds(*each.roles)}
        self.fields["table"] = forms.ChoiceField(label="What does the file list?", choices=choices)


class NotationForm(forms.Form):
    date_order = forms.ChoiceField(
        choices={**_AUTOMATIC, DateOrder.DAY_FIRST: "Day first", DateOrder.MONTH_FIRST: "Month first"},
        required=False,
    )
    decimal_mark = forms.ChoiceField(
        choices={**_AUTOMATIC, ".": "Full stop: 1,234.50", ",": "Comma: 1.234,50"}, required=False
    )
    encoding = forms.ChoiceField(choices={**_AUTOMATIC, **ENCODINGS}, required=False)

    def notation(self) -> TableNotation:
        chosen = self.cleaned_data if self.is_valid() else dict.fromkeys(self.fields, "")
        order = DateOrder(chosen["date_order"]) if chosen["date_order"] else None
        return TableNotation(order, chosen["decimal_mark"], chosen["encoding"])
