"""A router loads a table and drops it again."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ..context import Context
from ..goals import Goal, show_goals
from ..lab import Lab
from ..plots import Bar, Bars
from ..report import Report
from ..rounds import Case, Results, Sample
from .daemons import PROGRAMS, Router
from .kernel_table import lost_notifications
from .sides import Side
from .table import Table, WrongRoutes

_SIZE, _QUICK_SIZE = 100_000, 2_000
_PER_UPDATE, _QUICK_PER_UPDATE = (10, 2, 1), (10,)
_PATIENCE_SECONDS, _PATIENCE_FOR_EACH_PREFIX = 60.0, 0.002

# Stock over adapted, by the table's size and the prefixes in an UPDATE.
_TIME_GOALS = {(100_000, 10): 1.9, (100_000, 2): 1.2, (100_000, 1): 1.2}
_CPU_GOALS = {(100_000, 10): 1.6}
_NO_WORSE = 1.0

_VERDICTS = {"seconds": "Seconds to load and drop", "cpu_seconds": "CPU seconds of the daemons"}
_COLUMNS = {
    "Load, s": "load_seconds",
    "Drop, s": "drop_seconds",
    "Both, s": "seconds",
    "CPU, s": "cpu_seconds",
    **{target: f"{target}_cpu_seconds" for target in reversed(PROGRAMS)},
    "Peak, MiB": "peak_mib",
}


@dataclass(frozen=True)
class _LoadAndDrop(Case):
    """Each sample has a new router, since a peak of memory lasts as long as its process."""

    lab: Lab
    side: Side
    table: Table

    def measure(self) -> Sample:
        with Router.running(self.lab, self.side) as router:
            load_seconds, load_cpu = self._phase(router, self.table.announcements, present=True)
            wrong_routes = self._count_wrong_routes(router, present=True)
            drop_seconds, drop_cpu = self._phase(router, self.table.withdrawals, present=False)
            wrong_routes += self._count_wrong_routes(router, present=False)
            peak = sum(daemon.peak_resident_bytes() for daemon in router.daemons.values())
            lost = lost_notifications()
            router.check_side()
        cpu = {f"{target}_cpu_seconds": load_cpu[target] + drop_cpu[target] for target in PROGRAMS}
        return {
            "load_seconds": load_seconds,
            "drop_seconds": drop_seconds,
            "seconds": load_seconds + drop_seconds,
            "cpu_seconds": sum(cpu.values()),
            **cpu,
            "peak_mib": peak / 2**20,
            "lost_notifications": lost,
            "wrong_routes": wrong_routes,
        }

    def _phase(
        self, router: Router, updates: bytes, present: bool
    ) -> tuple[float, dict[str, float]]:
        """Routes keep their order, so the last one stops the clock."""
        prefixes = self.table.prefixes
        patience = _PATIENCE_SECONDS + _PATIENCE_FOR_EACH_PREFIX * len(prefixes)
        before = {target: daemon.cpu_seconds() for target, daemon in router.daemons.items()}
        start = time.monotonic()
        router.send(updates, lambda: router.forwarding.has(prefixes[-1]) == present, patience)
        seconds = time.monotonic() - start
        cpu = {target: router.daemons[target].cpu_seconds() - before[target] for target in before}
        return seconds, cpu

    def _count_wrong_routes(self, router: Router, present: bool) -> int:
        """Stock's FEA now and then lets a transaction expire. An adapted one must never."""
        try:
            router.forwarding.check_all(self.table.prefixes, present)
        except WrongRoutes as wrong:
            if self.side.launcher:
                raise
            return wrong.count
        return 0


def work_name(per_update: int) -> str:
    return f"{per_update} per UPDATE"


def _goals(results: Results, sides: Sequence[Side], size: int, per_update: int) -> list[Goal]:
    stock, *adapted = (side.case(work_name(per_update)) for side in sides)
    wanted = {
        "time": ("seconds", _TIME_GOALS.get((size, per_update), _NO_WORSE)),
        "CPU": ("cpu_seconds", _CPU_GOALS.get((size, per_update), _NO_WORSE)),
        "memory": ("peak_mib", _NO_WORSE),
    }
    return [
        Goal.of_ratio(results, f"{case}: {name}", metric, (stock, case), ratio)
        for case in adapted
        for name, (metric, ratio) in wanted.items()
    ]


def _bars(measured: Mapping[int, Results], sides: Sequence[Side], metric: str) -> list[Bar]:
    bars = []
    for per_update, results in measured.items():
        stock = sides[0].case(work_name(per_update))
        for side in sides:
            case = side.case(work_name(per_update))
            value = results.median(case, metric)
            gain = f", {results.ratio(stock, case, metric):.2f}x" if side.launcher else ""
            bars.append(Bar(case, value, f"{value:.2f} s{gain}", side.colour))
    return bars


def show_table_results(
    report: Report, sides: Sequence[Side], size: int, measured: Mapping[int, Results]
) -> None:
    """`measured` is keyed by the prefixes in an UPDATE."""
    rows, goals = [], []
    for per_update, results in measured.items():
        cases = [side.case(work_name(per_update)) for side in sides]
        for metric, title in _VERDICTS.items():
            report.say(f"{title}, {work_name(per_update)}:")
            report.ministat(cases, metric)
        for case in cases:
            medians = (f"{results.median(case, metric):.2f}" for metric in _COLUMNS.values())
            each = 1e6 * results.median(case, "seconds") / size
            lost = results.median(case, "lost_notifications")
            wrong = sum(results.values[case, "wrong_routes"])
            rows.append([case, *medians, f"{each:.1f}", f"{lost:,.0f}", f"{wrong:,.0f}"])
        goals += _goals(results, sides, size, per_update)
    end = "kernel" if sides[0].has_real_fea else "dummy FEA"
    caption = f"Medians for {size:,} prefixes into the {end}; for wrong routes, the sum:"
    headings = ["Router", *_COLUMNS, "µs a prefix", "Lost notifications", "Wrong routes"]
    report.table(caption, headings, rows)
    show_goals(report, "Stock over adapted:", goals)
    axis = "seconds; the factor is stock over adapted"
    report.picture(
        "router",
        Bars(f"Loading and dropping {size:,} prefixes", axis, _bars(measured, sides, "seconds")),
        Bars("CPU time of BGP, RIB and FEA", axis, _bars(measured, sides, "cpu_seconds")),
    )


def run(context: Context, sides: Sequence[Side]) -> None:
    size = context.prefixes or (_QUICK_SIZE if context.quick else _SIZE)
    measured = {}
    # Each workload has rounds of its own, so that a disturbance makes it repeat less.
    for per_update in context.per_update or (_QUICK_PER_UPDATE if context.quick else _PER_UPDATE):
        work, table = work_name(per_update), Table(size, per_update)
        context.report.say(f"{size:,} prefixes, {work}.")
        cases = {side.case(work): _LoadAndDrop(context.lab, side, table) for side in sides}
        measured[per_update] = context.measure(cases, work)
    show_table_results(context.report, sides, size, measured)
