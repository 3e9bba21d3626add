"""The review page's rows: each field with its doubts, its place on the page and its other readings."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal

from django import forms

from extraction.reading import Alternative, Field, Reading, Topic
from reviews.checks.rules.checks import Facts, answered, check
from reviews.checks.rules.findings import Finding, Remedy
from reviews.checks.rules.low_confidence import wrong_sums
from reviews.coding.services import coding
from reviews.coding.views import splits
from reviews.companies.models import Company
from reviews.core import money
from reviews.invoices.fields import FIELDS, Changes, FieldGroup, InvoiceFields
from reviews.invoices.models import Invoice
from reviews.reviewing.forms import ReviewForm
from reviews.reviewing.services.review import ReviewInput, preview_facts
from reviews.suppliers import selectors as matching
from reviews.suppliers.models import Supplier
from reviews.suppliers.services import bank_accounts
from reviews.ui.forms.fields import AmbiguousValueError


@dataclass(frozen=True, slots=True)
class Offer:
    """A value that one key or click puts in the field."""

    text: str
    place: str = ""  # JSON for the viewer.


@dataclass(frozen=True, slots=True)
class Question:
    finding: Finding
    waiver: str
    answer: str = ""

    @property
    def place(self) -> str:
        return _place(self.finding)

    @property
    def needs_note(self) -> bool:
        return any(choice.needs_note for choice in self.finding.choices)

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
    becomes: str  # What an answer, or a corrected total, makes of it on saving.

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
    account_field: str  # The one that holds the printed account.
    sums: tuple[tuple[bool, str], ...]  # Whether each sum holds, and a sentence on it.
    coding_questions: tuple[Question, ...]
    splits: splits.SplitNotes

    @property
    def groups(self) -> Iterator[tuple[FieldGroup, list[Row]]]:
        specs = sorted(FIELDS.values(), key=lambda spec: spec.position)
        for group in FieldGroup:
            yield group, [self.rows[spec.name] for spec in specs if spec.group is group]


def workbench(form: ReviewForm) -> Workbench:
    """The page as it would stand if what has been typed were saved. Nothing is."""
    invoice, review, facts = _trial(form)
    saved = list(form.invoice.findings.values_list("key", "waiver_note", "answer"))
    waivers = {key: note for key, note, _ in saved} | dict(review.waivers)
    answers = {key: answer for key, _, answer in saved} | dict(review.answers)
    questions = [Question(f, waivers.get(f.key, ""), answers.get(f.key, "")) for f in check(facts)]
    supplier, implied = invoice.supplier, review.details.changes_to(answered(facts, review.all_answers))
    is_coding_valid = form.coding.is_valid()
    typed_coding = form.coding.coding() if is_coding_valid else ()
    coding_findings = coding.findings(invoice, typed_coding, Company.load()) if is_coding_valid else ()
    similar = [] if supplier else matching.similar_suppliers(invoice.supplier_name)
    return Workbench(
        rows={name: _row(form, name, facts.reading, questions, similar, implied) for name in FIELDS},
        questions=tuple(question for question in questions if not question.finding.field),
        supplier=supplier,
        can_add_supplier=not matching.suppliers_for(
            name=invoice.supplier_name, tax_id=invoice.supplier_tax_id
        ),
        can_propose_account=bank_accounts.to_propose(facts.details, supplier) is not None,
        account_field="iban" if invoice.iban else "account_number",
        sums=tuple(_sums(facts.details, facts.reading)),
        coding_questions=tuple(Question(finding, "") for finding in coding_findings),
        splits=splits.notes(invoice, typed_coding, has_supplier=facts.supplier is not None),
    )


def _trial(form: ReviewForm) -> tuple[Invoice, ReviewInput, Facts]:
    invoice = Invoice.objects.get(pk=form.invoice.pk)
    before = invoice.details
    if form.is_bound:
        form.is_valid()
    review = (
        form.review()
        if form.is_bound
        else ReviewInput(before, propose_account=form.initial["propose_account"])
    )
    invoice.details = review.details.with_amount_due_updated(before)
    return invoice, review, preview_facts(invoice, review, before)


def _row(
    form: ReviewForm,
    name: str,
    reading: Reading | None,
    questions: list[Question],
    similar: list[Supplier],
    implied: Changes,
) -> Row:
    field, read = form[name], reading.fields.get(name) if reading else None
    asked = [
        choice
        for error in field.errors.as_data()
        if isinstance(error, AmbiguousValueError)
        for choice in error.choices
    ]
    offers = [Offer(choice) for choice in asked] or list(_other_readings(field, read, reading))
    if name == "supplier_name":
        offers += [Offer(supplier.name) for supplier in similar]
    if name == "amount_due" and reading:
        offers += [Offer(str(field.field.prepare_value(each))) for each in _left_after_unexplained(reading)]
    becomes = str(field.field.prepare_value(implied[name][1]) or "") if name in implied else ""
    if choices := FIELDS[name].choices:  # The drop-down list offers them all already.
        offers, becomes = [], choices.get(becomes, "")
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
        becomes=becomes,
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
        yield Offer(
            str(field.field.prepare_value(FIELDS[field.name].parse(candidate.value))), _place(candidate)
        )


def _left_after_unexplained(reading: Reading) -> Iterator[Decimal]:
    """Each amount that no sum explains may be a deduction, or be what is left to pay."""
    total = Decimal(reading.value("total") or 0)
    amounts = [abs(Decimal(each.value)) for each in reading.remarks if each.topic is Topic.UNEXPLAINED_AMOUNT]
    for amount in [each for each in amounts if each <= total][:2]:
        yield from (total - amount, amount)


def _place(candidate: Field | Alternative | Finding) -> str:
    return json.dumps([candidate.page, *candidate.box]) if candidate.page and candidate.box else ""


def _sums(details: InvoiceFields, reading: Reading | None) -> Iterator[tuple[bool, str]]:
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
