"""bench_xipc, which measures what the pair cannot: sizes, latency, CPU time and scale."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager

from .context import Context
from .errors import BenchError
from .families import check_family
from .finder import Finder
from .processes import Command
from .rounds import Case, Plain, Sample

PROBE_PROGRAMS = ("build/bin/xorp_finder", "build/bin/bench_xipc")
NO_POLLING = {"XIPC_SPIN_US": "0"}
_CROWD_SIZE = 2_000  # Routers in one process, each with a few descriptors.


def parse_result(lines: Iterable[str]) -> dict[str, str]:
    """The fields of the line `result name=value ...`, with which a benchmark program ends."""
    for line in lines:
        if line.startswith("result "):
            return dict(field.split("=", 1) for field in line.split()[1:])
    raise BenchError("the program printed no result")


class Probe:
    """A finder and a target that last for the suite, and callers that last for a sample."""

    def __init__(
        self,
        context: Context,
        family: str,
        settings: Mapping[str, str] | None = None,
        target: Command = ("serve",),
    ) -> None:
        """`target` is the command of bench_xipc that serves."""
        self._context = context
        self._family = family
        self._program = context.build.program("bench_xipc")
        finder = Finder(context.lab, context.build)
        self._settings = {
            **finder.settings,
            **(settings or {}),
            **context.lab.family_settings(family),
            # Its own, so that one probe's crowd of sockets does not slow another's.
            "XIPC_RUNTIME_DIR": str(context.lab.new_folder()),
        }
        self.target = context.lab.start(
            [self._program, *target], self._settings, context.placement.target
        )
        self.target.read_line("ready")

    def gather(self, crowd: str, count: int) -> None:
        """Starts `count` idle routers, which last until the suite ends."""
        sizes = [min(_CROWD_SIZE, count - first) for first in range(0, count, _CROWD_SIZE)]
        commands: list[Command] = [[self._program, crowd, "--count", size] for size in sizes]
        for process in [self._context.lab.start(command, self._settings) for command in commands]:
            for family in process.read_line("ready").split()[1:]:
                check_family(self._family, family)

    @contextmanager
    def beside(self, *arguments: str | float) -> Iterator[None]:
        """Other callers, which must keep running for the length of the block."""
        command: Command = [self._program, *map(str, arguments)]
        callers = self._context.lab.start(command, self._settings, self._context.placement.caller)
        for family in callers.read_line("ready").split()[1:]:
            check_family(self._family, family)
        yield
        callers.check_running()
        callers.stop()

    def run(self, *arguments: str | float) -> Sample:
        command: Command = [self._program, *map(str, arguments)]
        caller = self._context.lab.start(command, self._settings, self._context.placement.caller)
        fields = parse_result(caller.finish())
        if "family" in fields:  # Absent if only the finder was called.
            check_family(self._family, fields.pop("family"))
        return {name: float(value) for name, value in fields.items()}

    def case(self, *arguments: str | float) -> Case:
        return Plain(lambda: self.run(*arguments))
