"""Takes samples in alternating rounds, so that a drifting machine favours no case."""

import statistics
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from .disturbance import Disturbance, Reading, take_reading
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


@dataclass(frozen=True)
class Round:
    disturbance: Disturbance
    kept: bool


class Results:
    """Every kept value, by case and by metric, and every round that was taken."""

    def __init__(self, repeats: int) -> None:
        self.repeats = repeats
        self.rounds: list[Round] = []
        self.values: dict[tuple[str, str], list[float]] = {}

    def add(self, case: str, sample: Sample) -> None:
        for metric, value in sample.items():
            self.values.setdefault((case, metric), []).append(value)

    def median(self, case: str, metric: str = "rate") -> float:
        return statistics.median(self.values[case, metric])

    def ratio(self, case: str, base: str, metric: str = "rate") -> float:
        return self.median(case, metric) / self.median(base, metric)


def _take_round(
    cases: Mapping[str, Case], progress: str, read: Callable[[], Reading]
) -> tuple[dict[str, Sample], Disturbance]:
    on_terminal = sys.stderr.isatty()
    if not on_terminal:
        print(progress, file=sys.stderr)
    unready = list(cases.values())
    while unready := [case for case in unready if not case.prepare()]:
        interruptions.sleep(0.01)
    samples = {}
    start = read()
    for name, case in cases.items():
        if on_terminal:
            print(f"\r\033[K{progress}: {name}", end="", file=sys.stderr, flush=True)
        try:
            samples[name] = case.measure()
        except BenchError as error:
            raise BenchError(f"{name}: {error}") from error
        finally:
            if on_terminal:
                print("\r\033[K", end="", file=sys.stderr, flush=True)
    return samples, read().since(start)


def alternate(
    cases: Mapping[str, Case],
    runs: int,
    most_repeats: int,
    read: Callable[[], Reading] = take_reading,
) -> Results:
    """Measures each case once a round, and throws the first of the `runs` rounds away.

    Disturbed rounds are made up for by at most `most_repeats` more, and the calmest are kept.
    """
    taken = [_take_round(cases, f"Round {n} of {runs}", read) for n in range(1, runs + 1)]
    for repeat in range(1, most_repeats + 1):
        if sum(not disturbance.too_much for _, disturbance in taken[1:]) == runs - 1:
            break
        taken.append(_take_round(cases, f"Repeat {repeat} of at most {most_repeats}", read))
    calmest = sorted(range(1, len(taken)), key=lambda index: taken[index][1].severity)[: runs - 1]
    results = Results(repeats=len(taken) - runs)
    for index, (samples, disturbance) in enumerate(taken):
        results.rounds.append(Round(disturbance, kept=index in calmest))
        if index in calmest:
            for name, sample in samples.items():
                results.add(name, sample)
    return results
