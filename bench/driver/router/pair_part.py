"""XORP's own test_xrl_sender and test_xrl_receiver."""

from collections.abc import Sequence

from ..context import Context
from ..goals import Goal, show_goals
from ..pair import StockPair, Workload
from ..plots import Bar, Bars, short_number
from .sides import Side

_WORK = "pair"
_GOALS = {"x": 8.0, "s": 15.0}
_NO_SLOWER = 1.0


def run(context: Context, sides: Sequence[Side]) -> None:
    report = context.report
    report.say(f"XORP's test pair, {context.calls:,} calls in a run.")
    cases = {
        side.case(_WORK): StockPair(
            context.lab,
            side.xorp,
            Workload(side.family, context.calls, context.placement, launcher=side.launcher),
        )
        for side in sides
    }
    results = context.measure(cases, _WORK)
    for pair in cases.values():
        pair.stop()  # Its sender would go on calling while the next part is measured.

    report.say("Calls a second:")
    report.ministat(list(cases))
    stock = sides[0].case(_WORK)
    goals, bars = [], []
    for side, case in zip(sides, cases, strict=True):
        caption = short_number(results.median(case))
        if side.launcher:
            gain = results.ratio(case, stock)
            basis = f"{caption} / {short_number(results.median(stock))}"
            goals.append(Goal(case, gain, _GOALS.get(side.family, _NO_SLOWER), basis=basis))
            caption += f", {gain:.1f}x"
        bars.append(Bar(side.name, results.median(case), caption, side.colour))
    show_goals(report, "Calls a second, adapted over stock:", goals)
    report.picture("router-pair", Bars("XORP's own test pair", "calls a second", bars))
