"""A round's steps as pages show them: who has decided, and who can."""

from collections.abc import Sequence
from dataclasses import dataclass

from reviews.accounts.models import User
from reviews.approvals.models import Decision
from reviews.approvals.rules.authority import ManagerRoster, resolve_authority
from reviews.approvals.rules.snapshot import Step
from reviews.approvals.selectors import approvers
from reviews.invoices.models import Invoice

MAX_NAMES = 3


@dataclass(frozen=True, slots=True)
class StepRow:
    name: str
    who: str = ""
    decision: Decision | None = None
    is_open: bool = False
    is_blocked: bool = False


def round_steps(invoice: Invoice) -> list[StepRow]:
    if (current := invoice.round) is None:
        return []
    decisions = current.decisions.select_related("user", "on_behalf_of")
    lines = [StepRow(current.steps[decision.step - 1].name, decision=decision) for decision in decisions]
    if current.closed_at:
        return lines
    left = current.steps[len(lines) :]
    return lines + pending_steps(
        left, approvers.load_roster(), approvers.involved_user_ids(invoice), has_begun=True
    )


def pending_steps(
    steps: Sequence[Step],
    staff: ManagerRoster,
    involved: frozenset[int] = frozenset(),
    *,
    has_begun: bool = False,
) -> list[StepRow]:
    people, blocked = User.objects.in_bulk(staff.managers), resolve_authority(steps, staff, involved).blocked
    lines = []
    for index, step in enumerate(steps):
        able = resolve_authority([step, *steps[:index], *steps[index + 1 :]], staff, involved).approvers
        names = sorted(
            str(people[person]) + (f" (for {people[manager]})" if manager != person else "")
            for person, manager in able.items()
        )
        who = f"Any of {len(names)} managers" if len(names) > MAX_NAMES else " or ".join(names)
        lines.append(StepRow(step.name, who, is_open=has_begun and not index, is_blocked=step is blocked))
    return lines
