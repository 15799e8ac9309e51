"""Sets what watchers have heard against what the driver really did to each process."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from tests.soak.process import Event, Process, SoakError
from tests.soak.roles import FINDER

# A watcher gives a target 3 s to register with a new finder. One that is stopped for much of that
# time cannot be told from a dead one.
_SECONDS_STOPPED_TO_GO_MISSING = 1.5
_SECONDS_TO_REJOIN = 2
_SECONDS_FOR_NEWS_TO_SPREAD = 5


class Watches:
    def __init__(self, everyone: Sequence[Process]) -> None:
        """`everyone` is the live list of all processes so far."""
        self.counts: Counter[str] = Counter()
        self.announced: set[Process] = set()
        self._everyone = everyone
        self._views: defaultdict[Process, set[Process]] = defaultdict(set)

    def judge_news(self) -> None:
        """Raises SoakError for any event since the last time that is false or out of turn."""
        by_instance = {process.instance: process for process in self._everyone}
        for watcher in self._everyone:
            events, watcher.events = watcher.events, []
            for event in events:
                target = by_instance.get(event.instance) or self._newcomer(event.instance)
                if target is None or target.role.name != event.class_name:
                    raise SoakError(f"{watcher} heard of a target that never was: {event}")
                self._judge(watcher, target, event)

    def disagreement(self, watcher: Process, living: set[Process]) -> str:
        """How the watcher's view differs from the truth, if it does."""
        view = self._views[watcher]
        wrongs = [f"takes {process} for alive" for process in view - living]
        wrongs += [f"does not know of {process}" for process in living - view]
        return f"{watcher} {', '.join(sorted(wrongs))}" if wrongs else ""

    def _newcomer(self, instance: str) -> Process | None:
        """A target gives its name before it registers, but its output may have been read sooner."""
        for process in self._everyone:
            if process.role.kind == "target" and not process.instance:
                process.read_reports()
        return next((process for process in self._everyone if process.instance == instance), None)

    def _judge(self, watcher: Process, target: Process, event: Event) -> None:
        view = self._views[watcher]
        if event.is_birth == (target in view):
            raise SoakError(f"{watcher} heard of {target} out of turn: {event}")
        view ^= {target}
        self.announced.add(target)
        if event.is_birth:
            self.counts["births"] += 1
        elif event.time >= target.doomed_at:
            self.counts["deaths"] += 1
        elif self._missed_a_new_finder(target, event.time):
            self.counts["deaths of a target that was stopped while a new finder began"] += 1
        else:
            raise SoakError(f"{watcher} heard of the death of {target}, which lived: {event}")

    def _missed_a_new_finder(self, target: Process, now: float) -> bool:
        starts = [process.started_at for process in self._everyone if process.role is FINDER]
        return any(
            min(stop.end, now) - stop.start >= _SECONDS_STOPPED_TO_GO_MISSING
            and now <= stop.end + _SECONDS_FOR_NEWS_TO_SPREAD
            and stop.start - _SECONDS_TO_REJOIN <= start <= min(stop.end, now)
            for stop in target.stops
            for start in starts
        )
