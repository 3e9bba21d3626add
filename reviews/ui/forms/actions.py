"""The short forms that ask for what one action needs."""

from django import forms

from reviews.approvals.models import Verdict
from reviews.approvals.services.approvals import Seen
from reviews.invoices.models import Reason
from reviews.ui.forms.fields import DayField, NoteField, PasswordField, RevisionField


class NoteForm(forms.Form):
    note = NoteField()


class OptionalNoteForm(forms.Form):
    note = NoteField(required=False)


class RevisionNoteForm(NoteForm):
    revision = RevisionField()


class CommentForm(forms.Form):
    text = NoteField("Comment")


class HoldForm(forms.Form):
    reason = NoteField("Why")
    until = DayField(label="Remind on", help_text="The hold lasts until a person ends it.")


class FilePasswordForm(forms.Form):
    password = PasswordField(
        label="The file's password",
        max_length=200,
        autocomplete="off",
        help_text="It is stored encrypted, so that the pages can be shown.",
    )


class RejectForm(forms.Form):
    revision = RevisionField()
    reason = forms.TypedChoiceField(
        label="Why",
        coerce=Reason,
        initial=Reason.REJECTED.value,
        widget=forms.RadioSelect,
        choices=[
            (Reason.REJECTED, "We should not pay it"),
            (Reason.DUPLICATE, "It is a duplicate"),
            (Reason.NOT_AN_INVOICE, "It is not an invoice"),
            (Reason.TOTALS_MISMATCH, "The document's own sums are wrong"),
        ],
    )
    note = NoteField()


class DecisionForm(forms.Form):
    round = forms.IntegerField(min_value=1, max_value=32_000, widget=forms.HiddenInput)
    digest = forms.CharField(max_length=64, widget=forms.HiddenInput)
    step = forms.IntegerField(min_value=1, max_value=32_000, widget=forms.HiddenInput)
    verdict = forms.TypedChoiceField(choices=Verdict.choices, coerce=Verdict)
    note = NoteField(required=False)

    def seen(self, invoice_id: int) -> Seen:
        return Seen(invoice_id, *(self.cleaned_data[name] for name in ("round", "digest", "step")))


class MarkPaidForm(OptionalNoteForm):
    revision = RevisionField()


class VoidForm(forms.Form):
    note = NoteField("What has the bank said?")
