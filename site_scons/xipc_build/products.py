"""The library, the programs and the example plugin."""

from collections.abc import Sequence
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

from SCons.Script import Literal

from xipc_build import BINARY_VERSION, LAYERS, VERSION, Env, Node, Nodes
from xipc_build.generated import text_file
from xipc_build.precompiled import precompiled

# The code of the tools, less what ENTRY_POINTS names.
CALL_XRL_FOLDERS = ("tools/call_xrl", "tools/common")
XRL_FOLDERS = (
    "tools/xrl",
    "tools/xrl/explore",
    "tools/xrl/metrics",
    "tools/xrl/monitor",
    "tools/signatures",
    "tools/common",
)
ENTRY_POINTS = ("main.cc", "options.cc")

# Each program's sources: patterns, and folders that are compiled as one.
_PROGRAMS: dict[str, tuple[list[str], Sequence[str]]] = {
    "xorp_finder": (["finder/*.cc"], ()),
    "test_xrl_sender": (["tools/pair/sender*.cc", "tools/pair/receiver.cc"], ()),
    "test_xrl_receiver": (["tools/pair/receiver*.cc"], ()),
    "call_xrl": ([f"tools/call_xrl/{name}" for name in ENTRY_POINTS], CALL_XRL_FOLDERS),
    "xrl": ([f"tools/xrl/{name}" for name in ENTRY_POINTS], XRL_FOLDERS),
    "route_feed": (
        [*(f"tools/route_feed/{name}" for name in ENTRY_POINTS), "tools/common/line_reader.cc"],
        ["tools/route_feed"],
    ),
    "hello": (["examples/hello/*.cc"], ()),
    "xorp_beacon": (["examples/beacon/main.cc"], ()),
}


def find(env: Env, *patterns: str, without: Sequence[str] = ()) -> Nodes:
    """The files that match, from the top folder, less those with a name in `without`."""
    return [
        source
        for pattern in patterns
        for source in env.Glob(f"#/{pattern}")
        if not any(fnmatch(source.name, name) for name in without)
    ]


def objects(env: Env, sources: Nodes, kind: str = "programs", **overrides: Any) -> Nodes:
    """Compiles each source once, however many programs use it. Other nodes pass through."""
    nodes = []
    for source in env.arg2nodes(sources, env.fs.File):
        if source.suffix not in (".c", ".cc", ".cpp", ".c++"):
            nodes.append(source)
            continue
        inside_build = source.is_under(env["BUILD"]) and not source.srcnode().exists()
        path = source.get_path(env["BUILD"]) if inside_build else source.srcnode().path
        target = env["BUILD"].File(f"obj/{Path(path).with_suffix('.o')}")
        if not target.has_builder():
            flags, needed = precompiled(
                env, kind, overrides.get("OPTIMISATION", env["OPTIMISATION"])
            )
            env.Object(target, source, **{"CXXFLAGS": [*env["CXXFLAGS"], *flags], **overrides})
            env.Depends(target, needed)
        nodes.append(target)
    return nodes


def joined(env: Env, *folders: str) -> Nodes:
    """For each folder, one source that includes its files, so that their headers are read once."""
    nodes = []
    for folder in folders:
        source = env["GENERATED"].File(f"joined/{folder}.cc")
        files = find(env, f"{folder}/*.cc", without=[] if "libxipc" in folder else ENTRY_POINTS)
        if files and not source.has_builder():
            text_file(env, source, "".join(f'#include "{file.path}"\n' for file in files))
        nodes += [source] if files else []
    return nodes


def libraries(env: Env) -> Nodes:
    folders = [f"libxipc/{layer}" for layer in LAYERS]
    # Joined, the compiler inlines less of a call's path, which then takes about 4% longer.
    if env["INSTRUMENTATION"]:
        sources = joined(env, *folders)
    else:
        sources = find(env, *(f"{folder}/*.cc" for folder in folders))
    hidden = [*env["CCFLAGS"], "-fvisibility=hidden", "-fvisibility-inlines-hidden"]
    members = env["LIBRARY_OBJECTS"] = objects(env, sources, CCFLAGS=hidden)
    exports = env.File("#libxipc/exports.map")
    target = f"{env['BUILD'].abspath}/lib/libxipc"
    env["STATIC_LIBRARY"] = env.StaticLibrary(target, members)
    env["SHARED_LIBRARY"] = env.SharedLibrary(
        target,
        members,
        SHLIBVERSION=VERSION,
        SOVERSION=BINARY_VERSION,
        SHLINKFLAGS=[
            *env["SHLINKFLAGS"],
            "-Wl,-Bsymbolic-functions",
            f"-Wl,--version-script={exports.path}",
        ],
    )
    env.Depends(env["SHARED_LIBRARY"], exports)
    nodes: Nodes = [*env["SHARED_LIBRARY"], *env["STATIC_LIBRARY"]]
    env.Alias("lib", nodes)
    return nodes


def link(env: Env, target: Node, members: Nodes, **overrides: Any) -> Nodes:
    """Links a program that finds the shared library in ../lib, wherever the tree is."""
    settings = {"RPATH": [Literal("\\$$ORIGIN/../lib")], **overrides}
    settings["LIBS"] = [*overrides.get("LIBS", []), *env["SHARED_LIBRARY"], *env["LIBS"]]
    program: Nodes = env.Program(target, members, **settings)
    return program


def link_with_internals(env: Env, target: Node, members: Nodes, libs: Sequence[str] = ()) -> Nodes:
    """Links the library's code into a test, which can then reach what libxipc.so hides."""
    # The linker keeps the first copy of an inline function, and a test's own is not optimised.
    members = [*env["LIBRARY_OBJECTS"], *members]
    program: Nodes = env.Program(target, members, LIBS=[*libs, *env["LIBS"]])
    return program


def xipc_program(env: Env, name: str, sources: Nodes, **overrides: Any) -> Nodes:
    """Builds bin/NAME against the library. LIBS adds libraries; other overrides replace."""
    members = objects(env, env.Flatten(sources), **overrides)
    program = link(env, env["BUILD"].File(f"bin/{name}"), members, **overrides)
    env.Alias(name, program)
    return program


def programs(env: Env) -> Nodes:
    nodes = []
    for name, (patterns, folders) in _PROGRAMS.items():
        nodes += xipc_program(env, name, find(env, *patterns) + joined(env, *folders))
    return nodes


def plugin(env: Env, folder: str, source: Node) -> Nodes:
    target = env["BUILD"].File(f"{folder}/{Path(source.name).stem}.so")
    module: Nodes = env.LoadableModule(target, objects(env, [source]), LDMODULEPREFIX="", LIBS=[])
    return module


def plugins(env: Env) -> Nodes:
    sources = find(env, "examples/seqpacket/seqpacket.c")
    nodes = [node for source in sources for node in plugin(env, "lib/xipc/plugins", source)]
    env.Alias("plugins", nodes)
    return nodes
