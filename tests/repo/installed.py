"""Builds against the installed tree, which the fixture `prefix` makes, as a user would."""

import os
import shlex
import subprocess
from pathlib import Path

OPTIONS = shlex.split(os.environ.get("XIPC_BUILD_OPTIONS", ""))
_CHOSEN = dict(option.split("=", 1) for option in OPTIONS)
CXX = _CHOSEN.get("CXX", os.environ.get("CXX", "g++"))
CC = _CHOSEN.get("CC", os.environ.get("CC", "gcc"))


def run(*command: str | Path, cwd: Path | None = None, **variables: str | Path) -> str:
    environment = {**os.environ, **{name: str(value) for name, value in variables.items()}}
    result = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout[-4000:] + result.stderr[-4000:]
    return result.stdout


def pkg_config(prefix: Path, *options: str) -> list[str]:
    return shlex.split(
        run("pkg-config", *options, "xipc", PKG_CONFIG_PATH=prefix / "lib/pkgconfig")
    )


def installed_headers(prefix: Path) -> set[str]:
    """Each as a program includes it."""
    root = prefix / "include"
    return {str(path.relative_to(root)) for path in root.rglob("*") if path.is_file()}
