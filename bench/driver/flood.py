"""What a flood of calls to a slow handler costs the target's timers, and a quiet caller."""

from functools import partial

from .context import Context
from .families import family_label
from .goals import Goal, show_goals
from .probe import Probe
from .rounds import Case, Plain, Results, Sample

_FAMILIES = ("x", "s")
_HANDLER_MICROSECONDS = (20, 100)
_CALLERS = 10
_LONGEST_GAP_MILLISECONDS = 30
# The flood is ended after each sample. This only bounds one that is left behind.
_LONGEST_FLOOD_SECONDS = 60


def _sample(probe: Probe, handler_us: int, seconds: float) -> Sample:
    with probe.beside("flood", "--count", _CALLERS, "--seconds", _LONGEST_FLOOD_SECONDS):
        return probe.run("bystander", "--handler-us", handler_us, "--seconds", seconds)


def flood_cases(context: Context) -> dict[str, Case]:
    cases: dict[str, Case] = {}
    for family in (family for family in context.families if family in _FAMILIES):
        probe = Probe(context, family, target=("serve-slowly",))
        for handler_us in _HANDLER_MICROSECONDS:
            name = f"{family_label(family)}, flood, {handler_us} us handler"
            cases[name] = Plain(partial(_sample, probe, handler_us, context.seconds(1)))
    return cases


def show_flood(context: Context, results: Results, names: list[str]) -> None:
    def worst_ms(name: str, metric: str) -> float:
        return max(results.values[name, metric]) / 1000

    context.report.table(
        f"Under a flood from {_CALLERS} callers, in ms; longest and worst are of all kept rounds:",
        ["Case", "Longest gap of a 10 ms timer", "Quiet caller's p50", "Its worst"],
        [
            [
                name,
                f"{worst_ms(name, 'timer_gap_us'):.2f}",
                f"{results.median(name, 'p50_us') / 1000:.2f}",
                f"{worst_ms(name, 'worst_us'):.2f}",
            ]
            for name in names
        ],
    )
    goals = [
        Goal(
            name,
            worst_ms(name, "timer_gap_us"),
            _LONGEST_GAP_MILLISECONDS,
            at_most=True,
            unit=" ms",
            basis="the timer's longest gap",
        )
        for name in names
    ]
    show_goals(context.report, "Targets:", goals)
