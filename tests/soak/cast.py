"""The soak's processes, and the means to start, harm and watch them."""

import os
import random
import signal
import socket
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from tests.soak.plan import MORTAL_KEEPALIVE_SECONDS, Action
from tests.soak.process import Process, SoakError, Stop
from tests.soak.roles import FINDER, PLUGIN_FAMILY, Role, Roles

_PATIENCE_SECONDS = 30
_SECONDS_TO_SHRINK = 2.1  # Just over two ticks.


def _unused_port() -> int:
    """Below the range that the kernel hands out, so that it stays free between finders."""
    while True:
        port = random.SystemRandom().randrange(20000, 32000)
        with socket.socket() as probe:
            try:
                probe.bind(("127.0.0.1", port))
            except OSError:
                continue
        return port


class Cast:
    def __init__(self, build: Path, folder: Path, roles: Roles) -> None:
        self.roles = roles
        self.current: dict[Role, Process] = {}
        self.everyone: list[Process] = []
        self.runtime_dir = folder / "run"
        self.runtime_dir.mkdir()
        self._build = build
        self._folder = folder
        # Each process that has not been seen to exit, and the statuses that it may exit with.
        self._running: dict[Process, set[int]] = {}
        self._env = {
            "UBSAN_OPTIONS": "print_stacktrace=1",
            **{name: value for name, value in os.environ.items() if not name.startswith("XORP_")},
            "XIPC_RUNTIME_DIR": str(self.runtime_dir),
            "XIPC_PLUGIN_PATH": str(build / "lib/xipc/plugins"),
            "XORP_FINDER_SERVER_PORT": str(_unused_port()),
        }

    def apply(self, action: Action, role: Role) -> None:
        if action == "start":
            self._start(role)
            return
        process = self.current[role]
        if action in ("kill", "terminate"):
            process.doomed_at = time.monotonic()
        if action == "kill":
            self._running[process] = {-signal.SIGKILL}
            process.child.kill()
        elif action == "terminate":
            # One that has only just started has no handler yet.
            self._running[process] = {0, -signal.SIGTERM}
            process.child.terminate()
        elif action == "stop":
            process.stops.append(Stop(time.monotonic()))
            process.child.send_signal(signal.SIGSTOP)
        else:
            process.child.send_signal(signal.SIGCONT)
            process.stops[-1].end = time.monotonic()

    def _start(self, role: Role) -> None:
        if role is FINDER and role in self.current:
            self.wait_for(
                lambda: "" if self.current[role] not in self._running else "a finder stays"
            )
        number = len(self.everyone) + 1
        env = self._env | {"XORP_PF": role.family}
        if role.kind == "finder":
            command = [str(self._build / "bin/xorp_finder")]
        elif role.kind == "target":
            command = [str(self._build / "tests/soak_target"), role.name, role.partner]
        elif role.kind == "daemon":
            command = [str(self._build / "tests/soak_daemon"), str(number), role.name]
            command += role.neighbours
        elif role.kind == "twin":
            command = [str(self._build / "tests/soak_twin"), role.name]
        else:
            command = [str(self._build / "tests/soak_caller"), str(number)]
            command += [target.name for target in self.roles.targets]
            # A plugin is loaded only by those who name it.
            env["XORP_PF"] += f",{PLUGIN_FAMILY}"
            if not role.steady:
                env["XORP_SENDER_KEEPALIVE_TIME"] = str(MORTAL_KEEPALIVE_SECONDS)
        process = Process(role, command, env, self._folder / f"{number}-{role.name}")
        self.current[role] = process
        self.everyone.append(process)
        self._running[process] = set()

    @contextmanager
    def at_rest(self) -> Iterator[None]:
        """Pauses the calls. Only a quiet connection gives up the buffers of its largest backlog."""
        self._pause_or_resume_calls()
        time.sleep(_SECONDS_TO_SHRINK)
        yield
        self._pause_or_resume_calls()

    def _pause_or_resume_calls(self) -> None:
        for role in [*self.roles.callers, *self.roles.daemons]:
            self.current[role].child.send_signal(signal.SIGUSR1)

    def check(self) -> None:
        """Raises SoakError if a process has reported a violation, or died by itself."""
        for process, statuses in list(self._running.items()):
            status = process.child.poll()
            process.read_reports()
            if status is not None:
                process.check_exit(statuses)
                del self._running[process]

    def wait_for(self, complaint: Callable[[], str]) -> None:
        """Waits until there is no complaint."""
        deadline = time.monotonic() + _PATIENCE_SECONDS
        self.check()
        while text := complaint():
            if time.monotonic() > deadline:
                raise SoakError(f"after {_PATIENCE_SECONDS} s, {text}")
            time.sleep(0.05)
            self.check()

    def wait_for_departures(self) -> None:
        def complaint() -> str:
            leaving = [str(process) for process, statuses in self._running.items() if statuses]
            return f"{', '.join(leaving)} did not exit" if leaving else ""

        self.wait_for(complaint)

    def close(self) -> None:
        for process in self.everyone:
            process.child.kill()
            process.child.wait()
