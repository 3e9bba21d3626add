"""Changing how strict the checks on orders and fraud are."""

from collections.abc import Mapping

from reviews.models import Controls, Invoice, Role, User
from reviews.services.rechecks import recheck
from reviews.workflow import audit
from reviews.workflow.guards import require_role
from reviews.workflow.lock import write_lock


def save(*, values: Mapping[str, object], actor: User) -> None:
    require_role(actor, Role.ADMIN)
    with write_lock():
        audit.save_and_record(Controls.objects.get_or_create(pk=1)[0], values, actor=actor)
    recheck(Invoice.objects.all())
