"""`scons install`. Nothing installed names the prefix, so the tree works wherever it is moved."""

import os
import re

from SCons.Script import COMMAND_LINE_TARGETS, Action

from xipc_build import BINARY_VERSION, VERSION, Env, Node, Nodes, benchmark
from xipc_build.boundary import public_headers
from xipc_build.environment import has_header
from xipc_build.generated import text_file, written_by
from xipc_build.manual import man_page
from xipc_build.products import find

# Examples, which are installed as source.
_ROUTER_UNIT = "xipc-router.service"
_NOT_INSTALLED = ("hello", "xorp_beacon")
_LINKED_FROM_DOCS = (
    "docs/plots",
    "examples/beacon",
    "examples/hello",
    "tools/route_feed",
    "examples/seqpacket",
    "interfaces",
)


def declare(env: Env, programs: Nodes, modules: Nodes, transport_suite: Nodes) -> None:
    """`modules` are loaded at run time, and keep the place that they have in the build tree."""
    programs = [program for program in programs if program.name not in _NOT_INSTALLED]
    pages = [page for program in programs for page in _man_page(env, program)]
    pages += benchmark.manual(env)
    env.Alias("man", pages)
    # Otherwise a prefix inside the source folder would be filled by `scons .` too.
    if "install" not in COMMAND_LINE_TARGETS:
        return

    prefix = os.path.abspath(os.path.expanduser(env["prefix"]))
    root = env.Dir(os.path.expanduser(env["DESTDIR"]) + prefix)
    contents = {
        "bin": programs,
        "lib": env["STATIC_LIBRARY"],
        "lib/pkgconfig": _from_templates(env, "packaging/xipc.pc.in"),
        "lib/cmake/xipc": _from_templates(env, "packaging/*.cmake.in")
        + find(env, "packaging/*.cmake"),
        "share/man/man1": pages,
        "share/xipc/xif": find(env, "interfaces/*.xif"),
        "share/xipc/scons": find(env, "site_scons/site_tools/xrlgen.py"),
        "share/xipc/wireshark": find(env, "packaging/wireshark/*.lua"),
        "lib/systemd/system": find(
            env, "packaging/systemd/*.service", without=[] if env["xorp"] else [_ROUTER_UNIT]
        ),
        "share/doc/xipc": find(env, "README.md", "CHANGELOG.md", "LICENSE*"),
        "share/doc/xipc/docs": find(env, "docs/*.md"),
        **{f"share/doc/xipc/{folder}": find(env, f"{folder}/*.*") for folder in _LINKED_FROM_DOCS},
        **_headers(env),
    }
    nodes = [env.Install(root.Dir(folder), files) for folder, files in contents.items()]
    for module in modules:
        nodes += env.InstallAs(root.File(module.get_path(env["BUILD"])), module)
    for kind in ("sysusers", "tmpfiles"):
        nodes += env.InstallAs(
            root.File(f"lib/{kind}.d/xipc.conf"), f"#packaging/systemd/{kind}.conf"
        )
    nodes += _shared_library(env, root.Dir("lib"))
    nodes += benchmark.install(env, root)
    for completion in find(env, "tools/xrl/xrl.bash"):
        nodes += env.InstallAs(root.File("share/bash-completion/completions/xrl"), completion)
    if all(has_header(env, header) for header in ("gmock/gmock.h", "rapidcheck.h")):
        for suite in transport_suite:
            nodes += env.InstallAs(root.File("bin/xipc_transport_suite"), suite)
    else:
        print("xipc_transport_suite is left out: it needs scripts/install_deps.sh test")
    env.Alias("install", nodes)


def _shared_library(env: Env, folder: Node) -> Nodes:
    """XORP's programs load a libxipc.so of their own, so ours has that name only in lib/xipc."""
    library = env["SHARED_LIBRARY"][0]
    soname = f"libxipc.so.{BINARY_VERSION}"

    def make_links(target: Nodes, source: Nodes, env: Env) -> None:
        for link, destination in zip(target, (library.name, f"../{soname}"), strict=True):
            os.symlink(destination, link.abspath)

    installed: Nodes = env.Install(folder, library)
    links = [folder.File(soname), folder.File("xipc/libxipc.so")]
    return [*installed, *env.Command(links, installed, Action(make_links, "Link $TARGETS"))]


def _man_page(env: Env, program: Node) -> Nodes:
    def render(source: Nodes) -> bytes:
        return man_page(source[0].abspath).encode()

    sources = [program, env.File("#site_scons/xipc_build/manual.py")]
    return written_by(env, env["BUILD"].File(f"man/{program.name}.1"), sources, render)


def _headers(env: Env) -> dict[str, Nodes]:
    headers = {"include/libxipc": [env["GENERATED"].File("libxipc/version.hh")]}
    for path in public_headers():
        headers.setdefault(f"include/{path.parent}", []).append(env.File(f"#{path}"))
    return headers


def _from_templates(env: Env, pattern: str) -> Nodes:
    # Asio is compiled into the user's program too, so it needs the library's Boost.
    boost = env["BOOST_INCLUDE"]
    values = {
        "VERSION": VERSION,
        "BINARY_VERSION": BINARY_VERSION,
        "MAJOR_VERSION": VERSION.partition(".")[0],
        "BOOST_INCLUDE": boost,
        "BOOST_FLAG": f"-isystem {boost}" if boost else "",
        "COMPILE_FLAGS": " ".join(env["INSTRUMENTATION"]),
        "LINK_FLAGS": " ".join(env["INSTRUMENTATION"]),
        "RPATH_FLAG": "" if env["prefix"].rstrip("/") == "/usr" else "-Wl,-rpath,${libdir}",
    }
    nodes = []
    for template in find(env, pattern):
        text = re.sub(r"@(\w+)@", lambda match: values[match[1]], template.get_text_contents())
        nodes += text_file(env, env["GENERATED"].File(template.path.removesuffix(".in")), text)
    return nodes
