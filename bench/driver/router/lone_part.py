"""The time that one route takes through a quiet router, from its UPDATE to the kernel."""

import contextlib
import statistics
import time
from collections.abc import Sequence
from dataclasses import dataclass

from ..context import Context
from ..goals import Goal, show_goals
from ..interruptions import interruptions
from ..lab import Lab
from ..rounds import Case, Sample
from .bgp_messages import announcement
from .daemons import Router
from .kernel_table import RouteNews
from .sides import Side
from .table import NEXT_HOP, PEER_AS, Table

_WORK = "a lone route"
_ROUTES = 200
_PAUSE_SECONDS = 0.02  # Every daemon is long asleep by then.
_PATIENCE_SECONDS = 10.0
_GOAL = 1.3


@dataclass(frozen=True)
class _LoneRoutes(Case):
    lab: Lab
    side: Side
    table: Table

    def measure(self) -> Sample:
        times = []
        with (
            Router.running(self.lab, self.side) as router,
            contextlib.closing(RouteNews(_PATIENCE_SECONDS)) as news,
        ):
            for prefix in self.table.prefixes:
                update = announcement([prefix], [PEER_AS], NEXT_HOP)
                interruptions.sleep(_PAUSE_SECONDS)
                start = time.perf_counter()
                router.session.sendall(update)
                news.wait_for(prefix)
                times.append(1e6 * (time.perf_counter() - start))
            router.check_side()
        return {"median_us": statistics.median(times), "slowest_us": max(times)}


def run(context: Context, sides: Sequence[Side]) -> None:
    report, table = context.report, Table(context.scaled(_ROUTES), 1)
    report.say(f"A lone route, {len(table.prefixes)} in a run.")
    cases = {side.case(_WORK): _LoneRoutes(context.lab, side, table) for side in sides}
    results = context.measure(cases, _WORK)

    report.say("From the UPDATE to the kernel's notification, in µs at the median:")
    report.ministat(list(cases), "median_us")
    stock, *adapted = cases
    goals = [Goal.of_ratio(results, case, "median_us", (stock, case), _GOAL) for case in adapted]
    show_goals(report, "Stock over adapted:", goals)
