"""The options of the command line. A build folder remembers those that shape what is in it."""

import json
import os
from pathlib import Path

from SCons.Errors import UserError
from SCons.Script import ARGUMENTS, BoolVariable, EnumVariable, Variables

from xipc_build import Env

VARIANTS = ("release", "debug", "asan", "tsan", "fuzz")
# As packagers give them, in the environment or as options.
FLAGS = ("CPPFLAGS", "CFLAGS", "CXXFLAGS", "LDFLAGS")
_OTHER_SPELLINGS = {"cxxflags": "CXXFLAGS", "linkflags": "LDFLAGS"}
_REMEMBERED = ("CXX", "CC", *FLAGS, "boost", "xorp", "xorp_source", "werror", "prefix")


def build_folder() -> str:
    variant = ARGUMENTS.get("variant", "release")
    default = "build" if variant == "release" else f"build/{variant}"
    return os.path.expanduser(ARGUMENTS.get("builddir", "")) or default


def chosen() -> dict[str, str]:
    """Those given now, over those remembered. An empty value brings the default back."""
    given = {_OTHER_SPELLINGS.get(name, name): value for name, value in ARGUMENTS.items()}
    earlier = _remembered()
    if given.get("xorp", earlier.get("xorp")) != earlier.get("xorp"):
        earlier.pop("xorp_source", None)
    return {name: value for name, value in (earlier | given).items() if value}


def remember() -> None:
    options = {name: value for name, value in chosen().items() if name in _REMEMBERED}
    if options != _remembered():
        _memory().parent.mkdir(parents=True, exist_ok=True)
        _memory().write_text(json.dumps(options, indent=2) + "\n")


def _memory() -> Path:
    return Path(build_folder(), "options.json")


def _remembered() -> dict[str, str]:
    try:
        return dict(json.loads(_memory().read_bytes()))
    except FileNotFoundError:
        return {}
    except (TypeError, ValueError) as error:
        raise UserError(f"{_memory()} is damaged ({error}); delete it") from None


def variables() -> Env:
    fuzz = ARGUMENTS.get("variant") == "fuzz"
    declared = Variables(None, chosen())
    declared.AddVariables(
        EnumVariable("variant", "the kind of build", "release", VARIANTS),
        ("CXX", "the C++ compiler", "clang++-19" if fuzz else os.environ.get("CXX", "g++")),
        ("CC", "the C compiler", "clang-19" if fuzz else os.environ.get("CC", "gcc")),
        *((name, "more flags, which win over ours", os.environ.get(name, "")) for name in FLAGS),
        ("boost", "the prefix or include folder of another Boost", ""),
        ("xorp", "a build folder of XORP, for which to build xipc_run and the adapter", ""),
        ("xorp_source", "that XORP's source (default: what the build was made from)", ""),
        BoolVariable("werror", "treat warnings as errors", True),
        BoolVariable("remember", "keep these options for later commands", True),
        BoolVariable("verbose", "print whole commands", False),
        ("builddir", "where to build (default: build, or build/VARIANT)", ""),
        ("prefix", "where the installed tree will live", "/usr/local"),
        ("DESTDIR", "a staging folder to install under", os.environ.get("DESTDIR", "")),
        ("suites", "what check runs, such as wire,python or gtest (default: all)", ""),
    )
    return declared
