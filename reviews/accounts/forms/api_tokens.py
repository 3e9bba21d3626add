"""The form for a new API token."""

from django import forms
from django.http import QueryDict
from django.utils.html import format_html

from reviews.accounts.models import MAX_NAME_LENGTH, User
from reviews.accounts.services import api_tokens
from reviews.ui.forms.fields import LineField


class ApiTokenForm(forms.Form):
    side_by_side = ("name", "days")

    name = LineField(max_length=MAX_NAME_LENGTH, help_text="The audit trail shows it.")
    days = forms.IntegerField(
        label="Days until it expires", min_value=1, max_value=api_tokens.MAX_DAYS, initial=90
    )

    def __init__(self, data: QueryDict | None, owner: User) -> None:
        super().__init__(data)
        self.fields["scopes"] = forms.MultipleChoiceField(
            label="What it may do, as far as your roles allow",
            choices=[
                (
                    scope.value,
                    format_html('<span>{} <code class="muted">{}</code></span>', scope.label, scope),
                )
                for scope in api_tokens.allowed_scopes(owner)
            ],
            widget=forms.CheckboxSelectMultiple,
            error_messages={"required": "Tick at least one."},
        )
