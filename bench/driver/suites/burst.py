"""Many short connections, opened on schedule whether or not the earlier ones are done."""

from ..context import Context, Suite
from ..families import family_label
from ..goals import Goal, show_goals
from ..plots import Bar, Bars, short_number
from ..probe import PROBE_PROGRAMS, Probe

_CONNECTIONS = 30_000
_PER_SECOND = 3_000
_PERCENTILES = {"p50": "p50_us", "p99": "p99_us", "p99.9": "p999_us"}


def _run(context: Context) -> None:
    count = context.scaled(_CONNECTIONS)
    arguments = ("burst", "--count", count, "--per-second", _PER_SECOND)
    cases = {family_label(f): Probe(context, f).case(*arguments) for f in context.families}
    results = context.measure(cases)
    total = count * (context.runs - 1)

    context.report.table(
        f"Bursts of {count:,} connections at {_PER_SECOND:,} a second; µs from start to reply:",
        ["Family", "Connections/s", *_PERCENTILES],
        [
            [
                name,
                f"{results.median(name):,.0f}",
                *(f"{results.median(name, key):,.0f}" for key in _PERCENTILES.values()),
            ]
            for name in cases
        ],
    )
    errors = {
        (name, metric.removeprefix("errors_").replace("_", " ")): sum(values)
        for (name, metric), values in results.values.items()
        if metric.startswith("errors_")
    }
    if errors:
        rows = [[*where, f"{number:,.0f}"] for where, number in errors.items()]
        context.report.table("Errors by kind:", ["Family", "Kind", "Count"], rows)
    goals = [
        Goal(f"{name} errors", sum(results.values[name, "errors"]), 0, True, "", f"{total:,} calls")
        for name in cases
    ]
    # A burst that fell behind its schedule was a gentler one.
    goals += [
        Goal(f"{name} pace", results.median(name) / _PER_SECOND, 0.98, basis="of the schedule")
        for name in cases
    ]
    show_goals(context.report, "Targets:", goals)
    bars = [
        Bar(f"{name} {label}", results.median(name, key), short_number(results.median(name, key)))
        for name in cases
        for label, key in _PERCENTILES.items()
    ]
    context.report.picture("burst", Bars("A short connection, from start to reply", "µs", bars))


SUITE = Suite(
    "30,000 short connections at 3,000 a second",
    _run,
    runs=4,
    families="x",
    options=("families", "pin"),
    scons_targets=PROBE_PROGRAMS,
)
