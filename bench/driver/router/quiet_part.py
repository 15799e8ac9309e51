"""The CPU time of a router that has a peer and nothing to do."""

import contextlib
import time
from collections.abc import Sequence

from ..context import Context
from ..goals import Goal, show_goals
from ..interruptions import interruptions
from ..plots import Bar, Bars
from ..rounds import Case, Sample
from .daemons import Router
from .sides import Side

_WORK = "quiet"
_METRIC = "cpu_us_per_second"
_SECONDS = 30.0  # A whole number of keepalive periods.


class _Quiet(Case):
    """The watch starts in `prepare`, so all sides are watched over the same seconds."""

    def __init__(self, router: Router, seconds: float) -> None:
        self._router = router
        self._seconds = seconds
        self._start = self._clocks()

    def prepare(self) -> bool:
        self._start = self._clocks()
        return True

    def measure(self) -> Sample:
        started, cpu_before = self._start
        interruptions.sleep(max(started + self._seconds - time.monotonic(), 0))
        self._router.check_running()
        now, cpu = self._clocks()
        return {_METRIC: 1e6 * (cpu - cpu_before) / (now - started)}

    def _clocks(self) -> tuple[float, float]:
        daemons = self._router.daemons.values()
        return time.monotonic(), sum(daemon.cpu_seconds() for daemon in daemons)


def run(context: Context, sides: Sequence[Side]) -> None:
    report, seconds = context.report, context.seconds(_SECONDS)
    report.say(f"A quiet router, {seconds:g} s in a run.")
    with contextlib.ExitStack() as routers:
        cases = {}
        for side in sides:
            router = routers.enter_context(Router.running(context.lab, side))
            router.check_side()
            router.hang_up()
            cases[side.case(_WORK)] = _Quiet(router, seconds)
        results = context.measure(cases, _WORK)

    report.say("CPU time of the daemons, in µs a second:")
    report.ministat(list(cases), _METRIC)
    used = {side: results.median(side.case(_WORK), _METRIC) for side in sides}
    # Not a ratio, since stock may never wake in a short run.
    stock = round(used[sides[0]], 2)
    goals = [
        Goal(side.case(_WORK), used[side], stock, at_most=True, unit=" µs", basis="stock's")
        for side in sides[1:]
    ]
    show_goals(report, "CPU time in each second:", goals)
    bars = [Bar(side.name, value, f"{value:.1f}", side.colour) for side, value in used.items()]
    report.picture("router-quiet", Bars("A quiet router", "µs of CPU time a second", bars))
