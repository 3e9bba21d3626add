"""The forms for signing in, and for a person's own password and second factor."""

from typing import Any

from django import forms
from django.contrib.auth.forms import UsernameField
from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError

from reviews.accounts.models import User
from reviews.companies.models import Company
from reviews.ui.forms.fields import PasswordField

PASSWORD_HELP = "At least 8 characters, and not a common one."
_USERNAME_ATTRS = {"autofocus": True, "autocapitalize": "none", "autocomplete": "username"}


def _code_field(label: str, **attrs: Any) -> forms.CharField:
    attrs |= {"autocomplete": "one-time-code", "autocapitalize": "none", "spellcheck": "false"}
    return forms.CharField(label=label, max_length=40, widget=forms.TextInput(attrs))


class SignInForm(forms.Form):
    username = UsernameField(label="User name", max_length=150, widget=forms.TextInput(_USERNAME_ATTRS))
    password = PasswordField(autocomplete="current-password")


class OneTimeCodeForm(forms.Form):
    code = _code_field("Code", autofocus=True)


class ConfirmPasswordForm(forms.Form):
    password = PasswordField(label="Your password", autocomplete="current-password", autofocus=True)


class AddSecondFactorForm(forms.Form):
    code = _code_field("The code that the app shows", inputmode="numeric")
    password = PasswordField(label="Your password", autocomplete="current-password")


class ForgottenPasswordForm(forms.Form):
    name = forms.CharField(
        label="User name or email address", max_length=254, widget=forms.TextInput(_USERNAME_ATTRS)
    )


class ResetLinkForm(forms.Form):
    link = forms.CharField(label="The link from the mail", max_length=500)


class NewPasswordForm(forms.Form):
    new_password1 = PasswordField(label="New password", help_text=PASSWORD_HELP)
    new_password2 = PasswordField(label="New password again")

    def __init__(self, user: User, *args: Any) -> None:
        super().__init__(*args)
        self.user = user
        first, *_ = self.fields.values()
        first.widget.attrs["autofocus"] = True

    def clean_new_password1(self) -> str:
        password: str = self.cleaned_data["new_password1"]
        validate_password(password, self.user)
        return password

    def clean_new_password2(self) -> str:
        again: str = self.cleaned_data["new_password2"]
        if again != self.cleaned_data.get("new_password1", again):
            raise ValidationError("The two passwords differ.")
        return again


class ChangePasswordForm(NewPasswordForm):
    old_password = PasswordField(label="Present password", autocomplete="current-password")
    field_order = ["old_password"]


class SignInSettingsForm(forms.ModelForm[Company]):
    class Meta:
        model = Company
        fields = ["second_factor_required"]
