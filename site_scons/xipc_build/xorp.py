"""Finds what the adapter needs in an existing build of XORP."""

import os
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

from SCons.Errors import UserError

# As in adapter/launch/build_id.h.
_BUILD_ID_DIGITS = 16

# XrlStdRouter::construct() and SelectorList::wait_and_dispatch(), one from each library.
_CALLED_INSIDE_XORP = {
    "_ZN12XrlStdRouter9constructEb",
    "_ZN12SelectorList17wait_and_dispatchER7TimeVal",
}


@dataclass(frozen=True)
class Xorp:
    build: Path
    source: Path
    ipc_library: Path
    core_library: Path

    @property
    def libraries(self) -> list[Path]:
        return [self.ipc_library, self.core_library]

    @property
    def name(self) -> str:
        """The folder in which adapter/launch/selector.c looks for this build's adapter."""
        return "-".join(["xorp", *map(_build_id, self.libraries)])


def find_xorp(build_option: str, source_option: str) -> Xorp:
    build = Path(build_option).expanduser().resolve()
    if not (build / "xorp_config.h").is_file():
        raise UserError(
            f"xorp={build_option}: there is no xorp_config.h; name XORP's CMake build folder, "
            "or obj/HOST if it was built with SCons. To forget an earlier one, give xorp="
        )
    source = Path(source_option).expanduser().resolve() if source_option else _source_of(build)
    if not (source / "libxipc/xrl_router.hh").is_file():
        raise UserError(f"XORP's source is not at {source}; name it with xorp_source=DIR")
    return Xorp(
        build,
        source,
        _library(build / "libxipc", "libxipc.so", "libxorp_ipc.so"),
        _library(build / "libxorp", "libxorp.so", "libxorp_core.so"),
    )


def _source_of(build: Path) -> Path:
    """CMake records the source folder, and SCons builds in obj/HOST inside it."""
    cache = build / "CMakeCache.txt"
    text = cache.read_text("utf-8", "surrogateescape") if cache.is_file() else ""
    recorded = re.search(r"^CMAKE_HOME_DIRECTORY:INTERNAL=(.*)", text, re.MULTILINE)
    return Path(recorded[1]) if recorded else build.parent.parent


def _library(folder: Path, *names: str) -> Path:
    for name in names:
        if (folder / name).is_file():
            return folder / name
    raise UserError(
        f"there is no {' or '.join(names)} in {folder}; the adapter needs a finished XORP build "
        "with shared libraries"
    )


def _binutil(*command: str | Path) -> str:
    return subprocess.check_output(command, text=True, env=os.environ | {"LC_ALL": "C"})


def _build_id(library: Path) -> str:
    found = re.search(r"Build ID: ([0-9a-f]+)", _binutil("readelf", "--notes", library))
    if not found:
        raise UserError(
            f"{library} has no build id, so another build could not be told from it; "
            "link XORP with -Wl,--build-id"
        )
    return found[1][:_BUILD_ID_DIGITS]


def _exported(library: Path) -> set[str]:
    return set(_binutil("nm", "--dynamic", "--defined-only", "-j", library).split())


def check_replaceable(xorp: Xorp, adapter: Path) -> None:
    """XORP must define all that the adapter does, and must let a preloaded library replace it."""
    finder_libraries = xorp.ipc_library.parent.glob("lib*finder.so")
    missing = _exported(adapter).difference(*map(_exported, [*xorp.libraries, *finder_libraries]))
    if missing:
        raise UserError(f"this XORP is not one that the adapter knows: it lacks {min(missing)}")
    bound = {
        symbol
        for library in xorp.libraries
        for symbol in _binutil("readelf", "--relocs", "--wide", library).split()
    }
    if not bound >= _CALLED_INSIDE_XORP:
        raise UserError(
            "this XORP's libraries call their own functions directly, so they cannot be replaced; "
            "build it without -Bsymbolic and -fno-semantic-interposition"
        )
