"""Forms for the company's details, deadlines and controls."""

from zoneinfo import available_timezones

from django import forms

from reviews.companies.models import Company, Controls
from reviews.ui.forms.fields import CurrencyField


def _time_zones() -> list[tuple[str, str]]:
    names = sorted(name for name in available_timezones() if "/" in name and not name.startswith("Etc/"))
    return [(name, name.replace("_", " ")) for name in ["UTC", *names]]


class CompanyForm(forms.ModelForm[Company]):
    currency = CurrencyField(help_text="The currency of most of your invoices.")
    time_zone = forms.ChoiceField(choices=_time_zones)
    side_by_side = ("currency", "time_zone")

    class Meta:
        model = Company
        fields = ["name", "tax_id", "currency", "time_zone", "small_team"]


class WorkflowForm(forms.ModelForm[Company]):
    class Meta:
        model = Company
        fields = ["remind_days", "escalate_days", "fail_days", "note_required"]


class ControlsForm(forms.ModelForm[Controls]):
    side_by_side = ("tolerance_percent", "tolerance_amount")

    class Meta:
        model = Controls
        fields = [
            "tolerance_percent",
            "tolerance_amount",
            "review_unknown_orders",
            "unusual_multiple",
            "other_names",
        ]
        widgets = {"other_names": forms.Textarea(attrs={"rows": 3})}
