"""The test suites, their helper programs, the fuzzers, and `scons check`."""

import importlib.util
import os
import shlex
import sys
from pathlib import Path

import SCons.SConsign
from SCons.Action import Action
from SCons.Errors import UserError

from xipc_build import LAYERS, Env, Nodes, options
from xipc_build.products import (
    CALL_XRL_FOLDERS,
    XRL_FOLDERS,
    find,
    joined,
    link,
    link_with_internals,
    objects,
    plugin,
)
from xipc_build.running import failing

_SUITES = {
    **{name: f"libxipc/tests/{name}" for name in (*LAYERS, "faults", "load")},
    **{name: f"{name}/tests" for name in ("finder", "tools", "examples", "adapter")},
}
_PYTHON_SUITE = "python"
_TEST_LIBRARIES = ("gmock", "gtest_main", "gtest", "rapidcheck")

# The folders of program code that a suite tests directly.
_CODE_UNDER_TEST = {
    "tools": sorted({*CALL_XRL_FOLDERS, *XRL_FOLDERS}),
    "adapter": ["adapter/bridge"],
}

# Test code that a suite borrows from another folder.
_BORROWED = {
    "load": ["libxipc/tests/faults/raw_peer.cc"],
    "module": ["examples/beacon/beacon_test.cc"],
}


def _test_objects(env: Env, sources: Nodes) -> Nodes:
    """Unoptimised, since tests take far longer to optimise than to run."""
    flags = ["-O0" if flag.startswith("-O") else flag for flag in env["OPTIMISATION"]]
    return objects(env, sources, "tests", OPTIMISATION=flags)


def suites(env: Env) -> dict[str, Nodes]:
    found = {}
    for name, folder in _SUITES.items():
        if not find(env, f"{folder}/*.cc"):
            continue
        members = _test_objects(env, joined(env, folder))
        members += _test_objects(env, find(env, *_BORROWED.get(name, [])))
        members += objects(env, joined(env, *_CODE_UNDER_TEST.get(name, [])))
        target = env["BUILD"].File(f"tests/{name}_tests")
        found[name] = link_with_internals(env, target, members, _TEST_LIBRARIES)
        env.Alias(target.name, found[name])
    return found


def helpers(env: Env) -> Nodes:
    """Programs and plugins that tests start or load."""
    nodes = []
    for source in find(env, "libxipc/tests/programs/*.cc", "examples/tests/programs/*.cc"):
        target = env["BUILD"].File(f"tests/{Path(source.name).stem}")
        linker = link_with_internals if source.is_under(env.Dir("#libxipc")) else link
        program = linker(env, target, _test_objects(env, [source]))
        env.Alias(target.name, program)
        nodes += program
    for source in find(env, "libxipc/tests/plugins/*.c"):
        nodes += plugin(env, "tests/plugins", source)
    return nodes


def fuzzers(env: Env) -> Nodes:
    """Linked against archives, so that each holds only the code that it can reach."""
    tools = objects(env, joined(env, *CALL_XRL_FOLDERS))
    archives = env.StaticLibrary(env["BUILD"].File("obj/libtools.a"), tools) + env["STATIC_LIBRARY"]
    nodes = []
    for source in find(env, "tests/fuzz/*_fuzzer.cc"):
        target = env["BUILD"].File(f"bin/{Path(source.name).stem}")
        nodes += env.Program(
            target,
            objects(env, [source]),
            LIBS=[*archives, *env["LIBS"]],
            LINKFLAGS=[*env["LINKFLAGS"], "-fsanitize=fuzzer"],
        )
        env.Alias(target.name, target)
    env.Alias("fuzzers", nodes)
    return nodes


def check(env: Env, binaries: dict[str, Nodes], needed: Nodes) -> None:
    """Suites run after the build."""
    python = sys.executable if importlib.util.find_spec("xdist") else "python3"
    workers = 2 * len(os.sched_getaffinity(0))
    # It takes longest, so it starts first.
    commands = {_PYTHON_SUITE: [python, "-m", "pytest", "-q", f"-n{workers}", "--dist=loadgroup"]}
    commands |= {name: [nodes[0].abspath, "--gtest_brief=1"] for name, nodes in binaries.items()}
    chosen = env["suites"].split(",") if env["suites"] else list(commands)
    if chosen == ["gtest"]:
        chosen = list(binaries)
    elif chosen == ["library"]:
        chosen = [name for name in binaries if name not in _CODE_UNDER_TEST]
    if unknown := [name for name in chosen if name not in commands]:
        raise UserError(f"unknown suite {', '.join(unknown)}; the suites are {', '.join(commands)}")

    def run_suites(target: Nodes, source: Nodes, env: Env) -> int:
        # The package test reuses this build, so the record of it must be on disk already.
        SCons.SConsign.write()
        failed = failing(
            {name: commands[name] for name in chosen}, env.Dir("#").abspath, _variables(env)
        )
        print(f"FAILED: {', '.join(failed)}" if failed else f"Passed: {', '.join(chosen)}")
        return 1 if failed else 0

    # Only the Python suite starts programs, which take minutes to build under a sanitizer.
    if _PYTHON_SUITE not in chosen:
        needed = [node for node in env.Flatten(needed) if node.name.endswith(".so")]
    built = env.Alias("tests", [needed, *(binaries.get(name, []) for name in chosen)])
    env.AlwaysBuild(env.Alias("check", built, Action(run_suites, None)))


def _variables(env: Env) -> dict[str, str]:
    chosen = (f"{name}={value}" for name, value in options.chosen().items())
    return {
        "UBSAN_OPTIONS": "print_stacktrace=1",
        **os.environ,
        "XIPC_SOURCE_DIR": env.Dir("#").abspath,
        "XIPC_BUILD_DIR": env["BUILD"].abspath,
        "XIPC_BUILD_OPTIONS": shlex.join(chosen),
    }
