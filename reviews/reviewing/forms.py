"""The reviewer's form: an invoice's fields and lines, and the answers to its findings."""

import json
import re
from dataclasses import asdict, replace
from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.http import QueryDict

from extraction.reading import AMOUNT_FIELDS, Kind
from reviews.coding.forms import CodingForm, typed_as
from reviews.coding.rules import Coding
from reviews.coding.services import coding
from reviews.core.canonical import canonical_text, digest
from reviews.core.text import identifier_key, is_valid_iban
from reviews.invoices.fields import (
    DETAIL_FIELDS,
    LABELS,
    MAX_DESCRIPTION,
    MAX_LENGTHS,
    MAX_LINES,
    InvoiceFields,
    LineItem,
)
from reviews.invoices.models import KINDS, Invoice, Reason
from reviews.reviewing.services.review import ReviewInput
from reviews.suppliers import selectors as matching
from reviews.suppliers.models import Supplier
from reviews.suppliers.services import bank_accounts
from reviews.ui.forms.fields import (
    AmountField,
    CurrencyField,
    DayField,
    LineField,
    NoteField,
    RevisionField,
)

_FOR_A_FINDING = re.compile(r"(waive|answer)-([0-9a-f]{16})")


def _text(name: str, **kwargs: Any) -> LineField:
    return LineField(**{"max_length": MAX_LENGTHS[name], **kwargs})


def _told(name: str, value: str) -> str:
    label = LABELS.get(name, name).lower()
    return f"{label} to “{value}”" if name in DETAIL_FIELDS else label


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


class LineForm(forms.Form):
    description = LineField(max_length=MAX_DESCRIPTION, required=False)
    quantity = AmountField(required=False)
    unit_price = AmountField(required=False)
    amount = AmountField(required=False)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for field in self:
            field.field.widget.attrs["aria-label"] = field.label

    def clean(self) -> None:
        is_blank = all(value in (None, "") for value in self.cleaned_data.values())
        if not is_blank and not self.errors and self.cleaned_data["amount"] is None:
            self.add_error("amount", "A line needs an amount.")


LineFormSet = forms.formset_factory(LineForm, extra=0, max_num=MAX_LINES, validate_max=True)


class ReviewForm(forms.Form):
    """Nothing is required, because a review may be saved half done. What is missing becomes a finding."""

    revision = RevisionField()
    base = forms.CharField(widget=forms.HiddenInput)  # The values as first shown, to merge after a conflict.

    kind = forms.ChoiceField(choices=KINDS)
    supplier_name = _text("supplier_name")
    supplier_tax_id = _text("supplier_tax_id")
    invoice_number = _text("invoice_number")
    invoice_date = DayField()
    due_date = DayField()
    po_number = _text("po_number")
    currency = CurrencyField()
    subtotal = AmountField()
    tax = AmountField()
    total = AmountField()
    amount_due = AmountField()
    iban = _text("iban", max_length=50)
    payment_reference = _text("payment_reference")
    payment_method = forms.ChoiceField(choices=[("", "Not stated"), *Supplier.Method.choices])
    bank_code = _text("bank_code", max_length=20)
    account_number = _text("account_number", max_length=30)

    confirmed = forms.MultipleChoiceField(choices=[(name, name) for name in DETAIL_FIELDS])
    add_supplier = forms.BooleanField()
    no_po_needed = forms.BooleanField()
    propose_account = forms.BooleanField()
    make_usual = forms.BooleanField()

    def __init__(self, invoice: Invoice, data: QueryDict | None = None) -> None:
        self.invoice, details = invoice, invoice.details
        values = asdict(replace(details, lines=details.lines[:MAX_LINES]))
        self.lines = LineFormSet(data, initial=None if data else list(values.pop("lines")), prefix="lines")
        self.further_lines = details.lines[MAX_LINES:]  # Too many to edit, and kept as they are.
        self.coding = CodingForm(coding.of(invoice), data)
        super().__init__(data, initial={**values, "revision": invoice.revision})
        # A supplier's first account is the usual next step. A further one has to be asked for.
        has_account = invoice.supplier is not None and invoice.supplier.accounts.exists()
        printed = None if has_account else bank_accounts.to_propose(details, invoice.supplier)
        self.initial["propose_account"] = bool(printed and not matching.account_alarms([printed], None))
        self.initial["base"] = json.dumps(self._shown(details, self.coding.present))
        for name, field in self.fields.items():
            field.label, field.required = LABELS.get(name), name in ("revision", "kind")
            field.widget.attrs["autocomplete"] = "off"

    def is_valid(self) -> bool:
        return all([super().is_valid(), self.lines.is_valid(), self.coding.is_valid()])

    @property
    def follows_supplier(self) -> bool:
        """Whether nobody has coded the invoice yet, so that it takes its supplier's usual coding."""
        return not self.is_bound and not hasattr(self.invoice, "coding")

    def clean_iban(self) -> str:
        iban = identifier_key(self.cleaned_data["iban"])
        if iban and iban != self.invoice.iban and not is_valid_iban(iban):
            raise ValidationError("This IBAN is not valid: its length or its check digits are wrong.")
        return iban

    def clean_bank_code(self) -> str:
        return identifier_key(self.cleaned_data["bank_code"])

    def clean_account_number(self) -> str:
        return identifier_key(self.cleaned_data["account_number"])

    def clean(self) -> None:
        if self.cleaned_data.get("kind") == Kind.CREDIT_NOTE:  # It may print them with a minus sign.
            self.cleaned_data |= {
                name: abs(self.cleaned_data[name]) for name in AMOUNT_FIELDS if self.cleaned_data.get(name)
            }
        for name, message in self.details().faults():
            self.add_error(name if name in self.fields else None, message)

    def details(self) -> InvoiceFields:
        """What has been typed, without the values that are not valid."""
        values = {name: self.cleaned_data[name] for name in DETAIL_FIELDS if name in self.cleaned_data}
        rows = [line.cleaned_data for line in self.lines if line.is_valid()]
        lines = tuple(LineItem(**row) for row in rows if row.get("amount") is not None)
        return InvoiceFields(**{"kind": Kind.OTHER.value, **values}, lines=lines + self.further_lines)

    def waivers(self) -> dict[str, str]:
        """The note typed for each finding, by its key."""
        return self._by_finding("waive")

    def _by_finding(self, prefix: str) -> dict[str, str]:
        matches = filter(None, map(_FOR_A_FINDING.fullmatch, self.data))
        return {match[2]: self.data[match[0]] for match in matches if match[1] == prefix}

    def review(self) -> ReviewInput:
        return ReviewInput(
            details=self.details(),
            confirmed=frozenset(self.cleaned_data.get("confirmed", ())),
            waivers=self.waivers(),
            answers=self._by_finding("answer"),
            add_supplier=self.cleaned_data["add_supplier"],
            po_required=not self.cleaned_data["no_po_needed"],
            propose_account=self.cleaned_data["propose_account"],
            coding=self.coding.coding() if self.coding.rows.is_bound else None,
            make_usual=self.cleaned_data["make_usual"],
        )

    def rebased(self, invoice: Invoice) -> tuple["ReviewForm", list[str]]:
        """This reviewer's changes on top of someone else's, and what the other changed, in words."""
        try:
            base = dict(json.loads(self.cleaned_data["base"]))
        except (ValueError, TypeError):
            base = {}
        fresh, mine = ReviewForm(invoice), self._shown(self.details(), self.coding.coding())
        theirs = self._shown(invoice.details, fresh.coding.present)
        data = QueryDict(mutable=True)
        data.update(self.data)
        data["revision"], data["base"] = str(invoice.revision), fresh.initial["base"]
        for name in DETAIL_FIELDS:
            if mine[name] == base.get(name):
                data[name] = theirs[name]
        for name, rows in (("lines", fresh.lines), ("coding", fresh.coding.rows)):
            for form in (rows.management_form, *rows) if mine[name] == base.get(name) else ():
                for field in form:
                    data[field.html_name] = "" if field.value() is None else str(field.value())
        changed = [_told(name, value) for name, value in theirs.items() if value != base.get(name)]
        return ReviewForm(invoice, data), changed

    def _shown(self, details: InvoiceFields, splits: Coding) -> dict[str, str]:
        shown = {
            name: self.fields[name].prepare_value(getattr(details, name)) or "" for name in DETAIL_FIELDS
        }
        numbers = [[n and n.normalize() for n in (x.quantity, x.unit_price, x.amount)] for x in details.lines]
        shown["lines"] = digest(canonical_text([numbers, [x.description for x in details.lines]]))
        return {**shown, "coding": digest(canonical_text(list(map(typed_as, splits))))}
