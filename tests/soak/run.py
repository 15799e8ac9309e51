"""Runs rounds of faults, checks between them, and prints the counts."""

import random
import time
from collections import Counter

from tests.soak import checks
from tests.soak.cast import Cast
from tests.soak.plan import Step, plan_round
from tests.soak.process import SUCCESS, SoakError
from tests.soak.roles import FINDER, TWINS, Role
from tests.soak.watches import Watches

_SECONDS_PER_ROUND = 60
_FEWEST_ROUNDS = 3
_MOST_SECONDS_TO_CATCH_UP = 0.25


class Soak:
    def __init__(self, cast: Cast, seed: int) -> None:
        self._cast = cast
        self._dice = random.Random(seed)
        self._ledger = checks.Ledger()
        self._watches = Watches(cast.everyone)
        self._faults: Counter[tuple[str, str]] = Counter()

    def run(self, seconds: int, faults: int) -> None:
        cast = self._cast
        cast.apply("start", FINDER)
        for twin in TWINS:
            self._start_twin(twin)
        for role in cast.roles.all:
            if role is not FINDER:
                cast.apply("start", role)
        checks.wait_for_recovery(cast, self._watches)
        errors_at_start = checks.errors_between_steady_processes(cast)

        rounds = max(_FEWEST_ROUNDS, seconds // _SECONDS_PER_ROUND)
        for number in range(1, rounds + 1):
            # The last finder lives through a third of the run, so that its growth can be seen.
            spare_finder = number > rounds - rounds // 3
            share = faults * number // rounds - self._faults.total()
            self._play(plan_round(self._dice, cast.roles, seconds / rounds, share, spare_finder))
            checks.wait_for_recovery(cast, self._watches)
            if errors := checks.errors_between_steady_processes(cast) - errors_at_start:
                raise SoakError(f"calls between steady processes failed: {dict(errors)}")
            with cast.at_rest():
                steady = [role for role in cast.roles.all if role.steady]
                self._ledger.take_stock(cast, [FINDER, *steady])
            print(f"round {number} of {rounds}: {self._faults.total()} faults so far", flush=True)
        self._wind_down()

    def _start_twin(self, twin: Role) -> None:
        self._cast.apply("start", twin)
        process = self._cast.current[twin]
        self._cast.wait_for(lambda: "" if process.instance else f"{process} has not registered")

    def _play(self, steps: list[Step]) -> None:
        start = time.monotonic()
        for step in steps:
            # A slow machine takes longer. Hurrying would kill processes that have barely started.
            start = max(start, time.monotonic() - step.time - _MOST_SECONDS_TO_CATCH_UP)
            time.sleep(max(0, start + step.time - time.monotonic()))
            self._cast.check()
            self._cast.apply(step.action, step.role)
            if step.action not in ("start", "resume"):
                self._faults[step.role.kind, step.action] += 1

    def _wind_down(self) -> None:
        cast = self._cast.roles
        for roles in (cast.callers, cast.daemons, cast.targets, TWINS, [FINDER]):
            for role in roles:
                self._cast.apply("terminate", role)
            self._cast.wait_for_departures()
        self._watches.judge_news()
        checks.check_offered_methods_were_known(self._cast)
        for process in self._cast.everyone:
            if process.child.returncode == 0:
                checks.check_every_call_ended(process)

    def print_counts(self) -> None:
        print(f"faults: {self._faults.total()}")
        for (kind, action), count in sorted(self._faults.items()):
            print(f"  {action} a {kind}: {count}")

        streams = [item for process in self._cast.everyone for item in process.streams.items()]
        outcomes = sum((stream.outcomes for _, stream in streams), Counter[int]())
        sent = sum(stream.sent for _, stream in streams)
        print(f"calls: {sent}")
        for code, count in sorted(outcomes.items()):
            print(f"  {'answered' if code == SUCCESS else f'failed with {code}'}: {count}")
        print(f"  pending when their caller was killed: {sent - outcomes.total()}")

        targets = sum(process.role.kind == "target" for process in self._cast.everyone)
        print(f"targets: {targets}, of which watchers heard of {len(self._watches.announced)}")
        for kind, count in sorted(self._watches.counts.items()):
            print(f"  {kind}: {count}")

        print("held after the first and the last round of each process that lived through several:")
        for process, history in self._ledger.history.items():
            first, last = history[0], history[-1]
            if len(history) > 1:
                print(
                    f"  {process.role.name:18}"
                    f"{first.descriptors:3} ->{last.descriptors:3} descriptors,"
                    f"{first.shared_mappings:2} ->{last.shared_mappings:2} shared mappings,"
                    f"{first.memory_kib:6} ->{last.memory_kib:6} KiB"
                )
