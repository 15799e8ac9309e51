"""test_xrl_sender and test_xrl_receiver as cases, ours and stock XORP's.

Both kinds are judged by the receiver's "Received" line, since the stock sender prints no rate.
"""

import re
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from .builds import Build
from .errors import BenchError
from .families import check_family
from .finder import Finder
from .inspection import check_adapted
from .lab import Lab, Placement
from .processes import Process
from .rounds import Case, Sample

_RECEIVED = re.compile(r"Received (\d+) XRLs; delta_time = \S+ secs; speed = ([\d.]+) XRLs/s")


@dataclass(frozen=True)
class Workload:
    """What a pair is asked to do."""

    family: str
    calls: int
    placement: Placement
    flags: Sequence[str] = ()
    settings: Mapping[str, str] = field(default_factory=dict)
    launcher: Path | None = None  # xipc_run, to adapt a stock pair.

    @property
    def one_process(self) -> bool:
        return self.family == "i" or "-r" in self.flags


class _Pair(Case):
    """Each pair has a finder of its own, because all receivers register the same class."""

    def __init__(self, lab: Lab, build: Build, work: Workload) -> None:
        self._lab = lab
        self._work = work
        self._sender_program = build.program("test_xrl_sender")
        self._finder = Finder(lab, build)
        self._settings = {
            **self._finder.settings,
            **work.settings,
            **lab.family_settings(work.family),
        }
        self._receiver: Process | None = None
        if not work.one_process:
            self._receiver = lab.start(
                [build.program("test_xrl_receiver")],
                self._settings,
                work.placement.target,
                work.launcher,
            )
            method = "finder://test_xrl_receiver/test_xrls/0.1/add_xrl0"
            self._finder.wait_for(method, self._receiver)

    def _start_sender(self, *more_flags: str) -> Process:
        work = self._work
        flags = ["-N", str(work.calls), *work.flags, *more_flags]
        if work.one_process and "-r" not in flags:
            flags.append("-r")
        return self._lab.start(
            [self._sender_program, *flags], self._settings, work.placement.caller, work.launcher
        )

    def _parse(self, line: str) -> Sample:
        match = _RECEIVED.match(line)
        if not match or int(match[1]) != self._work.calls:
            raise BenchError(f"expected a rate for {self._work.calls} calls, not '{line}'")
        return {"rate": float(match[2])}


class OurPair(_Pair):
    """A sample is the second run of a new sender; the first resolves and connects."""

    def measure(self) -> Sample:
        return self.collect(self.launch(runs=2))[-1]

    def launch(self, runs: int) -> Process:
        return self._start_sender("--runs", str(runs))

    def collect(self, sender: Process) -> list[Sample]:
        """Waits for a launched sender, and returns each of its runs."""
        lines = sender.finish()
        sent = [line for line in lines if line.startswith("Sent ")]
        for line in sent:
            check_family(self._work.family, line.rpartition("family = ")[2])
        if self._receiver:
            lines = [self._receiver.read_line("Received ") for _ in sent]
        runs = [self._parse(line) for line in lines if line.startswith("Received ")]
        if not runs:
            raise BenchError(f"{sender.name} reported no run")
        return runs


class StockPair(_Pair):
    """The stock sender idles for a second before each run, and quits 20 s after its first.

    The receiver is held with SIGSTOP between samples. The idle second then passes while other cases
    run, and the sender sleeps on the call that starts the receiver's clock. It is replaced before
    it quits, and a new sender's first run is thrown away.
    """

    _LIFE_SECONDS = 20.0

    def __init__(self, lab: Lab, build: Build, work: Workload) -> None:
        super().__init__(lab, build, work)
        self._sender: Process | None = None
        self._quits_at: float | None = None  # Unknown until the sender's first run is over.
        self._run_seconds = 0.0

    def prepare(self) -> bool:
        if self._sender is None or self._time_left() < self._LIFE_SECONDS / 2:
            self._sender = self._replace_sender()
        if self._quits_at is None:
            self._sender.check_running()
            # With -r, the first output may come before the run is over; _take_run then waits.
            if (self._receiver or self._sender).has_output():
                self._take_run(self._sender)
        return self._quits_at is not None

    def measure(self) -> Sample:
        if self._sender is None or self._time_left() < 1 + 2 * self._run_seconds:
            self._sender = self._replace_sender()
            self._take_run(self._sender)
        return self._take_run(self._sender)

    def stop(self) -> None:
        for process in (self._sender, self._receiver, self._finder):
            if process:
                process.stop()

    def _time_left(self) -> float:
        return self._LIFE_SECONDS if self._quits_at is None else self._quits_at - time.monotonic()

    def _replace_sender(self) -> Process:
        if self._sender:
            self._sender.stop()
        if self._receiver:
            self._receiver.resume()
        self._quits_at = None
        return self._start_sender()

    def _take_run(self, sender: Process) -> Sample:
        receiver = self._receiver or sender
        receiver.resume()
        sample = self._parse(receiver.read_line("Received ", needs=sender))
        self._run_seconds = self._work.calls / sample["rate"]
        if self._quits_at is None:
            self._quits_at = time.monotonic() + self._LIFE_SECONDS
            if self._work.launcher:
                ends = ("test_xrl_sender", "test_xrl_receiver")
                check_adapted(self._finder, *ends, self._work.family)
        time.sleep(0.01)  # Lets the last reply out, which starts the idle second.
        receiver.pause()
        return sample
