"""Where the driver runs from: a checkout, which it builds, or an installed tree."""

import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

from .builds import ROOT, Build, InstalledBuild, build_checkout
from .errors import BenchError


class Origin(Protocol):
    command: str  # What the user types.
    results: str  # The folder for results, as the help names it.

    def results_folder(self) -> Path: ...

    def build(self, targets: Sequence[str], extras: Sequence[str]) -> Build:
        """The programs that these targets of scons stand for. `extras` are more words for scons."""

    def revision(self) -> str: ...

    def installer(self, group: str, package: str) -> str:
        """The command that installs a Debian package, which is in that group of install_deps."""


class Checkout:
    command = "scripts/bench_ipc.sh"
    results = "build/results"

    def results_folder(self) -> Path:
        return ROOT / self.results

    def build(self, targets: Sequence[str], extras: Sequence[str]) -> Build:
        return build_checkout([*extras, *targets])

    def revision(self) -> str:
        return _answer("git", "-C", ROOT, "describe", "--always", "--dirty")

    def installer(self, group: str, package: str) -> str:
        return f"scripts/install_deps.sh {group}"


class Installation:
    command = "xipc_bench"
    results = "./results"

    def __init__(self, prefix: Path) -> None:
        self._build = InstalledBuild(prefix)

    def results_folder(self) -> Path:
        return Path(self.results).absolute()

    def build(self, targets: Sequence[str], extras: Sequence[str]) -> Build:
        for name in (Path(target).name for target in targets):
            if not self._build.find(name):
                raise BenchError(self._how_to_get(name))
        return self._build

    def revision(self) -> str:
        finder = self._build.find("xorp_finder")
        version = _answer(finder, "--version") if finder else "unknown"
        return f"{version}, installed under {self._build.folder}"

    def installer(self, group: str, package: str) -> str:
        return f"apt-get install {package}"

    def _how_to_get(self, target: str) -> str:
        if target == "xipc_run":
            return (
                f"this suite needs xipc_run, which is not installed under {self._build.folder}; "
                "it comes with the package xipc-adapter, or with `scons install xorp=DIR`"
            )
        return (
            f"this suite needs what `scons {target}` builds, which is not installed under "
            f"{self._build.folder}; run the suite with {Checkout.command} in libxipc's source"
        )


def _answer(*command: str | Path) -> str:
    try:
        return subprocess.check_output(command, text=True, stderr=subprocess.DEVNULL).strip()
    except (OSError, subprocess.CalledProcessError):
        return "unknown"
