"""The owner of every process and socket that a suite makes."""

import itertools
import os
import resource
import secrets
import shutil
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from .interruptions import interruptions
from .processes import Command, Cpus, Process

PINNINGS = {"two": "a CPU each", "one": "both on one CPU", "none": "not pinned"}


def usable_cpus() -> Cpus:
    return frozenset(os.sched_getaffinity(0))


@dataclass(frozen=True)
class Placement:
    """Where the two ends of a call may run."""

    caller: Cpus
    target: Cpus

    @staticmethod
    def of(pinning: str) -> "Placement":
        if pinning == "none":
            return Placement(usable_cpus(), usable_cpus())
        first = min(usable_cpus())
        second = first if pinning == "one" else _other_core(first)
        return Placement(frozenset({first}), frozenset({second}))


def _other_core(cpu: int) -> int:
    """A second CPU: if possible, one that is not just another thread of the same core."""

    def core(number: int) -> str:
        threads = Path(f"/sys/devices/system/cpu/cpu{number}/topology/thread_siblings_list")
        return threads.read_text() if threads.exists() else str(number)

    return min(usable_cpus(), key=lambda other: (other == cpu, core(other) == core(cpu), other))


class Lab:
    """Leaving the `with` block, in any way, ends the processes and removes their sockets."""

    def __init__(self) -> None:
        interruptions.hold()
        self.folder = Path(tempfile.mkdtemp(prefix="xb"))  # Short: XORP sends it in each call.
        self._folder_numbers = itertools.count()
        self._processes: list[Process] = []
        # The user's settings would bend the measurement, or reach a real router's finder.
        self._environment = {
            name: value
            for name, value in os.environ.items()
            if name == "XIPC_PLUGIN_PATH"
            or not name.startswith(("XORP_", "XIPC_", "XRLTRACE", "FINDERTRACE"))
        }
        self._environment.update(XIPC_RUNTIME_DIR=str(self.folder), TMPDIR=str(self.folder))
        _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))

    def __enter__(self) -> "Lab":
        return self

    def __exit__(self, *_: object) -> None:
        for process in self._processes:
            process.stop()
        shutil.rmtree(self.folder, ignore_errors=True)
        interruptions.release()

    def new_folder(self) -> Path:
        folder = self.folder / str(next(self._folder_numbers))
        folder.mkdir()
        return folder

    def family_settings(self, family: str) -> dict[str, str]:
        """The environment that puts a program on a family. tls gets a throwaway key."""
        if family != "tls":
            return {"XORP_PF": family}
        key = self.folder / "key"
        if not key.exists():
            key.touch(0o600)
            key.write_text(f"bench:{secrets.token_hex(32)}\n")
        return {
            "XORP_PF": family,
            "XIPC_KEY_FILE": str(key),
            "XORP_FINDER_CLIENT_ADDRESS": "127.0.0.1",
        }

    def start(
        self,
        command: Command,
        settings: Mapping[str, str],
        cpus: Cpus | None = None,
        launcher: Path | None = None,
    ) -> Process:
        process = Process(
            command, {**self._environment, **settings}, cpus or usable_cpus(), launcher
        )
        self._processes = [*(other for other in self._processes if not other.stopped), process]
        return process
