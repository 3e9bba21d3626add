"""Changing the company's details and policies."""

from collections.abc import Mapping

from reviews.accounts.models import Role, User
from reviews.approvals.services import approvers
from reviews.companies.models import Company
from reviews.core import audit
from reviews.core.guards import require_role
from reviews.core.lock import write_lock


def save_company(*, values: Mapping[str, object], actor: User) -> None:
    require_role(actor, Role.ADMIN)
    with write_lock():
        audit.save_and_record(Company.load(), values, actor=actor)
        approvers.reassess_rounds()
