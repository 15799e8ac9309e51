"""Round-trip times, rates by window and CPU time: polling or not, by callback or coroutine."""

from ..context import Context, Suite
from ..families import family_label
from ..flood import flood_cases, show_flood
from ..plots import OTHER, OURS, Bar, Bars, Curves, short_number
from ..probe import NO_POLLING, PROBE_PROGRAMS, Probe
from ..rounds import Case, Results

_POLLING = {"polling": {}, "no polling": NO_POLLING}
_STYLES = {"callbacks": (), "coroutines": ("--coroutines",)}
_WINDOWS = (1, 4, 16, 40, 200, 1000)
_PERCENTILES = {"p50": "p50_us", "p99": "p99_us", "p99.9": "p999_us"}


def _name(family: str, polling: str, style: str) -> str:
    return f"{family_label(family)}, {polling}, {style}"


def _tables(context: Context, results: Results, names: list[str], windows: list[int]) -> None:
    table = context.report.table
    table(
        "Round trip in µs, one call in flight:",
        ["Case", *_PERCENTILES],
        [[n, *(f"{results.median(n, key):.2f}" for key in _PERCENTILES.values())] for n in names],
    )
    table(
        "Calls a second, by calls in flight:",
        ["Case", *map(str, windows)],
        [[n, *(short_number(results.median(f"{n} {w}")) for w in windows)] for n in names],
    )
    columns = [(window, side) for window in (1, 40) for side in ("caller", "target")]
    table(
        "CPU time for a call in µs:",
        ["Case", *(f"{side}, {window} in flight" for window, side in columns)],
        [
            [n, *(f"{results.median(f'{n} {w}', f'{side}_cpu_us'):.3f}" for w, side in columns)]
            for n in names
        ],
    )


def _pictures(context: Context, results: Results, windows: list[int]) -> None:
    def rates(polling: str, style: str) -> Curves:
        series = {
            family_label(family): {
                w: results.median(f"{_name(family, polling, style)} {w}") for w in windows
            }
            for family in context.families
        }
        title = f"{style.capitalize()}, {polling}"
        return Curves(title, "calls in flight", "calls a second", series, log_y=True)

    def bar(family: str, polling: str, style: str) -> Bar:
        name = _name(family, polling, style)
        median, tail = (results.median(name, key) for key in ("p50_us", "p99_us"))
        caption = f"{short_number(median)} / {short_number(tail)}"
        label = f"{family_label(family)}, {polling}"
        return Bar(label, median, caption, OURS if polling == "polling" else OTHER, mark=tail)

    def round_trips(style: str) -> Bars:
        bars = [bar(family, polling, style) for family in context.families for polling in _POLLING]
        return Bars(f"Round trip, {style}", "µs: p50 (bar) and p99 (stroke)", bars, log_x=True)

    context.report.picture("latency", *map(round_trips, _STYLES))
    context.report.picture("windows", *(rates(p, style) for p in _POLLING for style in _STYLES))


def _run(context: Context) -> None:
    windows = [1, 40] if context.quick else list(_WINDOWS)
    names: list[str] = []
    cases: dict[str, Case] = {}
    for family in context.families:
        for polling, settings in _POLLING.items():
            probe = Probe(context, family, settings)
            for style, flags in _STYLES.items():
                name = _name(family, polling, style)
                names.append(name)
                cases[name] = probe.case("latency", "--seconds", context.seconds(0.25), *flags)
                for window in windows:
                    cases[f"{name} {window}"] = probe.case(
                        "rate", "--seconds", context.seconds(0.05), "--window", window, *flags
                    )
    floods = flood_cases(context)
    results = context.measure(cases | floods)
    _tables(context, results, names, windows)
    if floods:
        show_flood(context, results, list(floods))
    _pictures(context, results, windows)


SUITE = Suite(
    "latency percentiles, the rate by window, CPU time, and fairness under a flood",
    _run,
    runs=5,
    families="txps",
    options=("families", "pin"),
    scons_targets=PROBE_PROGRAMS,
)
