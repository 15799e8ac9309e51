"""One process of the soak: what it reports, and what it holds."""

import json
import re
import subprocess
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from tests.soak.plan import Role

SUCCESS = 100
METHODS = 2


class SoakError(Exception):
    """The library broke a promise."""


@dataclass(frozen=True)
class Stream:
    """A caller's totals for one target."""

    family: str
    sent: int
    outcomes: Counter[int]
    methods_answered: int = 0

    @property
    def errors(self) -> int:
        return self.outcomes.total() - self.outcomes[SUCCESS]


@dataclass(frozen=True)
class Usage:
    descriptors: int
    shared_mappings: int
    memory_kib: int


class Process:
    def __init__(self, role: Role, command: list[str], env: dict[str, str], log: Path) -> None:
        self.role = role
        self.streams: dict[str, Stream] = {}
        self.targets_alive = 0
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
            lines = [line for line in out if line.endswith(b"\n")]
        self._bytes_read += sum(map(len, lines))
        for line in lines:
            if not line.startswith(b"{"):
                raise SoakError(f"{self}: {line.decode(errors='replace').strip()}")
        if lines:
            self._take_totals(lines[-1])

    def _take_totals(self, line: bytes) -> None:
        totals = json.loads(line)
        self.targets_alive = totals["alive"]
        self.streams = {
            stream["target"]: Stream(
                stream["family"],
                stream["sent"],
                Counter({int(code): count for code, count in stream["outcomes"].items()}),
                stream["methods"],
            )
            for stream in totals["streams"]
        }

    def unexpected_exit(self) -> SoakError:
        errors = Path(f"{self._log}.err").read_text(errors="replace")
        return SoakError(f"{self} exited with status {self.child.returncode}:\n{errors[-2000:]}")

    def usage(self) -> Usage:
        folder = Path(f"/proc/{self.child.pid}")
        memory = re.findall(r"RssAnon:\s*(\d+)", (folder / "status").read_text())
        return Usage(
            descriptors=len(list((folder / "fd").iterdir())),
            shared_mappings=(folder / "maps").read_text().count("/memfd:"),
            memory_kib=int(memory[0]),
        )
