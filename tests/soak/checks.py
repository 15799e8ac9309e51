"""What must hold between rounds of faults, and at the end."""

from collections import Counter
from functools import partial

from tests.soak.cast import Cast
from tests.soak.plan import CALLERS, FAMILIES, TARGETS, Role
from tests.soak.process import METHODS, SUCCESS, Process, SoakError, Usage

# Room for the allocator's own drift. In ten minutes, a leak of 8 bytes a call is past it.
MEMORY_ALLOWANCE_KIB = 1024


def wait_for_recovery(cast: Cast) -> None:
    """Every caller must again know every target, and reach it on the family that it offers."""
    cast.wait_for_departures()
    callers = [cast.current[role] for role in CALLERS]
    before = {caller: caller.streams for caller in callers}

    def complaint() -> str:
        for caller in callers:
            if caller.targets_alive != len(TARGETS):
                return f"{caller} knows of {caller.targets_alive} targets, not {len(TARGETS)}"
            for target in TARGETS:
                now, then = caller.streams[target.name], before[caller].get(target.name)
                if now.outcomes[SUCCESS] <= (then.outcomes[SUCCESS] if then else 0):
                    return f"{caller} does not reach {target.name}: {now}"
                # Until a method has been resolved, a finder's death rightly fails calls to it.
                if now.methods_answered < METHODS:
                    return f"{caller} has yet to use every method of {target.name}: {now}"
                if now.family != FAMILIES[target.family]:
                    return f"{caller} reaches {target.name} on '{now.family}'"
        return ""

    cast.wait_for(complaint)


def errors_between_steady_processes(cast: Cast) -> Counter[str]:
    """Neither end ever dies or stops for long, so no fault elsewhere may cost them a call."""
    return Counter(
        {
            target.name: cast.current[caller].streams[target.name].errors
            for caller in CALLERS
            for target in TARGETS
            if caller.steady and target.steady
        }
    )


class Ledger:
    """What each process held at the end of each round that it lived through."""

    def __init__(self) -> None:
        self.history: dict[Process, list[Usage]] = {}

    def take_stock(self, cast: Cast, roles: list[Role]) -> None:
        """Old connections take a moment to close and buffers to shrink, so growth has to last."""
        for role in roles:
            process = cast.current[role]
            cast.wait_for(partial(self._growth_of, process))
            self.history.setdefault(process, []).append(process.usage())

    def _growth_of(self, process: Process) -> str:
        now = process.usage()
        first = self.history.get(process, [now])[0]
        has_grown = (
            now.descriptors > first.descriptors
            or now.shared_mappings > first.shared_mappings
            or now.memory_kib > first.memory_kib + MEMORY_ALLOWANCE_KIB
        )
        return f"{process} has grown from {first} to {now}" if has_grown else ""


def check_every_call_ended(caller: Process) -> None:
    for target, stream in caller.streams.items():
        if stream.sent != stream.outcomes.total():
            raise SoakError(f"{caller} lost calls to {target} without an error: {stream}")
