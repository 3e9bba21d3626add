"""Set the coding that a supplier's invoices start with."""

import msgspec

from reviews.accounts.models import User
from reviews.checks.services import checking
from reviews.coding.models import UsualCoding
from reviews.coding.rules import WHOLE, Coding, coding_errors, unusable_codes
from reviews.coding.selectors import chart_for, supplier_coding
from reviews.coding.services import coding
from reviews.core import audit
from reviews.core.errors import RefusedError
from reviews.core.guards import require_role
from reviews.core.lock import write_lock
from reviews.suppliers.services import suppliers


def save(*, supplier_id: int, splits: Coding, actor: User) -> None:
    """Empty `splits` remove the supplier's default coding."""
    require_role(actor, *suppliers.EDITOR_ROLES)
    with write_lock():
        if problem := _find_problem(splits):
            raise RefusedError(problem)
        supplier = suppliers.get_unmerged(supplier_id)
        if changes := coding.coding_changes(supplier_coding(supplier_id), splits):
            supplier.usual_codings.all().delete()
            if splits:
                UsualCoding.objects.create(supplier=supplier, splits_json=msgspec.to_builtins(splits))
            audit.record("set_usual_coding", actor=actor, subject=supplier, changes=changes)
            checking.recheck_in_review(supplier.invoices.filter(coding=None))


def _find_problem(splits: Coding) -> str:
    if problems := [*coding_errors(splits), *unusable_codes(splits, chart_for(splits)).values()]:
        return problems[0]
    if any(split.amount for split in splits):
        return "A default coding must fit any total, so give percentages, such as 60%."
    stated = sum(split.percent or 0 for split in splits)
    if stated > WHOLE or (splits and stated < WHOLE and not any(split.takes_the_rest for split in splits)):
        return f"The splits come to {stated}%. Make it 100%, or leave one empty to take the rest."
    return ""
