"""The default suite: the pair's rate on each family, judged by ministat."""

from ..context import Context, Suite
from ..families import STOCK_FAMILIES, family_name
from ..goals import Goal, show_goals
from ..pair import OurPair, StockPair, Workload
from ..plots import OTHER, OURS, REFERENCE, Bar, Bars, short_number
from ..rounds import Case, Results


def _stock_base(family: str) -> str:
    """Stock XORP has only t and x, so the other families stand beside its faster one."""
    return family if family in STOCK_FAMILIES else "x"


def _cases(context: Context) -> dict[str, Case]:
    def work(family: str) -> Workload:
        return Workload(family, context.calls, context.placement, context.sender_flags)

    cases: dict[str, Case] = {}
    for family in context.families:
        stock = _stock_base(family)
        if context.xorp and f"xorp {stock}" not in cases:
            cases[f"xorp {stock}"] = StockPair(context.lab, context.xorp, work(stock))
        if context.against:
            cases[f"other {family}"] = OurPair(context.lab, context.against, work(family))
        cases[family] = OurPair(context.lab, context.build, work(family))
    return cases


def _row(context: Context, results: Results, family: str) -> dict[str, str]:
    row = {"XORP_PF": family, "Family": family_name(family)}
    row["Calls/s"] = f"{results.median(family):,.0f}"
    if context.xorp:
        stock = _stock_base(family)
        row["Stock XORP"] = f"{stock}: {results.median(f'xorp {stock}'):,.0f}"
        row["Over stock"] = f"{results.ratio(family, f'xorp {stock}'):.1f}x"
    if context.against:
        other = f"other {family}"
        row["Other build"] = f"{results.median(other):,.0f}"
        row["Over other"] = f"{results.ratio(family, other):.2f}x"
        row["Difference"] = "proven" if context.report.rates_differ(other, family) else "not proven"
    return row


def _judges_tls(context: Context) -> bool:
    return {"t", "tls"} <= set(context.families) and not context.sender_flags


def _large_cases(context: Context) -> dict[str, Case]:
    """The sender's scenario 2 has calls of 1.4 kB."""
    return {
        f"{family} 1.4 kB": OurPair(
            context.lab,
            context.build,
            Workload(family, context.calls, context.placement, ["-s", "2"]),
        )
        for family in ("t", "tls")
    }


def _show_cost_of_tls(context: Context, results: Results) -> None:
    context.report.ministat(["t 1.4 kB", "tls 1.4 kB"])
    goals = [
        Goal("tls over t", results.ratio("tls", "t"), 0.7),
        Goal("tls over t, 1.4 kB calls", results.ratio("tls 1.4 kB", "t 1.4 kB"), 0.5),
    ]
    show_goals(context.report, "Goals:", goals)


def _run(context: Context) -> None:
    cases = _cases(context)
    results = context.measure(cases | (_large_cases(context) if _judges_tls(context) else {}))
    report = context.report
    stock = [name for name in cases if name.startswith("xorp ")]
    report.ministat([*stock, *context.families])
    if context.against:
        for family in context.families:
            report.ministat([f"other {family}", family])
    rows = [_row(context, results, family) for family in context.families]
    report.table(
        f"Medians of {context.runs - 1} runs of {context.calls:,} calls:",
        list(rows[0]),
        [list(row.values()) for row in rows],
    )
    if _judges_tls(context):
        _show_cost_of_tls(context, results)
    bars = [
        Bar(
            name,
            results.median(name),
            short_number(results.median(name)),
            OURS if name in context.families else OTHER if name in stock else REFERENCE,
        )
        for name in cases
    ]
    report.picture("compare", Bars("Rate by family", "calls a second", bars))


SUITE = Suite(
    "the pair's rate by family, with ministat's verdict",
    _run,
    runs=20,
    families="tx",
    options=("families", "calls", "sender-flags", "pin", "xorp", "against"),
    in_process=True,
)
