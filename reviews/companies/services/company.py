"""Changing the company's details and policies."""

from collections.abc import Mapping

from reviews.models import Company, Role, User
from reviews.services import approvers
from reviews.workflow import audit
from reviews.workflow.guards import require_role
from reviews.workflow.lock import write_lock


def save(*, values: Mapping[str, object], actor: User) -> None:
    require_role(actor, Role.ADMIN)
    with write_lock():
        audit.save_and_record(Company.load(), values, actor=actor)
        approvers.reassess()
