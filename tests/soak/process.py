"""One process of the soak: what it reports, and what it holds."""

import json
import math
import re
import subprocess
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from tests.soak.roles import Role

SUCCESS = 100
PARTNER_FAILED = 102
_SANITIZER_REPORT = re.compile(r"(ERROR|WARNING): \w+Sanitizer|runtime error:")


class SoakError(Exception):
    """The library broke a promise."""


@dataclass(frozen=True)
class Stream:
    """A caller's totals for one target."""

    family: str
    sent: int
    outcomes: Counter[int]
    casualties: int = 0  # Calls whose error only harm to a process can explain.
    working_at: float = 0  # A call of every kind, sent at this time or later, has been answered.


@dataclass(frozen=True)
class Event:
    """A birth or a death, as a watcher heard it. Times are those of time.monotonic()."""

    is_birth: bool
    time: float
    class_name: str
    instance: str


@dataclass
class Stop:
    start: float
    end: float = math.inf


@dataclass(frozen=True)
class Usage:
    descriptors: int
    shared_mappings: int
    memory_kib: int


class Process:
    def __init__(self, role: Role, command: list[str], env: dict[str, str], log: Path) -> None:
        self.role = role
        self.streams: dict[str, Stream] = {}
        self.instance = ""
        # These two hold what it has reported until a check takes it away.
        self.events: list[Event] = []
        self.unknown_methods: list[tuple[str, str]] = []  # The target's class, and the error.
        self.started_at = time.monotonic()
        self.doomed_at = math.inf
        self.stops: list[Stop] = []
        self._log = log
        self._bytes_read = 0
        with open(f"{log}.out", "wb") as out, open(f"{log}.err", "wb") as err:
            # Nothing outlives the driver, however that ends.
            self.child = subprocess.Popen(
                ["setpriv", "--pdeathsig", "KILL", *command],
                env=env,
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=err,
                start_new_session=True,
            )

    def __str__(self) -> str:
        return self._log.name

    def read_reports(self) -> None:
        with open(f"{self._log}.out", "rb") as out:
            out.seek(self._bytes_read)
            # In one read, or the rest of a line that is being written could pass for a line.
            lines = [line + b"\n" for line in out.read().split(b"\n")[:-1]]
        self._bytes_read += sum(map(len, lines))
        totals = ""
        for line in (line.decode(errors="replace").strip() for line in lines):
            word, _, rest = line.partition(" ")
            if word == "totals":
                totals = rest
            elif word == "instance":
                self.instance = rest
            elif word in ("birth", "death"):
                heard_at, class_name, instance = rest.split(" ", 2)
                self.events.append(Event(word == "birth", float(heard_at), class_name, instance))
            elif word == "unknown_method":
                target, _, error = rest.partition(" ")
                self.unknown_methods.append((target, error))
            else:
                raise SoakError(f"{self}: {line}")
        if totals:
            self._take_totals(totals)

    def _take_totals(self, totals: str) -> None:
        self.streams = {
            stream["target"]: Stream(
                stream["family"],
                stream["sent"],
                Counter({int(code): count for code, count in stream["outcomes"].items()}),
                stream["casualties"],
                stream["working_at"],
            )
            for stream in json.loads(totals)
        }

    def check_exit(self, allowed_statuses: set[int]) -> None:
        """A process may be killed while a sanitizer reports, so its status does not tell all."""
        errors = Path(f"{self._log}.err").read_text(errors="replace")
        status = self.child.returncode
        if report := _SANITIZER_REPORT.search(errors):
            raise SoakError(f"{self} has a sanitizer's report:\n{errors[report.start() :][:4000]}")
        if status not in allowed_statuses:
            raise SoakError(f"{self} exited with status {status}:\n{errors[-2000:]}")

    def is_sanitized(self) -> bool:
        program = Path(f"/proc/{self.child.pid}/exe").read_bytes()
        return re.search(rb"__[at]san_init", program) is not None

    def usage(self) -> Usage:
        folder = Path(f"/proc/{self.child.pid}")
        memory = re.findall(r"RssAnon:\s*(\d+)", (folder / "status").read_text())
        return Usage(
            descriptors=len(list((folder / "fd").iterdir())),
            shared_mappings=(folder / "maps").read_text().count("/memfd:"),
            memory_kib=int(memory[0]),
        )
