"""Takes samples in alternating rounds, so that a drifting machine favours no case."""

import statistics
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping

from .errors import BenchError
from .interruptions import interruptions

Sample = Mapping[str, float]


class Case(ABC):
    """One of the things compared."""

    def prepare(self) -> bool:
        """Polled before each round until it is true, so that slow starts overlap."""
        return True

    @abstractmethod
    def measure(self) -> Sample:
        """Runs once, and uses no CPU afterwards."""


class Plain(Case):
    """A case that is only a function."""

    def __init__(self, function: Callable[[], Sample]) -> None:
        self._function = function

    def measure(self) -> Sample:
        return self._function()


class Results:
    """Every kept value, by case and by metric."""

    def __init__(self) -> None:
        self.values: dict[tuple[str, str], list[float]] = {}

    def add(self, case: str, sample: Sample) -> None:
        for metric, value in sample.items():
            self.values.setdefault((case, metric), []).append(value)

    def median(self, case: str, metric: str = "rate") -> float:
        return statistics.median(self.values[case, metric])

    def ratio(self, case: str, base: str, metric: str = "rate") -> float:
        return self.median(case, metric) / self.median(base, metric)


def alternate(cases: Mapping[str, Case], runs: int) -> Results:
    """Measures each case once a round, and throws the first of the `runs` rounds away."""
    results = Results()
    on_terminal = sys.stderr.isatty()
    for number in range(1, runs + 1):
        progress = f"Round {number} of {runs}"
        if not on_terminal:
            print(progress, file=sys.stderr)
        unready = list(cases.values())
        while unready := [case for case in unready if not case.prepare()]:
            interruptions.sleep(0.01)
        for name, case in cases.items():
            if on_terminal:
                print(f"\r\033[K{progress}: {name}", end="", file=sys.stderr, flush=True)
            try:
                sample = case.measure()
            except BenchError as error:
                raise BenchError(f"{name}: {error}") from error
            finally:
                if on_terminal:
                    print("\r\033[K", end="", file=sys.stderr, flush=True)
            if number > 1:
                results.add(name, sample)
    return results
