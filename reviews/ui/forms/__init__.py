"""The form renderer, and the two forms that ask only for a note."""

from django import forms
from django.forms.renderers import TemplatesSetting

from reviews.ui.forms.fields import NoteField


class Renderer(TemplatesSetting):
    form_template_name = "ui/_form.html"
    field_template_name = "ui/_field.html"


class NoteForm(forms.Form):
    note = NoteField()


class OptionalNoteForm(forms.Form):
    note = NoteField(required=False)
