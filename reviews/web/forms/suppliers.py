"""The forms for a supplier and its bank accounts."""

from django import forms

from reviews.rules.details import MAX_LENGTHS
from reviews.web.forms.fields import LineField, NoteField


class SupplierForm(forms.Form):
    name = LineField(max_length=MAX_LENGTHS["supplier_name"])
    tax_id = LineField(max_length=MAX_LENGTHS["supplier_tax_id"], required=False)
    email = forms.EmailField(max_length=254, required=False)
    po_required = forms.BooleanField(
        label="Its invoices need a purchase order",
        required=False,
        initial=True,
        help_text="An invoice that names none goes to review.",
    )


class BankAccountForm(forms.Form):
    holder_name = LineField(label="Account holder", max_length=200, help_text="As the bank knows them.")
    iban = LineField(label="IBAN", max_length=50, required=False)
    routing_number = LineField(label="Or a US routing number", max_length=20, required=False)
    account_number = LineField(label="and account number", max_length=30, required=False)


class VerificationForm(forms.Form):
    note = NoteField("Whom did you call, and on which number?")
