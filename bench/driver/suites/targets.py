"""The speed targets that peers, scale and burst do not cover, measured beside wanted."""

import time
from dataclasses import dataclass

from ..builds import Build
from ..context import PAIR_PROGRAMS, Context, Suite
from ..errors import BenchError
from ..goals import Goal, show_goals
from ..lab import Placement, usable_cpus
from ..pair import OurPair, StockPair, Workload
from ..plots import OTHER, OURS, Bar, Bars, short_number
from ..probe import NO_POLLING, PROBE_PROGRAMS, Probe
from ..rounds import Case, Results, Sample

_POLLING = {"polling": {}, "no polling": NO_POLLING}
_POLLING_FAMILIES = ("x", "s")


@dataclass(frozen=True)
class _Race:
    """Ours against stock XORP, with the same flags and the same number of calls."""

    label: str
    wanted: float
    family: str = "x"
    flags: tuple[str, ...] = ()
    pinning: str = "two"
    share: float = 1.0  # Of --calls, so that a slow stock run stays short.

    @property
    def stock_family(self) -> str:
        return "t" if self.family == "t" else "x"

    @property
    def stock_name(self) -> str:
        one_cpu = ["one CPU"] if self.pinning == "one" else []
        return " ".join(["xorp", self.stock_family, *self.flags, *one_cpu])

    def work(self, context: Context, family: str) -> Workload:
        calls = round(context.calls * self.share)
        return Workload(family, calls, Placement.of(self.pinning), self.flags)


_RACES = (
    _Race("UNIX sockets (x)", 16),
    _Race("TCP (t)", 15, "t"),
    _Race("x, both on one CPU", 10, pinning="one", share=0.5),
    _Race("x, large calls (-s 2)", 10, flags=("-s", "2"), share=0.5),
    _Race("x, 25 atoms (-n 25)", 6, flags=("-n", "25"), share=0.5),
    _Race("shared memory (s)", 75, "s"),
    _Race("s, large calls (-s 2)", 35, "s", flags=("-s", "2"), share=0.5),
    _Race("s, one call in flight", 50, "s", flags=("-m", "1"), share=0.1),
)


class _BusyPairs(Case):
    """Four pairs at once on two CPUs: all their calls over the time until the last is done."""

    def __init__(self, context: Context, family: str, settings: dict[str, str]) -> None:
        two = Placement.of("two")
        shared = Placement(two.caller | two.target, two.caller | two.target)
        self._work = Workload(family, 10 * context.calls, shared, settings=settings)
        self._pairs = [OurPair(context.lab, context.build, self._work) for _ in range(4)]

    def measure(self) -> Sample:
        start = time.monotonic()
        senders = [pair.launch(runs=1) for pair in self._pairs]
        for pair, sender in zip(self._pairs, senders, strict=True):
            pair.collect(sender)
        return {"rate": len(senders) * self._work.calls / (time.monotonic() - start)}


def _race_cases(context: Context, xorp: Build) -> dict[str, Case]:
    cases: dict[str, Case] = {}
    for race in _RACES:
        if race.stock_name not in cases:
            work = race.work(context, race.stock_family)
            cases[race.stock_name] = StockPair(context.lab, xorp, work)
        cases[race.label] = OurPair(context.lab, context.build, race.work(context, race.family))
    return cases


def _own_cases(context: Context) -> dict[str, Case]:
    probe = Probe(context, "x")
    rate = ("rate", "--seconds", context.seconds(0.15))
    cases = {"callbacks": probe.case(*rate), "coroutines": probe.case(*rate, "--coroutines")}
    paced = ("paced", "--per-second", 1000, "--count", context.scaled(400))
    for family in _POLLING_FAMILIES:
        for polling, settings in _POLLING.items():
            cases[f"{family} paced {polling}"] = Probe(context, family, settings).case(*paced)
            cases[f"{family} four pairs {polling}"] = _BusyPairs(context, family, settings)
    return cases


def _goal(
    results: Results, label: str, cases: tuple[str, str], wanted: float, metric: str = "rate"
) -> Goal:
    """A rate is wanted high, and any other metric low."""
    basis = " / ".join(short_number(results.median(case, metric)) for case in cases)
    return Goal(label, results.ratio(*cases, metric), wanted, metric != "rate", basis=basis)


def _own_goals(results: Results) -> list[Goal]:
    goals = [_goal(results, "x: coroutines' rate", ("coroutines", "callbacks"), 0.5)]
    for family in _POLLING_FAMILIES:
        paced = (f"{family} paced polling", f"{family} paced no polling")
        for side in ("caller", "target"):
            label = f"{family}: {side}'s CPU at 1,000 calls/s"
            goals.append(_goal(results, label, paced, 1.25, f"{side}_cpu_us"))
        busy = (f"{family} four pairs polling", f"{family} four pairs no polling")
        goals.append(_goal(results, f"{family}: four busy pairs' rate", busy, 0.9))
    return goals


def _bar(goal: Goal, caption: str) -> Bar:
    return Bar(goal.label, goal.measured, caption, OURS if goal.met else OTHER, mark=goal.wanted)


def _race_bar(results: Results, goal: Goal) -> Bar:
    caption = f"{goal.measured:.1f}x, {short_number(results.median(goal.label))} calls/s"
    return Bar(goal.label, goal.measured, caption, OURS)


def _run(context: Context) -> None:
    if len(usable_cpus()) < 2:
        raise BenchError("the targets are set for two CPUs, and there is only one")
    report = context.report
    if not context.xorp:
        report.say("The ratios to stock XORP are left out: they need --xorp DIR.")
    races = _race_cases(context, context.xorp) if context.xorp else {}
    results = context.measure({**races, **_own_cases(context)})

    if races:
        goals = [_goal(results, r.label, (r.label, r.stock_name), r.wanted) for r in _RACES]
        show_goals(report, "Calls a second, libxipc over stock XORP:", goals)
        bars = [_race_bar(results, goal) for goal in goals]
        axis = "times stock XORP's rate (log scale)"
        report.picture("targets", Bars("libxipc over stock XORP", axis, bars, log_x=True))
    goals = _own_goals(results)
    show_goals(
        report, "Coroutines over callbacks, then polling over none (CPU in µs a call):", goals
    )
    bars = [_bar(goal, f"{goal.measured:.2f}x") for goal in goals]
    report.picture(
        "costs",
        Bars(
            "Coroutines over callbacks; polling over none", "ratio; the stroke is the limit", bars
        ),
    )


SUITE = Suite(
    "the speed targets, measured beside wanted",
    _run,
    runs=7,
    families="",
    options=("calls", "xorp"),
    scons_targets=(*PAIR_PROGRAMS, *PROBE_PROGRAMS),
)
