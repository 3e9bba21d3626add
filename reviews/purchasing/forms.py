"""The purchase order form."""

from django import forms

from reviews.invoices.fields import MAX_LENGTHS
from reviews.suppliers.forms import SupplierField
from reviews.ui.forms.fields import AmountField, CurrencyField, LineField


class OrderForm(forms.Form):
    side_by_side = ("amount", "currency")

    number = LineField(max_length=MAX_LENGTHS["po_number"])
    supplier = SupplierField("Supplier")
    amount = AmountField(label="Amount before tax")
    currency = CurrencyField()
    is_closed = forms.BooleanField(
        label="Closed", required=False, help_text="Any further invoice goes to review."
    )
