"""Turns the command line's options into a construction environment."""

import os
import shlex
import subprocess
from pathlib import Path

from SCons.Errors import UserError
from SCons.Script import Environment, Help

from xipc_build import Env, options

_SANITIZED = ["-O1", "-g1", "-fno-omit-frame-pointer"]
_ASAN = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"]

# For each variant: its compiler flags, and those that the linker needs too.
_VARIANTS = {
    "release": (["-O2"], []),
    "debug": (["-O0", "-g", "-D_GLIBCXX_ASSERTIONS"], []),
    "asan": (_SANITIZED, _ASAN),
    "tsan": (_SANITIZED, ["-fsanitize=thread"]),
    "fuzz": (_SANITIZED, [*_ASAN, "-fsanitize=fuzzer-no-link"]),
}

_PASSED_THROUGH = ("PATH", "HOME", "TMPDIR", "TERM", "XDG_CACHE_HOME", "SOURCE_DATE_EPOCH")

_TARGETS = """\
Targets:
  (none)    the library, the programs and compile_commands.json
  check     build everything and run the tests
  tests     build the tests without running them
  install   install under DESTDIR and prefix
  man       the man pages
  dist      make a source tarball
  bench     the benchmark's programs; peers adds the libraries that it compares with
  fuzzers   the libFuzzer programs (variant=fuzz)
  NAME      one program or suite, such as xorp_finder or wire_tests; lib is the library

Options, as NAME=VALUE. The build folder remembers those that shape it, and prefix:
"""


def make_environment() -> Env:
    variables = options.variables()
    env = Environment(
        variables=variables,
        tools=["gcc", "g++", "gnulink", "ar", "textfile", "install", "compilation_db", "xrlgen"],
        ENV={
            name: value
            for name, value in os.environ.items()
            if name in _PASSED_THROUGH or name.startswith(("CCACHE_", "PYENV_"))
        },
    )
    if unknown := variables.UnknownVariables():
        raise UserError(
            f"unknown option {', '.join(unknown)}; the options are {', '.join(variables.keys())}"
        )
    Help(_TARGETS + variables.GenerateHelpText(env))
    _choose_folders(env)
    _choose_flags(env)
    if not env["verbose"]:
        _shorten_output(env)
    return env


def _choose_folders(env: Env) -> None:
    build = env.Dir(options.build_folder())
    if build == env.Dir("#"):
        raise UserError("builddir must not be the source folder")
    env.Replace(BUILD=build, GENERATED=build.Dir("gen"))
    env.SConsignFile(build.File(".sconsign").abspath)


def _choose_flags(env: Env) -> None:
    optimisation, instrumentation = _VARIANTS[env["variant"]]
    given = {name: shlex.split(str(env[name])) for name in options.FLAGS}
    env.Replace(
        INSTRUMENTATION=instrumentation,
        OPTIMISATION=optimisation,
        CPPFLAGS=given["CPPFLAGS"],
        CFLAGS=["-std=c11", "$OPTIMISATION", *given["CFLAGS"]],
        CXXFLAGS=["-std=c++20", "$OPTIMISATION", *given["CXXFLAGS"]],
        CCFLAGS=["-Wall", "-Wextra", "-pthread", *instrumentation],
        CPPPATH=["#", env["GENERATED"], env["GENERATED"].Dir("stubs")],
        LINKFLAGS=["-pthread", "-Wl,--as-needed", *instrumentation, *given["LDFLAGS"]],
        LIBS=["fmt", "dl"],
        STATIC_AND_SHARED_OBJECTS_ARE_THE_SAME=True,
        BOOST_INCLUDE="",
    )
    env["CLANG"] = preprocess(env, "__clang__\n") == "1"
    # One set of objects serves both libraries; these flags keep calls within it direct.
    env.Append(CCFLAGS=["-fPIC", "-fno-semantic-interposition", "-fno-plt"])
    if env["werror"]:
        env.Append(CCFLAGS=["-Werror"])
    if env["variant"] == "tsan" and not env["CLANG"]:
        # GCC warns at each atomic fence, which TSan does not model. Asio has several.
        env.Append(CCFLAGS=["-Wno-tsan"])
    if preprocess(env, "__SIZEOF_POINTER__\n") == "4":
        # Or glibc's stat() and readdir() fail on a file system with 64-bit inode numbers.
        env.Append(CPPDEFINES=["_FILE_OFFSET_BITS=64"])
    if env["boost"]:
        env["BOOST_INCLUDE"] = _boost_include(env["boost"])
        env.Append(CXXFLAGS=["-isystem", env["BOOST_INCLUDE"]])


def _boost_include(option: str) -> str:
    root = Path(option).expanduser().resolve()
    for folder in (root / "include", root):
        if (folder / "boost/version.hpp").is_file():
            return str(folder)
    raise UserError(f"boost={option}: no boost/version.hpp there or in its include folder")


def _shorten_output(env: Env) -> None:
    env.Replace(
        CCCOMSTR="compile  $SOURCE",
        SHCCCOMSTR="compile  $SOURCE",
        CXXCOMSTR="compile  $SOURCE",
        LINKCOMSTR="link     $TARGET",
        SHLINKCOMSTR="link     $TARGET",
        LDMODULECOMSTR="link     $TARGET",
        ARCOMSTR="archive  $TARGET",
        RANLIBCOMSTR="index    $TARGET",
        XRLGENCOMSTR="xrlgen   $SOURCE",
        COMPILATIONDB_COMSTR="write    $TARGET",
        INSTALLSTR="install  $TARGET",
    )


def preprocess(env: Env, source: str) -> str | None:
    """What the C++ compiler expands `source` to, or None if it cannot."""
    flags = [flag for flag in (*env["CXXFLAGS"], *env["CPPFLAGS"]) if flag != "$OPTIMISATION"]
    command = [*shlex.split(env["CXX"]), *flags, "-E", "-P", "-x", "c++", "-"]
    try:
        result = subprocess.run(command, input=source, capture_output=True, text=True, check=False)
    except FileNotFoundError:
        raise UserError(f"no compiler {env['CXX']}; see scripts/install_deps.sh --help") from None
    return result.stdout.strip() if result.returncode == 0 else None


def has_header(env: Env, header: str) -> bool:
    return preprocess(env, f"#if __has_include(<{header}>)\nyes\n#endif\n") == "yes"
