"""The review page's rows: each field with its doubts, its place on the page and its other readings."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from decimal import Decimal

from django import forms

from extraction.reading import AMOUNT_FIELDS, DATE_FIELDS, Alternative, Field, Reading
from reviews.models import Company, Invoice, Supplier
from reviews.rules import money
from reviews.rules.checks import Facts, check
from reviews.rules.details import DETAIL_FIELDS, Details
from reviews.rules.doubts import wrong_sums
from reviews.rules.findings import Finding, Remedy
from reviews.services import bank_accounts, checking, coding, matching
from reviews.services.dossier import Dossier
from reviews.web import splits
from reviews.web.forms.fields import AmbiguousError
from reviews.web.forms.review import ReviewForm


@dataclass(frozen=True, slots=True)
class Offer:
    """A value that one key or click puts in the field."""

    text: str
    place: str = ""  # JSON for the viewer.


@dataclass(frozen=True, slots=True)
class Question:
    finding: Finding
    waiver: str

    @property
    def can_be_confirmed(self) -> bool:
        return self.finding.code.remedy is Remedy.CONFIRM

    @property
    def can_be_waived(self) -> bool:
        return self.finding.code.remedy is Remedy.WAIVE


@dataclass(frozen=True, slots=True)
class Row:
    field: forms.BoundField
    read: Field | None
    questions: tuple[Question, ...]
    offers: tuple[Offer, ...]
    is_confirmed: bool
    tidy: str  # What has been typed, as it will be stored.

    @property
    def place(self) -> str:
        return _place(self.read) if self.read else ""

    @property
    def can_be_confirmed(self) -> bool:
        return any(question.can_be_confirmed for question in self.questions)


@dataclass(frozen=True, slots=True)
class Workbench:
    rows: dict[str, Row]
    questions: tuple[Question, ...]  # Those about no one field.
    supplier: Supplier | None
    can_add_supplier: bool
    can_propose_account: bool
    sums: tuple[tuple[bool, str], ...]  # Whether each sum holds, and a sentence on it.
    coding_questions: tuple[Question, ...]
    splits: splits.SplitNotes


def workbench(form: ReviewForm) -> Workbench:
    """The page as it would stand if what has been typed were saved. Nothing is."""
    invoice, facts = _trial(form)
    typed = form.waivers() if form.is_bound else {}
    waivers = dict(form.invoice.findings.values_list("key", "waiver_note")) | typed
    questions = [Question(finding, waivers.get(finding.key, "")) for finding in check(facts)]
    supplier, iban = invoice.supplier, invoice.iban
    is_coding_valid = form.coding.is_valid()
    typed_coding = form.coding.coding() if is_coding_valid else ()
    coding_findings = coding.findings(invoice, typed_coding, Company.load()) if is_coding_valid else ()
    similar = [] if supplier else matching.similar_suppliers(invoice.supplier_name)
    return Workbench(
        rows={name: _row(form, name, facts.reading, questions, similar) for name in DETAIL_FIELDS},
        questions=tuple(question for question in questions if not question.finding.field),
        supplier=supplier,
        can_add_supplier=not matching.suppliers_for(
            name=invoice.supplier_name, tax_id=invoice.supplier_tax_id
        ),
        can_propose_account=bool(iban) and not (supplier and bank_accounts.on_file(supplier, iban)),
        sums=tuple(_sums(facts.details, facts.reading)),
        coding_questions=tuple(Question(finding, "") for finding in coding_findings),
        splits=splits.notes(invoice, typed_coding, has_supplier=facts.supplier is not None),
    )


def _trial(form: ReviewForm) -> tuple[Invoice, Facts]:
    invoice = Invoice.objects.get(pk=form.invoice.pk)
    if not form.is_bound:
        return invoice, checking.gather(Dossier(invoice))
    form.is_valid()
    review = form.review()
    invoice.confirmed_fields += list(invoice.details.changes_to(review.details))
    invoice.details = review.details
    facts = checking.gather(Dossier(invoice))
    if review.add_supplier and not facts.suppliers:
        facts = facts.with_new_supplier(po_required=review.po_required)
    return invoice, facts


def _row(
    form: ReviewForm, name: str, reading: Reading | None, questions: list[Question], similar: list[Supplier]
) -> Row:
    field, read = form[name], reading.fields.get(name) if reading else None
    asked = [
        choice
        for error in field.errors.as_data()
        if isinstance(error, AmbiguousError)
        for choice in error.choices
    ]
    offers = [Offer(choice) for choice in asked] or list(_other_readings(field, read, reading))
    if name == "supplier_name":
        offers += [Offer(supplier.name) for supplier in similar]
    cleaned = form.cleaned_data.get(name) if form.is_bound else None
    tidy = str(field.field.prepare_value(cleaned) or "")
    present = tidy or str(field.value() or "")
    return Row(
        field=field,
        read=read,
        questions=() if field.errors else tuple(q for q in questions if q.finding.field == name),
        offers=tuple({offer.text: offer for offer in offers if offer.text != present}.values()),
        is_confirmed=name in (form["confirmed"].value() or ()),
        tidy=tidy,
    )


def _other_readings(field: forms.BoundField, read: Field | None, reading: Reading | None) -> Iterator[Offer]:
    if read is None or reading is None:
        return
    disputed = [value for c in reading.conflicts if c.field == field.name for value in (c.on_page, c.in_xml)]
    candidates: list[Field | Alternative] = [
        *(Alternative(v, 0) for v in disputed),
        read,
        *read.alternatives[:3],
    ]
    for candidate in candidates:
        yield Offer(str(field.field.prepare_value(_typed(field.name, candidate.value))), _place(candidate))


def _typed(name: str, value: str) -> object:
    if name in DATE_FIELDS:
        return date.fromisoformat(value)
    return Decimal(value) if name in AMOUNT_FIELDS else value


def _place(candidate: Field | Alternative) -> str:
    return json.dumps([candidate.page, *candidate.box]) if candidate.page and candidate.box else ""


def _sums(details: Details, reading: Reading | None) -> Iterator[tuple[bool, str]]:
    if None not in (details.subtotal, details.tax, details.total) and not any(wrong_sums(details, reading)):
        yield True, "Subtotal and tax add up to the total."
    if details.lines:
        lines = sum(line.amount for line in details.lines)
        matched = next((name for name in ("subtotal", "total") if getattr(details, name) == abs(lines)), None)
        shown = money.show(Decimal(lines), details.currency)
        yield (
            bool(matched),
            f"The lines add up to the {matched}." if matched else f"The lines come to {shown}.",
        )
