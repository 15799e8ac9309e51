"""The project's speed targets, shown as measured beside wanted. A miss is not an error."""

from collections.abc import Sequence
from dataclasses import dataclass

from .report import Report
from .rounds import Results


@dataclass(frozen=True)
class Goal:
    label: str
    measured: float
    wanted: float
    at_most: bool = False
    unit: str = "x"
    basis: str = ""  # The figures that `measured` came from.

    @classmethod
    def of_ratio(
        cls, results: Results, label: str, metric: str, cases: tuple[str, str], wanted: float
    ) -> "Goal":
        """The first case's median over the second's must be at least `wanted`."""
        basis = " / ".join(f"{results.median(case, metric):.2f}" for case in cases)
        return cls(label, results.ratio(*cases, metric), wanted, basis=basis)

    @property
    def met(self) -> bool:
        return self.measured <= self.wanted if self.at_most else self.measured >= self.wanted


def show_goals(report: Report, caption: str, goals: Sequence[Goal]) -> None:
    rows = [
        [
            goal.label,
            goal.basis,
            f"{goal.measured:.{2 if goal.measured % 1 else 0}f}{goal.unit}",
            f"at {'most' if goal.at_most else 'least'} {goal.wanted:g}{goal.unit}",
            "yes" if goal.met else "NO",
        ]
        for goal in goals
    ]
    report.table(caption, ["Target", "From", "Measured", "Wanted", "Met"], rows)
