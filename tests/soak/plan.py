"""Who takes part, and what happens to whom and when. A seed decides all of it."""

import random
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

Action = Literal["kill", "terminate", "stop", "start", "resume"]

FAMILIES = {"x": "unix", "t": "stcp", "p": "pipe", "s": "shm", "seqpacket": "seqpacket"}

# Mortal callers give up on a target after two quiet seconds, so a long stop costs a connection.
MORTAL_KEEPALIVE_SECONDS = 1
_LONG_STOP_SECONDS = 3.0
_MEAN_SECONDS_BETWEEN_FAULTS = 0.35


@dataclass(frozen=True)
class Role:
    """A place that one process after another fills. A steady one is only ever stopped."""

    name: str
    kind: Literal["finder", "target", "caller"]
    steady: bool = False
    family: str = "x"


@dataclass(frozen=True)
class Step:
    time: float
    action: Action
    role: Role


FINDER = Role("finder", "finder")
TARGETS = [
    Role(f"{'steady' if steady else 'mortal'}_{name}", "target", steady, family)
    for steady in (True, False)
    for family, name in FAMILIES.items()
]
CALLERS = [
    Role("steady_caller", "caller", steady=True),
    Role("first_mortal_caller", "caller"),
    Role("second_mortal_caller", "caller", family="t"),
]
ROLES = [FINDER, *TARGETS, *CALLERS]


def plan_round(dice: random.Random, seconds: float, spare_finder: bool) -> list[Step]:
    """Faults overlap, and each is followed by the step that undoes it."""
    return sorted(_steps(dice, seconds, spare_finder), key=lambda step: step.time)


def _steps(dice: random.Random, seconds: float, spare_finder: bool) -> Iterator[Step]:
    weights = [3 if role is FINDER else 1 if role.steady else 2 for role in ROLES]
    free_from = dict.fromkeys(ROLES, 0.0)
    now = 0.0
    while (now := now + dice.expovariate(1 / _MEAN_SECONDS_BETWEEN_FAULTS)) < seconds:
        [role] = dice.choices(ROLES, weights)
        if now <= free_from[role]:
            continue
        may_die = not role.steady and not (role is FINDER and spare_finder)
        actions: list[Action] = ["kill", "kill", "terminate", "stop"] if may_die else ["stop"]
        action = dice.choice(actions)
        is_long = action == "stop" and dice.random() < 0.15
        length = _LONG_STOP_SECONDS if is_long else dice.uniform(0, 0.7)
        free_from[role] = min(now + length, seconds)
        yield Step(now, action, role)
        yield Step(free_from[role], "resume" if action == "stop" else "start", role)
