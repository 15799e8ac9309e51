"""Turns the fenced blocks of a Markdown page into files that a compiler can take.

```cpp             Code at file scope. A page's blocks are joined, in order, into one file.
```cpp statements  The body of a coroutine that has `io`, `router`, and the page's `demo::Client`
                   as `client` if it has a demo.xif.
```xif NAME.xif    An interface, from which NAME_xif.hh is made.
"""

import os
import re
import shlex
import subprocess

from tests.support.rig import BUILD_DIR, SOURCE_DIR, program_path

FENCE = re.compile(r"^```(\S*) *([^\n]*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
CPP = ("cpp", "c++")


def blocks_of(page, languages):
    """Each as its label, its first line's number and its text."""
    text = page.read_text()
    return [
        (block[2], text.count("\n", 0, block.start(3)) + 1, block[3])
        for block in FENCE.finditer(text)
        if block[1] in languages
    ]


def write_source(page, folder, more_interfaces=()):
    """Returns the page's C++ file. The compiler's messages will name the page's own lines."""
    interfaces = list(more_interfaces)
    for name, _, text in blocks_of(page, ["xif"]):
        if name:
            interfaces.append(folder / name)
            interfaces[-1].write_text(text)
    if interfaces:
        subprocess.run([program_path("xrlgen"), "-o", folder, *interfaces], check=True)

    names = ["boost::asio::io_context& io", "xipc::Router& router"]
    names += ["demo::Client& client"] if (folder / "demo.xif").exists() else []
    parameters = ", ".join(f"[[maybe_unused]] {name}" for name in names)
    source = ""
    for label, line, text in blocks_of(page, CPP):
        code = f'#line {line} "{page.name}"\n{text}'
        if label == "statements":
            code = f"boost::asio::awaitable<void> line{line}({parameters}) {{\n{code}co_return;}}\n"
        source += code
    path = folder / f"{page.stem}.cc"
    path.write_text(source)
    return path


def compile_like_the_build(source, *flags):
    """With the compiler and the Boost that `scons check` was given."""
    given = shlex.split(os.environ.get("XIPC_BUILD_OPTIONS", ""))
    options = dict(option.split("=", 1) for option in given)
    compiler = shlex.split(options.get("CXX") or os.environ.get("CXX", "c++"))
    includes = [f"-I{path}" for path in (SOURCE_DIR, BUILD_DIR / "gen", BUILD_DIR / "gen/stubs")]
    if boost := options.get("boost"):
        includes += ["-isystem", f"{boost}/include", "-isystem", boost]
    command = [*compiler, "-std=c++20", "-Wall", "-Wextra", "-Werror", *includes, source, *flags]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
