"""Calls that change from one to the next, as a real router's do, beside stock XORP."""

from ..builds import Build
from ..context import Context, Suite
from ..errors import BenchError
from ..families import STOCK_FAMILIES, family_label
from ..finder import Finder
from ..goals import Goal, show_goals
from ..plots import OTHER, OURS, Bar, Bars, short_number
from ..probe import PROBE_PROGRAMS, Probe, parse_result
from ..processes import Command
from ..rounds import Case, Plain, Results, Sample

_SECONDS = 0.2


def _stock_base(family: str) -> str:
    return "xorp t" if family in ("t", "tls") else "xorp x"


def _stock_case(context: Context, xorp: Build, family: str) -> Case:
    program = context.build.find("bench_xorp")
    if program is None:
        raise BenchError(
            "--xorp needs bench_xorp, which `scons xorp=DIR bench` builds in libxipc's source"
        )
    lab, finder = context.lab, Finder(context.lab, xorp)
    settings = {**finder.settings, "XORP_PF": family}
    target = lab.start([program, "serve"], settings, context.placement.target)
    finder.wait_for("finder://bench/routes/0.1/add_route4", target)

    def measure() -> Sample:
        command: Command = [program, "mixed", "--seconds", str(context.seconds(_SECONDS))]
        caller = lab.start(command, settings, context.placement.caller)
        return {"rate": float(parse_result(caller.finish())["rate"])}

    return Plain(measure)


def _cases(context: Context) -> dict[str, Case]:
    cases = {
        f"xorp {family}": _stock_case(context, xorp, family)
        for family in STOCK_FAMILIES
        if (xorp := context.xorp)
    }
    length = ("--seconds", context.seconds(_SECONDS))
    for family in context.families:
        probe = Probe(context, family, target=("serve-routes",))
        cases[family] = probe.case("mixed", *length)
        cases[f"{family} one"] = probe.case("in-turn", "--count", 1, *length)
        cases[f"{family} four"] = probe.case("in-turn", "--count", 4, *length)
    return cases


def _row(context: Context, results: Results, family: str) -> dict[str, str]:
    row = {"Family": family_label(family), "Calls/s": f"{results.median(family):,.0f}"}
    if context.xorp:
        row["Stock XORP"] = f"{results.median(_stock_base(family)):,.0f}"
        row["Over stock"] = f"{results.ratio(family, _stock_base(family)):.1f}x"
    return row


def _run(context: Context) -> None:
    report, families = context.report, context.families
    cases = _cases(context)
    results = context.measure(cases)
    stock = [name for name in cases if name.startswith("xorp ")]
    report.ministat([*stock, *families])
    rows = [_row(context, results, family) for family in families]
    report.table(
        "The calls of a router that loads and drops a table, 40 in flight:",
        list(rows[0]),
        [list(row.values()) for row in rows],
    )
    goals = []
    for family in families:
        pair = (f"{family} four", f"{family} one")
        basis = " / ".join(short_number(results.median(case)) for case in pair)
        goals.append(Goal(family_label(family), results.ratio(*pair), 0.9, basis=basis))
    show_goals(report, "Four methods in turn, over one:", goals)
    bars = [
        Bar(
            name,
            results.median(name),
            short_number(results.median(name)),
            OTHER if name in stock else OURS,
        )
        for name in [*stock, *families]
    ]
    report.picture("mixed", Bars("A router's mix of calls", "calls a second", bars))


SUITE = Suite(
    "the calls that BGP, the RIB and the FEA exchange, beside stock XORP",
    _run,
    runs=12,
    families="xts",
    options=("families", "pin", "xorp"),
    scons_targets=PROBE_PROGRAMS,
    stock_targets=("build/bin/bench_xorp",),
)
