"""What deadlines and coroutines cost, beside plain callbacks, on calls like the RIB's."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..context import Context, Suite
from ..families import family_label
from ..goals import Goal, show_goals
from ..plots import OTHER, OURS, Bar, Bars, short_number
from ..probe import PROBE_PROGRAMS, Probe
from ..rounds import Case, Results


@dataclass(frozen=True)
class _Style:
    label: str
    flags: tuple[str, ...] = ()
    target: str = "serve-routes"
    wanted: float | None = None  # On s, as a share of plain callbacks.

    def case_name(self, family: str) -> str:
        return f"{family_label(family)}, {self.label}"


_PLAIN = _Style("plain callbacks")
_STYLES = (
    _PLAIN,
    _Style("callbacks with a deadline", ("--timeout", "5"), wanted=0.8),
    _Style("coroutines", ("--coroutines",), wanted=0.55),
    _Style("coroutines with a deadline", ("--coroutines", "--timeout", "5")),
    _Style("callbacks to a co_serve handler", target="co-serve-routes", wanted=0.5),
)


def _cases(context: Context, family: str) -> dict[str, Case]:
    probes = {name: Probe(context, family, target=(name,)) for name in {s.target for s in _STYLES}}
    rate = ("rate", "--routes", "--seconds", context.seconds(0.15))
    return {s.case_name(family): probes[s.target].case(*rate, *s.flags) for s in _STYLES}


def _share(results: Results, style: _Style, family: str) -> float:
    return results.ratio(style.case_name(family), _PLAIN.case_name(family))


def _figures(results: Results, style: _Style, family: str) -> str:
    rate = results.median(style.case_name(family))
    return f"{short_number(rate)} ({_share(results, style, family):.2f})"


def _bars(results: Results, families: Sequence[str]) -> Bars:
    bars = [
        Bar(
            style.case_name(family),
            results.median(style.case_name(family)),
            _figures(results, style, family),
            OTHER if style is _PLAIN else OURS,
        )
        for family in families
        for style in _STYLES
    ]
    return Bars("Ways to call and to serve", "calls a second (share of plain callbacks)", bars)


def _run(context: Context) -> None:
    families = context.families
    results = context.measure(
        {name: case for family in families for name, case in _cases(context, family).items()}
    )
    context.report.table(
        "Calls a second, and their share of plain callbacks', 40 in flight:",
        ["Style", *map(family_label, families)],
        [[style.label, *(_figures(results, style, f) for f in families)] for style in _STYLES],
    )
    if "s" in families:
        goals = [Goal(s.label, _share(results, s, "s"), s.wanted) for s in _STYLES if s.wanted]
        show_goals(context.report, "On s, over plain callbacks:", goals)
    context.report.picture("styles", _bars(results, families))


SUITE = Suite(
    "deadlines, coroutines and co_serve beside plain callbacks",
    _run,
    runs=12,
    families="xs",
    options=("families", "pin"),
    scons_targets=PROBE_PROGRAMS,
)
