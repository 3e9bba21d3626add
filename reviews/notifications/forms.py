"""The forms for a webhook and its secret."""

from django import forms

from reviews.intake.models import OutgoingServer
from reviews.invoices.models import State
from reviews.ui.forms.fields import LineField
from reviews.ui.forms.servers import MailServerForm


class WebhookForm(forms.Form):
    name = LineField(max_length=100)
    url = forms.CharField(
        label="Address", max_length=2000, widget=forms.URLInput(attrs={"placeholder": "https://"})
    )
    states = forms.MultipleChoiceField(
        label="Send when an invoice reaches", choices=State.choices, widget=forms.CheckboxSelectMultiple
    )
    deduplicates = forms.BooleanField(
        label="The receiver ignores a webhook-id that it has had before",
        required=False,
        help_text="Only then is a delivery that went wrong repeated without you.",
    )


class RotationForm(forms.Form):
    keep_old = forms.BooleanField(
        label="Also sign with the old secret for 24 hours",
        required=False,
        initial=True,
        help_text="That gives you time to tell the receiver. Untick it if the old one has leaked.",
    )


class OutgoingServerForm(MailServerForm):
    class Meta:
        model = OutgoingServer
        fields = ["host", "port", "security", "username", "password", "sender", "enabled"]
        labels = {"host": "SMTP server"}
