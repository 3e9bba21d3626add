"""Save the company's details and controls."""

from collections.abc import Mapping

from reviews.accounts.models import Role, User
from reviews.approvals.services import rounds
from reviews.checks.services import checking
from reviews.companies.models import Company, Controls
from reviews.core import audit
from reviews.core.guards import require_role
from reviews.core.lock import write_lock
from reviews.invoices.models import Invoice


def save_company(*, values: Mapping[str, object], actor: User) -> None:
    require_role(actor, Role.ADMIN)
    with write_lock():
        audit.save_and_record(Company.load(), values, actor=actor)
        rounds.reassess_rounds()


def save_controls(*, values: Mapping[str, object], actor: User) -> None:
    require_role(actor, Role.ADMIN)
    with write_lock():
        audit.save_and_record(Controls.objects.get_or_create(pk=1)[0], values, actor=actor)
    checking.recheck_outside_lock(Invoice.objects.all())
