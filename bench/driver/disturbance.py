"""How much CPU time the host and other processes took while something was measured."""

import contextlib
import os
import resource
import time
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from .lab import usable_cpus
from .processes import cpu_seconds

_TICK = 1 / os.sysconf("SC_CLK_TCK")
# Of the elapsed time. Only a CPU with work to do loses any, so idle CPUs do not raise the limit.
_STEAL_SHARE = 0.05
_OTHERS_SHARE = 0.05  # Of the time of all usable CPUs.
# What rounding to ticks can add. Others' time is a difference of several rounded counters.
_STEAL_SLACK, _OTHERS_SLACK = 2 * _TICK, 4 * _TICK


@dataclass(frozen=True)
class Disturbance:
    """In seconds."""

    elapsed: float
    steal: float
    others: float
    cpus: int

    @property
    def severity(self) -> float:
        """1 at the limit."""
        return max(
            self.steal / (_STEAL_SHARE * self.elapsed + _STEAL_SLACK),
            self.others / (_OTHERS_SHARE * self.elapsed * self.cpus + _OTHERS_SLACK),
        )

    @property
    def too_much(self) -> bool:
        return self.severity > 1


@dataclass(frozen=True)
class Reading:
    """Running totals for the usable CPUs, in seconds."""

    clock: float
    cpus: int
    processes: float  # Of every process, ours included.
    interrupts: float  # Nobody is blamed for these: our own loopback traffic causes most.
    idle: float
    steal: float
    ours: float

    @staticmethod
    def parse(stat: str, cpus: Collection[int], clock: float, ours: float) -> "Reading":
        """`stat` is the text of /proc/stat."""
        rows = {row[0]: row[1:9] for row in map(str.split, stat.splitlines()) if row}
        every = {name for name in rows if name.startswith("cpu")} - {"cpu"}
        chosen = every & {f"cpu{number}" for number in cpus}
        if chosen == every:
            chosen = {"cpu"}  # The kernel's own sum is rounded only once.
        user, nice, system, idle, iowait, irq, softirq, steal = (
            _TICK * sum(int(rows[name][column]) for name in chosen) for column in range(8)
        )
        return Reading(
            clock, len(cpus), user + nice + system, irq + softirq, idle + iowait, steal, ours
        )

    def since(self, start: "Reading") -> Disturbance:
        elapsed = self.clock - start.clock
        steal = self.steal - start.steal
        # Busy time is sampled at each tick, so work that keeps step with the ticks is overcounted.
        # Idle time is exact on most kernels, and bounds it.
        not_busy = self.idle - start.idle + self.interrupts - start.interrupts + steal
        busy = min(self.processes - start.processes, elapsed * self.cpus - not_busy)
        return Disturbance(elapsed, steal, max(busy - (self.ours - start.ours), 0), self.cpus)


def own_cpu_seconds() -> float:
    """Of this process and its descendants, whether they live or have been reaped."""
    children: dict[int, list[tuple[int, float]]] = {}
    for pid in filter(str.isdecimal, os.listdir("/proc")):
        with contextlib.suppress(OSError), open(f"/proc/{pid}/stat", "rb") as stat:
            fields = stat.read().rpartition(b")")[2].split()
            its_reaped = _TICK * (int(fields[13]) + int(fields[14]))
            children.setdefault(int(fields[1]), []).append((int(pid), its_reaped))
    reaped = resource.getrusage(resource.RUSAGE_CHILDREN)
    total = 0.0
    family = [(os.getpid(), reaped.ru_utime + reaped.ru_stime)]
    while family:
        member, its_reaped = family.pop()
        family += children.pop(member, [])
        with contextlib.suppress(OSError):
            total += cpu_seconds(member) + its_reaped
    return total


def take_reading() -> Reading:
    ours = own_cpu_seconds()
    return Reading.parse(Path("/proc/stat").read_text(), usable_cpus(), time.monotonic(), ours)
