"""What must hold between rounds of faults, and at the end."""

import time
from collections import Counter
from functools import partial

from tests.soak.cast import Cast
from tests.soak.process import PARTNER_FAILED, Process, SoakError, Usage
from tests.soak.roles import FAMILIES, Role
from tests.soak.watches import Watches

# Room for the allocator's own drift. In ten minutes, a leak of 8 bytes a call is past it.
MEMORY_ALLOWANCE_KIB = 1024


def wait_for_recovery(cast: Cast, watches: Watches) -> None:
    """Every caller must know just who lives, and reach each on the family that it offers."""
    cast.wait_for_departures()
    calm_from = time.monotonic()
    living = {cast.current[role] for role in cast.roles.targets}

    def complaint() -> str:
        watches.judge_news()
        check_offered_methods_were_known(cast)
        for caller in (cast.current[role] for role in cast.roles.callers):
            if disagreement := watches.disagreement(caller, living):
                return disagreement
            for target in cast.roles.targets:
                stream = caller.streams.get(target.name)
                if stream is None or stream.working_at < calm_from:
                    return f"{caller} does not reach every method of {target.name}: {stream}"
                if stream.family != FAMILIES[target.family]:
                    return f"{caller} reaches {target.name} on '{stream.family}'"
        for daemon in (cast.current[role] for role in cast.roles.daemons):
            for name in ("twin", *daemon.role.neighbours):
                stream = daemon.streams.get(name)
                if stream is None or stream.working_at < calm_from:
                    return f"{daemon} does not reach {name}: {stream}"
        return ""

    cast.wait_for(complaint)


def check_offered_methods_were_known(cast: Cast) -> None:
    for process in cast.everyone:
        while process.unknown_methods:
            name, error = process.unknown_methods.pop()
            target = cast.roles.by_name[name]
            port_may_have_changed_hands = target.family == "t" and not target.steady
            if not port_may_have_changed_hands:
                raise SoakError(f"{process} called a method that {name} offers, and got {error}")


def errors_between_steady_processes(cast: Cast) -> Counter[str]:
    """Neither end ever dies or stops for long, so no fault elsewhere may cost them a call."""
    errors: Counter[str] = Counter()
    for caller in (role for role in cast.roles.callers if role.steady):
        for target in (role for role in cast.roles.targets if role.steady):
            stream = cast.current[caller].streams[target.name]
            errors[target.name] += stream.casualties
            if cast.roles.by_name[target.partner].steady:
                errors[f"{target.name} to {target.partner}"] += stream.outcomes[PARTNER_FAILED]
    return errors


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
        uses_more_memory = now.memory_kib > first.memory_kib + MEMORY_ALLOWANCE_KIB
        has_grown = (
            now.descriptors > first.descriptors
            or now.shared_mappings > first.shared_mappings
            # A sanitizer keeps freed memory, and looks for leaks itself when the process exits.
            or (uses_more_memory and not process.is_sanitized())
        )
        return f"{process} has grown from {first} to {now}" if has_grown else ""


def check_every_call_ended(caller: Process) -> None:
    for target, stream in caller.streams.items():
        if stream.sent != stream.outcomes.total():
            raise SoakError(f"{caller} lost calls to {target} without an error: {stream}")
