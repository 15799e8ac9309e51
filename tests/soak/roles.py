"""Who takes part."""

from dataclasses import dataclass, replace
from typing import Literal

PLUGIN_FAMILY = "seqpacket"
FAMILIES = {"x": "unix", "t": "stcp", "p": "pipe", "s": "shm", PLUGIN_FAMILY: PLUGIN_FAMILY}


@dataclass(frozen=True)
class Role:
    """A place that one process after another fills. A steady one is only ever stopped."""

    name: str
    kind: Literal["finder", "target", "caller", "daemon", "twin"]
    steady: bool = False
    family: str = "x"
    partner: str = ""  # The target that this target's handlers call, and that calls back.
    neighbours: tuple[str, ...] = ()  # The daemons that this daemon calls.


FINDER = Role("finder", "finder")
# Two instances of one class, which no fault strikes.
TWINS = [Role("elder", "twin", steady=True), Role("younger", "twin", steady=True)]


def _graph_of_daemons() -> list[Role]:
    """A ring of five with a call back at each step, so that it has cycles of two to five."""
    names = [f"daemon{number}" for number in range(5)]
    return [
        Role(
            name,
            "daemon",
            steady=index < 3,
            family="xspxt"[index],
            neighbours=(names[(index + 1) % 5], names[index - 1], names[index - 2])[
                : 2 + index % 2
            ],
        )
        for index, name in enumerate(names)
    ]


def _with_partners(targets: list[Role], distance: int) -> list[Role]:
    return [
        replace(target, partner=targets[(index + distance) % len(targets)].name)
        for index, target in enumerate(targets)
    ]


class Roles:
    """Each family has one steady target, and `mortals_per_family` others."""

    def __init__(self, mortals_per_family: int = 1) -> None:
        self.mortals_per_family = mortals_per_family
        groups = ["steady", *(f"mortal{number}" for number in range(1, mortals_per_family + 1))]
        targets = [
            Role(f"{group}_{name}", "target", group == "steady", family)
            for group in groups
            for family, name in FAMILIES.items()
        ]
        # Only a process that names a plugin can dial it. Among the rest, partners are of different
        # families, and steady and mortal ones meet in every combination.
        self.targets = [
            *_with_partners([role for role in targets if role.family != PLUGIN_FAMILY], 2),
            *_with_partners([role for role in targets if role.family == PLUGIN_FAMILY], 1),
        ]
        self.callers = [
            Role("steady_caller", "caller", steady=True),
            *(
                Role(f"mortal{number}_caller", "caller", family="x" if number % 2 else "t")
                for number in range(1, 3 + mortals_per_family // 2)
            ),
        ]
        self.daemons = _graph_of_daemons()
        self.all = [FINDER, *self.targets, *self.callers, *self.daemons]
        self.by_name = {role.name: role for role in self.all} | {"twin": TWINS[0]}
