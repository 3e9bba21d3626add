"""Stores what reviewers confirm about a supplier's layout, for the reader to use."""

import logging
from dataclasses import replace

import msgspec
from django.db.models import F

from extraction.hints import Lesson
from extraction.learning import learn
from extraction.reading import Reading
from reviews.accounts.models import Role, User
from reviews.checks.rules.low_confidence import Thresholds, is_confident
from reviews.core import audit
from reviews.core.guards import require_role
from reviews.core.lock import write_lock
from reviews.core.text import one_line
from reviews.invoices.models import Invoice, StoredReading
from reviews.processing.models import Fingerprint, SupplierLesson
from reviews.suppliers.models import Supplier
from reviews.suppliers.selectors import suppliers_for

LESSONS_KEPT = 10  # For each supplier.

logger = logging.getLogger(__name__)


def lessons_for(reading: Reading, thresholds: Thresholds) -> tuple[Lesson, ...]:
    """The lessons of the supplier that the reading matches; none if it matches several.

    A confident reading needs none, unless a reviewer has had to correct that supplier's invoices.
    """
    if reading.exact:
        return ()
    name, tax_id = reading.value("supplier_name") or "", reading.value("supplier_tax_id") or ""
    marked = SupplierLesson.objects.filter(fingerprints__mark__in=reading.fingerprints)
    supplier_ids = {supplier.pk for supplier in suppliers_for(name=name, tax_id=tax_id)} or set(
        marked.values_list("supplier", flat=True)
    )
    if len(supplier_ids) != 1:
        return ()
    lessons = SupplierLesson.objects.filter(supplier__in=supplier_ids)
    rows = list(lessons.annotate(corrected=F("invoice__corrected_fields")))
    if not any(row.corrected for row in rows) and is_confident(reading, thresholds):
        return ()
    return tuple(row.lesson for row in rows)


def learn_from_review(invoice: Invoice) -> None:
    """Store a lesson from a submitted invoice. An error in learning never undoes the review."""
    stored = StoredReading.objects.filter(invoice=invoice).first()
    if stored is None or stored.result.exact or invoice.supplier is None:
        return
    confirmed = invoice.details.as_text() | {"supplier_name": invoice.supplier.name}
    try:
        lesson = learn(replace(stored.result, pages=stored.pages), confirmed)
    except Exception:
        logger.exception("invoice %s: nothing was learned", invoice.pk, extra={"invoice_id": invoice.pk})
        return
    with write_lock():
        SupplierLesson.objects.filter(invoice=invoice).delete()
        row = invoice.supplier.lessons.create(
            invoice=invoice, lesson_json=msgspec.json.encode(lesson).decode()
        )
        marks = (mark for mark in stored.result.fingerprints if mark == one_line(mark, 200))
        Fingerprint.objects.bulk_create(Fingerprint(lesson=row, mark=mark) for mark in marks)
        SupplierLesson.objects.filter(
            pk__in=[old.pk for old in invoice.supplier.lessons.all()[LESSONS_KEPT:]]
        ).delete()


def forget_lessons(*, supplier: Supplier, actor: User, lesson_id: int | None = None) -> None:
    """Clear one lesson, or all of the supplier's."""
    require_role(actor, Role.ADMIN)
    with write_lock():
        lessons = supplier.lessons.filter(pk=lesson_id) if lesson_id else supplier.lessons.all()
        if invoice_ids := list(lessons.values_list("invoice", flat=True)):
            lessons.delete()
            audit.record("forget_lessons", actor=actor, subject=supplier, data={"invoice_ids": invoice_ids})
