"""What happens to whom, and when. A seed decides all of it."""

import math
import random
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from tests.soak.roles import FINDER, Role, Roles

Action = Literal["kill", "terminate", "stop", "start", "resume"]

USUAL_FAULTS_PER_SECOND = 2.5
# Mortal callers give up on a target after two quiet seconds, so a long stop costs a connection.
MORTAL_KEEPALIVE_SECONDS = 1
_LONG_STOP_SECONDS = 3.0


@dataclass(frozen=True)
class Step:
    time: float
    action: Action
    role: Role


def roles_for(faults_per_second: float) -> Roles:
    """Enough victims that most live for a second or so, and are hit in the middle of their work."""
    return Roles(mortals_per_family=min(math.ceil(faults_per_second / 8), 4))


def plan_round(
    dice: random.Random, roles: Roles, seconds: float, faults: int, spare_finder: bool
) -> list[Step]:
    """Exactly that many faults. They overlap, and each is followed by the step that undoes it."""
    return sorted(_steps(dice, roles, seconds, faults, spare_finder), key=lambda step: step.time)


def _weight(role: Role, roles: Roles) -> float:
    # Whatever the pace, a finder must often live long enough for watchers to notice who is missing.
    return 3 / roles.mortals_per_family if role is FINDER else 1 if role.steady else 2


def _steps(
    dice: random.Random, roles: Roles, seconds: float, faults: int, spare_finder: bool
) -> Iterator[Step]:
    # At a higher pace each fault is briefer, so that most processes are running at any moment.
    brevity = min(1, 2 * USUAL_FAULTS_PER_SECOND * seconds / max(faults, 1))
    free_from = dict.fromkeys(roles.all, 0.0)
    for due in sorted(dice.uniform(0, seconds) for _ in range(faults)):
        now = max(due, min(free_from.values()))
        free = [role for role in roles.all if free_from[role] <= now]
        [role] = dice.choices(free, [_weight(role, roles) for role in free])
        may_die = not role.steady and not (role is FINDER and spare_finder)
        actions: list[Action] = ["kill", "kill", "terminate", "stop"] if may_die else ["stop"]
        action = dice.choice(actions)
        is_long = action == "stop" and dice.random() < 0.15 * brevity
        length = _LONG_STOP_SECONDS if is_long else dice.uniform(0, 0.7 * brevity)
        free_from[role] = max(now, min(now + length, seconds))
        yield Step(now, action, role)
        yield Step(free_from[role], "resume" if action == "stop" else "start", role)
