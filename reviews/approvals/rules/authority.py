"""Who is able to approve each step that a round has left, when nobody may approve two."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from reviews.approvals.rules.snapshot import Step

UserIds = frozenset[int]


@dataclass(frozen=True, slots=True)
class ManagerRoster:
    """The people as they are today."""

    managers: UserIds  # The active ones.
    groups: Mapping[int, UserIds]
    delegates: Mapping[int, int]  # Who stands in, by the manager who is away.
    small_team: bool = False

    def named_by(self, step: Step) -> UserIds:
        if step.user_id:
            return self.managers & {step.user_id}
        if step.group_id:
            return self.managers & self.groups.get(step.group_id, frozenset())
        return self.managers

    def acting_for(self, managers: UserIds) -> dict[int, int]:
        """In whose name each person may act. A delegate gets only a manager's own steps, so none chain."""
        lent = {
            self.delegates[away]: away
            for away in sorted(managers)
            if self.delegates.get(away) in self.managers
        }
        return lent | {manager: manager for manager in managers}


@dataclass(frozen=True, slots=True)
class ApprovalAuthority:
    approvers: Mapping[int, int]  # Who can approve the open step, and in whose name.
    reserved: UserIds  # Those whom a later step cannot do without.
    blocked: Step | None  # The first step for which nobody is left.


def resolve_authority(steps: Sequence[Step], staff: ManagerRoster, involved: UserIds) -> ApprovalAuthority:
    """`steps` starts with the open one. `involved` worked on the invoice or approved an earlier step."""
    if staff.small_team:
        blocked = next((step for step in steps if not staff.named_by(step)), None)
        return ApprovalAuthority(staff.acting_for(staff.named_by(steps[0])), frozenset(), blocked)
    first, *later = able = [staff.named_by(step) - involved for step in steps]
    unfilled = _first_unfilled(able)
    reserved = frozenset(
        person
        for person in (frozenset().union(*later) if unfilled is None else ())
        if _first_unfilled([people - {person} for people in later]) is not None
    )
    acting = staff.acting_for(first - reserved)
    approvers = {person: acting[person] for person in acting.keys() - involved - reserved}
    return ApprovalAuthority(approvers, reserved, None if unfilled is None else steps[unfilled])


def _first_unfilled(able: Sequence[UserIds]) -> int | None:
    """Give each step a person of its own, moving those already placed where that helps."""
    placed: dict[int, int] = {}

    def fill(step: int, tried: set[int]) -> bool:
        for person in able[step]:
            if person not in tried:
                tried.add(person)
                if person not in placed or fill(placed[person], tried):
                    placed[person] = step
                    return True
        return False

    return next((step for step in range(len(able)) if not fill(step, set())), None)
