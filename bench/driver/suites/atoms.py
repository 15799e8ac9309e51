"""How the rate falls as a call carries more atoms."""

from ..context import Context, Suite
from ..families import family_label
from ..pair import OurPair, Workload
from ..plots import Curves


def _run(context: Context) -> None:
    counts = (0, 1, 25) if context.quick else (0, 1, 2, 5, 10, 15, 20, 25)

    def case(family: str, atoms: int) -> OurPair:
        flags = ("-n", str(atoms)) if atoms else ("-s", "0")
        work = Workload(family, context.calls, context.placement, flags)
        return OurPair(context.lab, context.build, work)

    results = context.measure(
        {f"{family} {n} atoms": case(family, n) for n in counts for family in context.families}
    )
    rates = {
        family_label(family): {n: results.median(f"{family} {n} atoms") for n in counts}
        for family in context.families
    }
    context.report.table(
        "Calls a second, 40 in flight:",
        ["Atoms", *rates],
        [[str(n), *(f"{rate[n]:,.0f}" for rate in rates.values())] for n in counts],
    )
    context.report.picture(
        "atoms",
        Curves("Rate against atoms", "atoms in a call", "calls a second", rates, log_x=False),
    )


SUITE = Suite(
    "the rate against atoms in a call",
    _run,
    runs=8,
    families="txpsi",
    options=("families", "calls", "pin"),
    in_process=True,
)
