"""Precompiled headers, which spare each file the parsing of common ones.

The debug variant does without, so that a missing #include is still noticed.
"""

import re
from pathlib import Path

from SCons.Action import Action

from xipc_build import Env, Node, Nodes
from xipc_build.generated import text_file

_COMMON = [
    "algorithm",
    "chrono",
    "functional",
    "map",
    "memory",
    "optional",
    "ranges",
    "span",
    "string",
    "unordered_map",
    "variant",
    "vector",
    "fmt/format.h",
]
_HEADERS = {"programs": _COMMON, "tests": [*_COMMON, "gmock/gmock.h"]}


def precompiled(env: Env, kind: str, optimisation: list[str]) -> tuple[list[str], list[Node]]:
    """The flags that use the header of that kind, and what must be built before they can."""
    if env["variant"] == "debug":
        return [], []
    header = env["GENERATED"].File(f"precompiled/{kind}.hh")
    # Clang looks for this suffix too.
    compiled = env.File(f"{header.abspath}.gch")
    if not compiled.has_builder():
        text_file(env, header, "".join(f"#include <{name}>\n" for name in _HEADERS[kind]))
        command = Action(
            "$CXX -o $TARGET -x c++-header $CXXFLAGS $CCFLAGS $_CCCOMCOM $SOURCE", "$CXXCOMSTR"
        )
        # Without this, ccache stores nothing that uses such a header.
        env["ENV"].setdefault("CCACHE_SLOPPINESS", "pch_defines,time_macros")
        # Clang would refuse it once the header's time had changed. SCons and ccache go by contents,
        # so neither would compile it again.
        timeless = ["-Xclang", "-fno-pch-timestamp"] if env["CLANG"] else []
        flags = [*env["CCFLAGS"], *timeless]
        env.Command(compiled, header, command, OPTIMISATION=optimisation, CCFLAGS=flags)
    return ["-include", header.path], [compiled]


def leave_out_of(env: Env, database: Nodes) -> None:
    """clangd and clang-tidy cannot read GCC's precompiled headers."""

    def strip(target: Nodes, source: Nodes, env: Env) -> None:
        path = Path(target[0].abspath)
        path.write_bytes(re.sub(rb" -include \S*/precompiled/\S*", b"", path.read_bytes()))

    env.AddPostAction(database, Action(strip, None))
