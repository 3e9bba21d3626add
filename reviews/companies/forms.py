"""The forms of the first-run page and the admins' settings."""

from typing import Any
from zoneinfo import available_timezones

from django import forms
from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError

from reviews.accounts.forms.account import PASSWORD_ADVICE
from reviews.accounts.models import Role, User
from reviews.companies.models import Company, Controls
from reviews.intake.models import Mailbox, OutgoingServer, SignIn
from reviews.processing.models import ModelEndpoint
from reviews.ui.forms.fields import CurrencyField, DayField, PasswordField

_SERVER_FIELDS = ["host", "port", "security", "username", "password"]


def _time_zones() -> list[tuple[str, str]]:
    names = sorted(name for name in available_timezones() if "/" in name and not name.startswith("Etc/"))
    return [(name, name.replace("_", " ")) for name in ["UTC", *names]]


def _kept_secret(form: forms.ModelForm[Any], name: str, *, unless_changed: set[str]) -> str:
    """An empty field keeps the stored secret, which is never sent to a server other than its own."""
    typed, stored = form.cleaned_data[name], getattr(form.instance, name)
    if stored and not typed and unless_changed & set(form.changed_data):
        raise ValidationError("Enter it again, since the server has changed.")
    return str(typed or stored)


class CompanyForm(forms.ModelForm[Company]):
    currency = CurrencyField(help_text="That of most of your invoices.")
    time_zone = forms.ChoiceField(choices=_time_zones)
    side_by_side = ("currency", "time_zone")

    class Meta:
        model = Company
        fields = ["name", "tax_id", "currency", "time_zone", "small_team"]


class WorkflowForm(forms.ModelForm[Company]):
    class Meta:
        model = Company
        fields = ["remind_days", "escalate_days", "fail_days", "note_required"]


class FirstAdminForm(forms.ModelForm[User]):
    password = PasswordField(help_text=PASSWORD_ADVICE)

    class Meta:
        model = User
        fields = ["first_name", "last_name", "username", "email"]
        labels = {"username": "User name"}
        help_texts = {"username": "", "email": "For notices."}

    side_by_side = ("first_name", "last_name", "username", "email")
    field_order = ["first_name", "last_name", "username", "email", "password"]

    def clean_password(self) -> str:
        password: str = self.cleaned_data["password"]
        if password:
            validate_password(password, User(username=self.cleaned_data.get("username", "")))
        return password

    @property
    def values(self) -> dict[str, Any]:
        return {name: value for name, value in self.cleaned_data.items() if name != "password"}


class PersonForm(FirstAdminForm):
    class Meta(FirstAdminForm.Meta):
        fields = [*FirstAdminForm.Meta.fields, *(f"is_{role}" for role in Role), "daily_digest", "is_active"]
        help_texts = {**FirstAdminForm.Meta.help_texts, "is_active": "Only active people can sign in."}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if self.instance.uses_sso:
            for name in ("password", *(f"is_{role}" for role in Role)):
                del self.fields[name]
            self.fields["is_active"].help_text += " Their roles follow their groups at the identity provider."
        elif self.instance.pk:
            self.fields["password"] = PasswordField(
                label="New password", required=False, help_text="Leave it empty to keep the present one."
            )

    def clean(self) -> None:
        super().clean()
        needs_a_role = self.cleaned_data.get("is_active") and not self.instance.uses_sso
        if needs_a_role and not any(self.cleaned_data.get(f"is_{r}") for r in Role):
            raise ValidationError("Choose at least one role.")


class _ServerForm(forms.ModelForm[Any]):
    password = PasswordField(required=False, help_text="Stored encrypted. Empty keeps it.")
    side_by_side: tuple[str, ...] = ("port", "security", "username", "password")

    def clean_password(self) -> str:
        return _kept_secret(self, "password", unless_changed={"host", "port", "security"})


class MailboxForm(_ServerForm):
    start_date = DayField(required=False, help_text="Mail from before this day is left alone.")
    sign_in = forms.ChoiceField(label="Sign in with", choices=SignIn.choices, required=False)
    client_secret = PasswordField(required=False, help_text="Stored encrypted. Empty keeps it.")
    side_by_side = (
        "port",
        "security",
        "username",
        "sign_in",
        "folder",
        "move_to",
        "client_id",
        "client_secret",
    )

    class Meta:
        model = Mailbox
        fields = [
            *("host", "port", "security", "username", "sign_in", "password"),
            *("tenant", "client_id", "client_secret", "authority"),
            *("folder", "move_to", "start_date", "enabled"),
        ]
        labels = {"host": "IMAP server"}

    def clean_sign_in(self) -> str:
        return str(self.cleaned_data["sign_in"] or SignIn.PASSWORD)

    def clean_password(self) -> str:
        return super().clean_password() if self.cleaned_data.get("sign_in") == SignIn.PASSWORD else ""

    def clean_client_secret(self) -> str:
        if self.cleaned_data.get("sign_in") == SignIn.PASSWORD:
            return ""
        return _kept_secret(
            self, "client_secret", unless_changed={"host", "port", "security", "sign_in", "authority"}
        )


class ModelEndpointForm(forms.ModelForm[ModelEndpoint]):
    api_key = PasswordField(
        label="API key",
        required=False,
        help_text="Stored encrypted. Empty keeps it. Local servers often need none.",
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
        return _kept_secret(self, "api_key", unless_changed={"base_url"})


class OutgoingServerForm(_ServerForm):
    class Meta:
        model = OutgoingServer
        fields = [*_SERVER_FIELDS, "sender", "enabled"]
        labels = {"host": "SMTP server"}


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
