"""Keeping what reviewers confirm about a supplier's layout, and handing it to the reader."""

from extraction.hints import Lesson
from extraction.reading import Reading
from reviews.models import Role, Supplier, SupplierLesson, User
from reviews.services import matching
from reviews.workflow import audit
from reviews.workflow.guards import require_role
from reviews.workflow.lock import write_lock

LESSONS_KEPT = 10  # For each supplier.


def lessons_for(reading: Reading) -> tuple[Lesson, ...]:
    """The lessons of the one supplier that the reading points to; none if it points to several."""
    if reading.exact:
        return ()
    name, tax_id = reading.value("supplier_name") or "", reading.value("supplier_tax_id") or ""
    marked = SupplierLesson.objects.filter(fingerprints__mark__in=reading.fingerprints)
    supplier_ids = {supplier.pk for supplier in matching.suppliers_for(name=name, tax_id=tax_id)} or set(
        marked.values_list("supplier", flat=True)
    )
    if len(supplier_ids) != 1:
        return ()
    return tuple(row.lesson for row in SupplierLesson.objects.filter(supplier__in=supplier_ids))


def forget(*, supplier: Supplier, actor: User, lesson_id: int | None = None) -> None:
    """Clear one lesson, or all of the supplier's."""
    require_role(actor, Role.ADMIN)
    with write_lock():
        lessons = supplier.lessons.filter(pk=lesson_id) if lesson_id else supplier.lessons.all()
        if invoice_ids := list(lessons.values_list("invoice", flat=True)):
            lessons.delete()
            audit.record("forget_lessons", actor=actor, subject=supplier, data={"invoice_ids": invoice_ids})
