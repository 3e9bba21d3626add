"""Adding and changing suppliers. Only a person ever does."""

from collections.abc import Mapping
from typing import Any

from django.db.models import Q

from reviews.models import Company, Invoice, Role, Supplier, User
from reviews.rules.text import identifier_key, name_key
from reviews.services import checking
from reviews.workflow import audit
from reviews.workflow.errors import RefusedError
from reviews.workflow.guards import require_role
from reviews.workflow.lock import write_lock

KEEPERS = (Role.REVIEWER, Role.ADMIN)


def save(*, values: Mapping[str, Any], actor: User, supplier_id: int | None = None) -> Supplier:
    require_role(actor, *KEEPERS)
    with write_lock():
        supplier = Supplier.objects.get(pk=supplier_id) if supplier_id else Supplier()
        name = values.get("name", supplier.name).strip()
        tax_id = identifier_key(values.get("tax_id", supplier.tax_id))
        _refuse_a_twin(supplier, name, tax_id)
        supplier.name_key = name_key(name)
        audit.save_and_record(supplier, {**values, "name": name, "tax_id": tax_id}, actor=actor)
        named = Q(supplier_key=supplier.name_key) | (Q(supplier_tax_id=tax_id) if tax_id else Q())
        checking.refresh_waiting(Invoice.objects.filter(Q(supplier=supplier) | named))
    return supplier


def _refuse_a_twin(supplier: Supplier, name: str, tax_id: str) -> None:
    if not name:
        raise RefusedError("A supplier needs a name.")
    if tax_id and tax_id == identifier_key(Company.load().tax_id):
        raise RefusedError("That tax id is your own company's, not the supplier's.")
    others = Supplier.objects.exclude(pk=supplier.pk) if supplier.pk else Supplier.objects.all()
    if tax_id and (other := others.filter(tax_id=tax_id).first()):
        raise RefusedError(f"{other} is on file with that tax id.")
    for other in others.filter(name_key=name_key(name)):
        if not (tax_id and other.tax_id):
            raise RefusedError(f"{other} is on file already. Two suppliers of one name each need a tax id.")
