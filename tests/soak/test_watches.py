"""The soak must tell a watcher's true news from false."""

import math
from dataclasses import dataclass, field

import pytest

from tests.soak.process import Event, SoakError, Stop
from tests.soak.roles import FINDER, Role
from tests.soak.watches import Watches


@dataclass(eq=False)
class FakeProcess:
    role: Role
    instance: str = ""
    started_at: float = 0
    doomed_at: float = math.inf
    stops: list = field(default_factory=list)
    events: list = field(default_factory=list)

    def __str__(self):
        return self.role.name


class Scene:
    """A finder that starts at 10 s, a target and a watcher."""

    def __init__(self, **fate):
        self.target = FakeProcess(Role("rib", "target"), "rib-1", **fate)
        self.watcher = FakeProcess(Role("bgp", "caller"))
        self.watches = Watches([FakeProcess(FINDER, started_at=10), self.target, self.watcher])

    def hear(self, what, time, instance="rib-1"):
        self.watcher.events.append(Event(what == "birth", time, "rib", instance))
        self.watches.judge_news()


def test_the_view_must_follow_the_truth():
    scene = Scene(doomed_at=5)
    assert scene.watches.disagreement(scene.watcher, {scene.target}) == "bgp does not know of rib"
    scene.hear("birth", 1)
    assert scene.watches.disagreement(scene.watcher, {scene.target}) == ""
    assert scene.watches.disagreement(scene.watcher, set()) == "bgp takes rib for alive"
    scene.hear("death", 5.1)
    assert scene.watches.disagreement(scene.watcher, set()) == ""


@pytest.mark.parametrize(
    "fate",
    [
        {},
        {"doomed_at": 13.1},
        {"stops": [Stop(10, 10.7)]},
        {"stops": [Stop(6, 9)]},
        {"stops": [Stop(12.5)]},
    ],
    ids=["unharmed", "killed later", "brief stop", "stop before the finder", "stop after it"],
)
def test_the_death_of_a_living_target_fails_the_run(fate):
    scene = Scene(**fate)
    scene.hear("birth", 1)
    with pytest.raises(SoakError, match="death of rib, which lived"):
        scene.hear("death", 13)


def test_a_target_that_is_stopped_while_a_finder_begins_may_die_and_return():
    scene = Scene(stops=[Stop(9.9, 12.9)])
    for what, time in [("birth", 1), ("death", 13), ("birth", 13.1)]:
        scene.hear(what, time)
    assert scene.watches.disagreement(scene.watcher, {scene.target}) == ""


@pytest.mark.parametrize("news", [["death"], ["birth", "birth"], ["birth", "death", "death"]])
def test_births_and_deaths_must_alternate(news):
    scene = Scene(doomed_at=0)
    for what in news[:-1]:
        scene.hear(what, 1)
    with pytest.raises(SoakError, match="out of turn"):
        scene.hear(news[-1], 1)


def test_the_birth_of_a_stranger_fails_the_run():
    with pytest.raises(SoakError, match="never was"):
        Scene().hear("birth", 1, instance="rib-2")
