"""The forms for signing in, and for a person's own password and second factor."""

from typing import Any

from django import forms
from django.contrib.auth.forms import UsernameField
from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError

from reviews.models import Company, User
from reviews.web.forms.settings import FirstAdminForm

_NAME = {"autofocus": True, "autocapitalize": "none", "autocomplete": "username"}


def _password_field(label: str, autocomplete: str = "current-password", **kwargs: Any) -> forms.CharField:
    widget = forms.PasswordInput(attrs={"autocomplete": autocomplete})
    return forms.CharField(label=label, max_length=1000, strip=False, widget=widget, **kwargs)


def _code_field(label: str, **attrs: Any) -> forms.CharField:
    attrs |= {"autocomplete": "one-time-code", "autocapitalize": "none", "spellcheck": "false"}
    return forms.CharField(label=label, max_length=40, widget=forms.TextInput(attrs))


class SignInForm(forms.Form):
    username = UsernameField(max_length=150, widget=forms.TextInput(_NAME))
    password = _password_field("Password")


class CodeForm(forms.Form):
    code = _code_field("Code", autofocus=True)


class ConfirmForm(forms.Form):
    password = _password_field("Your password")


class AddSecondFactorForm(ConfirmForm):
    code = _code_field("The code that the app shows", inputmode="numeric")
    field_order = ["code", "password"]


class ForgottenForm(forms.Form):
    name = forms.CharField(label="User name or email address", max_length=254, widget=forms.TextInput(_NAME))


class LinkForm(forms.Form):
    link = forms.CharField(label="The link from the mail", max_length=500)


class NewPasswordForm(forms.Form):
    new_password1 = _password_field(
        "New password", "new-password", help_text=FirstAdminForm.base_fields["password"].help_text
    )
    new_password2 = _password_field("New password again", "new-password")

    def __init__(self, user: User, *args: Any) -> None:
        super().__init__(*args)
        self.user = user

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
    old_password = _password_field("Present password")
    field_order = ["old_password"]


class SignInSettingsForm(forms.ModelForm[Company]):
    class Meta:
        model = Company
        fields = ["second_factor_required"]
