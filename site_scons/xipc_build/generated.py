"""Files that the build writes: xrlgen itself, the stubs and a few headers."""

import io
import zipfile
from collections.abc import Callable
from pathlib import Path

from SCons.Action import Action
from SCons.Errors import UserError
from SCons.Tool import CScanner

from xipc_build import VERSION, Env, Node, Nodes
from xipc_build.environment import preprocess

_OLDEST_BOOST = 108100
_FOLDERS_WITH_INTERFACES = ("bench", "docs", "examples", "finder", "libxipc", "tests/fuzz", "tools")


def written_by(env: Env, target: Node, sources: Nodes, make: Callable[[Nodes], bytes]) -> Nodes:
    """Declares a file whose content `make` computes from the source nodes."""

    def write(target: Nodes, source: Nodes, env: Env) -> None:
        Path(target[0].abspath).write_bytes(make(source))

    # SCons does not see a change inside `make`, so the file that defines it stands in.
    recipe = make.__code__.co_filename
    nodes: Nodes = env.Command(target, sources, Action(write, "write    $TARGET"))
    env.Depends(nodes, recipe)
    return nodes


def text_file(env: Env, target: Node, text: str) -> Nodes:
    return written_by(env, target, [env.Value(text)], lambda _sources: text.encode())


def xrlgen_program(env: Env) -> Nodes:
    target = env["BUILD"].File("bin/xrlgen")
    program = written_by(env, target, env.Glob("#xrlgen/*.py"), _zipapp)
    env.AddPostAction(program, Action(_make_executable, None))
    env.Alias("xrlgen", program)
    env["XRLGEN"] = target
    return program


def _zipapp(modules: Nodes) -> bytes:
    """Unlike the zipapp module's, this archive holds no dates, so it is reproducible."""
    content = io.BytesIO()
    content.write(b"#!/usr/bin/env python3\n")
    with zipfile.ZipFile(content, "w") as archive:
        for module in modules:
            name = module.name if module.name == "__main__.py" else f"xrlgen/{module.name}"
            archive.writestr(zipfile.ZipInfo(name), module.get_contents())
    return content.getvalue()


def _make_executable(target: Nodes, source: Nodes, env: Env) -> None:
    Path(target[0].abspath).chmod(0o755)


def headers(env: Env) -> Nodes:
    """Every generated header. The include scanner makes each one when a source needs it."""
    # SCons skips a header whose generator is still being built, and scans it later only if it is
    # rewritten. In a parallel build, objects would then lose what that header includes.
    CScanner.scan_check = None
    nodes = _version_header(env) + _stubs(env)
    env.Alias("headers", nodes)
    return nodes


def boost_version(env: Env) -> int:
    found = preprocess(env, "#include <boost/version.hpp>\nBOOST_VERSION\n")
    if found is None or int(found) < _OLDEST_BOOST:
        raise UserError(
            "Boost 1.81 or later is needed; run scripts/install_deps.sh build, or give boost=DIR"
        )
    return int(found)


def _version_header(env: Env) -> Nodes:
    text = f"""\
#pragma once

#define XIPC_VERSION "{VERSION}"

// The Boost of the library's Asio. A program that shares an io_context with it must match.
#define XIPC_BOOST_VERSION {boost_version(env)}
"""
    return text_file(env, env["GENERATED"].File("libxipc/version.hh"), text)


def _stubs(env: Env) -> Nodes:
    nodes = []
    for source in env.Glob("#interfaces/*.xif"):
        header = env["GENERATED"].File(f"interfaces/{Path(source.name).stem}_xif.hh")
        nodes += env.Xrlgen(header, source, XRLGENFLAGS=["--namespace", "xipc::xif"])
        # For the layers beneath the router, which the full stubs include.
        nodes += env.Xrlgen(
            header.dir.File(f"messages/{header.name}"),
            source,
            XRLGENFLAGS=["--namespace", "xipc::xif", "--messages-only"],
        )
    sources: dict[str, Path] = {}
    for folder in _FOLDERS_WITH_INTERFACES:
        for path in sorted([*Path(folder).rglob("*.xif"), *Path(folder).rglob("*.tgt")]):
            name = f"{path.stem}_{path.suffix.lstrip('.')}.hh"
            if sources.setdefault(name, path) != path:
                raise UserError(f"{sources[name]} and {path} would both make {name}")
            header = env["GENERATED"].File(f"stubs/{name}")
            nodes += env.Xrlgen(header, str(path), XRLGENPATH=["#interfaces"])
    return nodes
