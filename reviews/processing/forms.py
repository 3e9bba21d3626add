"""Forms for a file's password and for the language model's settings."""

from django import forms

from reviews.processing.models import ModelEndpoint
from reviews.ui.forms.fields import PasswordField
from reviews.ui.forms.servers import typed_or_stored_secret


class FilePasswordForm(forms.Form):
    password = PasswordField(
        label="The file's password",
        max_length=200,
        autocomplete="off",
        help_text="The password is stored encrypted, so that the pages can be shown later.",
    )


class ModelEndpointForm(forms.ModelForm[ModelEndpoint]):
    api_key = PasswordField(
        label="API key",
        required=False,
        help_text="Stored encrypted. Leave empty to keep the saved key. Local servers often need none.",
    )
    side_by_side = ("requests_per_minute", "timeout_seconds")

    class Meta:
        model = ModelEndpoint
        fields = [
            "enabled",
            "base_url",
            "model",
            "api_key",
            "monthly_tokens",
            "requests_per_minute",
            "timeout_seconds",
        ]

    def clean_api_key(self) -> str:
        return typed_or_stored_secret(self, "api_key", unless_changed={"base_url"})
