"""What every suite is given, and what the command line knows of a suite."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from .builds import Build
from .capture import Recording
from .lab import Lab, Placement
from .report import Report
from .rounds import Case, Results, alternate

PAIR_PROGRAMS = tuple(
    f"build/bin/{name}" for name in ("xorp_finder", "test_xrl_sender", "test_xrl_receiver")
)


@dataclass(frozen=True)
class Context:
    lab: Lab
    report: Report
    build: Build
    xorp: Build | None
    against: Build | None
    families: Sequence[str]
    runs: int
    calls: int
    sender_flags: Sequence[str]
    placement: Placement
    quick: bool
    # These are empty or None where the suite's own default holds.
    parts: Sequence[str]
    prefixes: int | None
    per_update: Sequence[int]
    fea: str | None
    recording: Recording | None = None

    def measure(self, cases: Mapping[str, Case], part: str = "") -> Results:
        """Runs the rounds and keeps their samples. A suite that calls it again names each part."""
        results = alternate(cases, self.runs, most_repeats=0 if self.quick else self.runs - 1)
        self.report.keep(results, part)
        return results

    def scaled(self, count: int) -> int:
        """An amount of work, cut down under --quick."""
        return max(count // 50, 1) if self.quick else count

    def seconds(self, full: float) -> float:
        """The length of a timed run, cut down under --quick."""
        return full / 20 if self.quick else full


@dataclass(frozen=True)
class Suite:
    summary: str
    run: Callable[[Context], None]
    runs: int
    families: str
    options: Sequence[str]  # Those that it takes, of the ones that not every suite can honour.
    scons_targets: Sequence[str] = PAIR_PROGRAMS
    in_process: bool = False  # Whether it can measure the family i.
    adapts_xorp: bool = False  # If so, it needs --xorp, and scons builds for that XORP.
    stock_targets: Sequence[str] = ()  # What scons builds on XORP's libraries, given --xorp.
