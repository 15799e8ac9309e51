"""What open connections and registered targets cost everyone else. Each curve should be flat."""

import resource
import sys
from collections.abc import Mapping, Sequence

from ..context import Context, Suite
from ..errors import BenchError
from ..families import family_label
from ..goals import Goal, show_goals
from ..plots import Curves
from ..probe import PROBE_PROGRAMS, Probe
from ..rounds import Case, Results

_LEVELS, _QUICK_LEVELS = (10, 100, 1_000, 10_000), (10, 100)
_CONNECTION_COSTS = {"connect_us": "first call", "call_us": "call"}
_TARGET_COSTS = {
    "start_us": "process start to ready",
    "register_us": "registration",
    "resolve_us": "resolution",
    "death_us": "death",
}


def _curve(results: Results, world: str, levels: Sequence[int], metric: str) -> dict[int, float]:
    return {level: results.median(f"{world} {level}", metric) for level in levels}


def _show(
    context: Context, caption: str, column: str, curves: Mapping[str, Mapping[int, float]]
) -> None:
    levels = next(iter(curves.values()))
    rows = [[f"{n:,}", *(f"{curve[n]:,.1f}" for curve in curves.values())] for n in levels]
    context.report.table(caption, [column, *curves], rows)


def _growth(label: str, curve: Mapping[int, float]) -> Goal:
    """The cost at the top level, over the least at any level below."""
    *lower, top = curve
    base = min(lower, key=lambda level: curve[level])
    basis = f"at {top:,} / at {base:,}"
    return Goal(label, curve[top] / curve[base], 1.5, at_most=True, basis=basis)


def _run(context: Context) -> None:
    levels = _QUICK_LEVELS if context.quick else _LEVELS
    needed = levels[-1] + 500
    if resource.getrlimit(resource.RLIMIT_NOFILE)[1] < needed:
        raise BenchError(f"this suite needs {needed} descriptors a process; see `ulimit -Hn`")

    cases: dict[str, Case] = {}
    goals = []
    for level in levels:
        print(f"Setting up {level:,} connections and targets", file=sys.stderr)
        for family in context.families:
            probe = Probe(context, family)
            before = probe.target.resident_bytes()
            probe.gather("hold", level)
            cases[f"{family} {level}"] = probe.case("connect", "--count", context.scaled(100))
            if level == levels[-1] and family in ("t", "x"):
                each = (probe.target.resident_bytes() - before) / level / 1024
                label = f"{family_label(family)} idle connection"
                goals.append(Goal(label, each, 8, True, " KiB", basis="the target's memory"))
        probe = Probe(context, "x")
        probe.gather("populate", level)
        cases[f"targets {level}"] = probe.case("lifecycle", "--count", context.scaled(60))
    results = context.measure(cases)

    connects, calls = (
        {
            f"{family_label(family)} {cost}": _curve(results, family, levels, metric)
            for family in context.families
        }
        for metric, cost in _CONNECTION_COSTS.items()
    )
    lives = {cost: _curve(results, "targets", levels, key) for key, cost in _TARGET_COSTS.items()}
    _show(context, "Median µs against open connections:", "Connections", {**connects, **calls})
    _show(context, "Median µs against registered targets:", "Targets", lives)
    flat = {**calls, "registration": lives["registration"], "death": lives["death"]}
    show_goals(context.report, "Targets:", [*map(_growth, flat, flat.values()), *goals])

    start = {"process start to ready": lives.pop("process start to ready")}
    context.report.picture(
        "scale",
        Curves("Resolving, connecting and a first call", "open connections", "µs", connects),
        Curves("A call", "open connections", "µs", calls),
        Curves("Starting a process", "registered targets", "µs", start),
        Curves("A target's life", "registered targets", "µs", lives, log_y=True),
    )


SUITE = Suite(
    "costs against connections and targets, up to 10,000",
    _run,
    runs=8,
    families="xs",
    options=("families", "pin"),
    scons_targets=PROBE_PROGRAMS,
)
