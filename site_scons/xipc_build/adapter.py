"""xipc_run, its selector, and the adapter for one build of XORP."""

import os
import subprocess
from pathlib import Path

from SCons.Action import Action
from SCons.Errors import UserError

from xipc_build import Env, Node, Nodes
from xipc_build.products import find, objects
from xipc_build.xorp import Xorp, check_replaceable, find_xorp

_LAYOUT_CHECK = "layout_check.cc"


def products(env: Env) -> tuple[Nodes, Nodes]:
    """xipc_run, and the libraries that it preloads. There are none without xorp=DIR."""
    if not env["xorp"]:
        return [], []
    xorp = find_xorp(env["xorp"], env["xorp_source"])
    program, selector = _launcher(env, env["BUILD"])
    preloads = selector + _adapter(env, xorp)
    env.Alias("xipc_run", program + preloads)
    return program, preloads


def stock_benchmark(env: Env) -> Nodes:
    """bench_xorp, which runs on XORP's own libraries. There is none without xorp=DIR."""
    if not env["xorp"]:
        return []
    xorp = find_xorp(env["xorp"], env["xorp_source"])
    program: Nodes = env.Program(
        env["BUILD"].File("bin/bench_xorp"),
        _with_xorp_headers(env, xorp, find(env, "bench/stock/*.cc")),
        LIBS=[env.File(str(library)) for library in xorp.libraries],
        LINKFLAGS=[*env["LINKFLAGS"], "-Wl,--allow-shlib-undefined", "-Wl,--disable-new-dtags"],
        RPATH=_library_folders(xorp),
    )
    return program


def _library_folders(xorp: Xorp) -> list[str]:
    return [str(xorp.build / name) for name in ("libxipc", "libxorp", "libcomm")]


def test_helpers(env: Env) -> Nodes:
    """xipc_run and its selector need nothing of XORP, so the tests always have a copy."""
    program, selector = _launcher(env, env["BUILD"].Dir("tests/launcher"))
    return program + selector


def _launcher(env: Env, prefix: Node) -> tuple[Nodes, Nodes]:
    # The selector is loaded into any program, which a sanitizer's library cannot be.
    plain = ["-fPIC", "-Wall", "-Wextra"]
    selector = env.LoadableModule(
        prefix.File("lib/xipc/libxipc_selector.so"),
        objects(env, find(env, "adapter/launch/*.c"), CCFLAGS=plain),
        LIBS=["dl"],
        LINKFLAGS=[flag for flag in env["LINKFLAGS"] if flag not in env["INSTRUMENTATION"]],
    )
    # Linked statically, since a XORP installation may put its own libxipc.so on the search path.
    program = env.Program(
        prefix.File("bin/xipc_run"),
        objects(env, find(env, "adapter/launch/*.cc", "adapter/launch/stock_families.c")),
        LIBS=[*env["STATIC_LIBRARY"], *env["LIBS"]],
    )
    return program, selector


def _with_xorp_headers(env: Env, xorp: Xorp, sources: Nodes) -> Nodes:
    folders = (xorp.build, xorp.source, xorp.source / "libxorp")
    flags = [word for folder in folders for word in ("-isystem", str(folder))]
    # Inline functions that come from XORP's headers must not replace its own.
    flags += ["-fvisibility-inlines-hidden", "-fno-delete-null-pointer-checks"]
    nodes = objects(env, sources, CXXFLAGS=[*env["CXXFLAGS"], *flags])
    # SCons does not scan those headers, but a change that matters changes the libraries.
    env.Depends(nodes, env.Value(xorp.name))
    return nodes


def _facts_of(env: Env, xorp: Xorp) -> Nodes:
    """A source file that the layout check writes, if it passes."""
    layout_check = env.Program(
        env["BUILD"].File("obj/adapter/layout_check"),
        _with_xorp_headers(env, xorp, find(env, f"adapter/xorp/{_LAYOUT_CHECK}")),
        LIBS=[env.File(str(library)) for library in xorp.libraries],
        LINKFLAGS=[*env["LINKFLAGS"], "-Wl,--allow-shlib-undefined"],
    )

    def run_check(target: Nodes, source: Nodes, env: Env) -> None:
        variables = {"PATH": os.defpath, "LD_LIBRARY_PATH": ":".join(_library_folders(xorp))}
        check = subprocess.run(
            [source[0].abspath], env=variables, stdout=subprocess.PIPE, check=False
        )
        if check.returncode != 0:
            raise UserError(f"the headers in {xorp.source} do not fit the build in {xorp.build}")
        Path(target[0].abspath).write_bytes(check.stdout)

    facts: Nodes = env.Command(
        env["BUILD"].File("obj/adapter/xorp_facts.cc"),
        layout_check,
        Action(run_check, "check    $SOURCE"),
    )
    return facts


def _adapter(env: Env, xorp: Xorp) -> Nodes:
    sources = find(env, "adapter/xorp/*.cc", without=[_LAYOUT_CHECK])
    exports = env.File("#adapter/xorp/exports.map")
    # XORP's own symbols stay undefined, so that they are always those of the running program.
    candidate = env.LoadableModule(
        env["BUILD"].File("obj/adapter/libxipc_adapter.so"),
        _with_xorp_headers(env, xorp, sources)
        + objects(env, find(env, "adapter/bridge/*.cc"))
        + objects(env, _facts_of(env, xorp)),
        LIBS=[*env["STATIC_LIBRARY"], *env["LIBS"]],
        LINKFLAGS=[*env["LINKFLAGS"], "-Wl,-z,now", f"-Wl,--version-script={exports.path}"],
    )
    env.Depends(candidate, exports)

    def check_and_copy(target: Nodes, source: Nodes, env: Env) -> None:
        check_replaceable(xorp, Path(source[0].abspath))
        Path(target[0].abspath).write_bytes(Path(source[0].abspath).read_bytes())

    adapter: Nodes = env.Command(
        env["BUILD"].File(f"lib/xipc/{xorp.name}/libxipc_adapter.so"),
        candidate,
        Action(check_and_copy, "check    $TARGET"),
    )
    return adapter
