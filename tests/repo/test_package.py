"""The package as a user meets it: installed from the tarball, moved, and built against."""

import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support.rig import BUILD_DIR, SOURCE_DIR

OPTIONS = shlex.split(os.environ.get("XIPC_BUILD_OPTIONS", ""))
CXX = dict(option.split("=", 1) for option in OPTIONS).get("CXX", os.environ.get("CXX", "g++"))

PROGRAMS = [
    "call_xrl",
    "route_feed",
    "test_xrl_receiver",
    "test_xrl_sender",
    "xorp_finder",
    "xrl",
    "xrlgen",
]


def run(*command, cwd=None, **variables):
    environment = {**os.environ, **{name: str(value) for name, value in variables.items()}}
    result = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout[-4000:] + result.stderr[-4000:]
    return result.stdout


def lend_build_products(source):
    """Saves compiling again. SCons goes by content, so it still misses what the tarball lacks."""
    if not BUILD_DIR.is_relative_to(SOURCE_DIR):
        return "build"
    relative = BUILD_DIR.relative_to(SOURCE_DIR)
    for folder in ("obj", "gen"):
        shutil.copytree(BUILD_DIR / folder, source / relative / folder)
    for record in BUILD_DIR.glob(".sconsign*"):
        shutil.copy(record, source / relative)
    return relative


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """An installed tree that has been moved, and whose sources are gone."""
    work = tmp_path_factory.mktemp("package")
    tarball = work / "dist"
    run("scons", "dist", f"builddir={tarball}", cwd=SOURCE_DIR)
    run("tar", "xf", *tarball.glob("libxipc-*.tar.gz"), cwd=work)
    (source,) = work.glob("libxipc-*")
    places = [
        f"builddir={lend_build_products(source)}",
        f"DESTDIR={work}/stage",
        "prefix=/opt/xipc",
    ]
    run("scons", "install", *OPTIONS, *places, cwd=source)
    shutil.copytree(source / "examples/hello", work / "hello")
    shutil.rmtree(source)
    return (work / "stage/opt/xipc").rename(work / "moved")


def test_the_tree_is_complete(prefix):
    expected = [
        *(f"bin/{program}" for program in PROGRAMS),
        *(f"share/man/man1/{program}.1" for program in PROGRAMS),
        "bin/xipc_transport_suite",
        "include/libxipc/asio.hh",
        "include/libxipc/finder/server.hh",
        "include/libxipc/transports/plugin_api.h",
        "lib/libxipc.a",
        "lib/libxipc.so",
        "lib/libxipc.so.0",
        "lib/xipc/plugins/seqpacket.so",
        "share/bash-completion/completions/xrl",
        "share/doc/xipc/README.md",
        "share/doc/xipc/docs/plots/targets.svg",
        "share/doc/xipc/examples/hello/hello.cc",
        "share/xipc/scons/xrlgen.py",
        "share/xipc/xif/common.xif",
    ]
    assert [name for name in expected if not (prefix / name).is_file()] == []


@pytest.mark.parametrize("program", PROGRAMS)
def test_a_man_page_has_every_option(prefix, program):
    options = re.findall(r"(?<![\w-])--?[A-Za-z][\w-]*", run(prefix / "bin" / program, "--help"))
    page = (prefix / f"share/man/man1/{program}.1").read_text().replace("\\-", "-")
    assert "--help" in options
    assert [option for option in options if option not in page] == []


def test_programs_load_the_library_beside_them(prefix):
    loaded = re.search(r"libxipc\.so\.0 => (\S+)", run("ldd", prefix / "bin/xorp_finder"))
    assert Path(loaded[1]).resolve().parent == prefix / "lib"


def pkg_config(prefix, *options):
    return shlex.split(
        run("pkg-config", *options, "xipc", PKG_CONFIG_PATH=prefix / "lib/pkgconfig")
    )


def test_the_headers_need_only_each_other_and_boost(prefix, tmp_path):
    headers = [path for path in (prefix / "include").rglob("*") if path.is_file()]
    unit = tmp_path / "all.cc"
    unit.write_text("".join(f"#include <{h.relative_to(prefix / 'include')}>\n" for h in headers))
    used = run(CXX, "-std=c++20", "-M", unit, *pkg_config(prefix, "--cflags"))
    assert "libxipc/xipc.hh" in used
    assert not re.search(r"/(fmt|CLI)/", used)


@pytest.mark.parametrize("family", ["unix", "seqpacket"])
def test_the_pair_runs(prefix, rig, family):
    rig.start_finder(program=prefix / "bin/xorp_finder")
    rig.start(prefix / "bin/test_xrl_receiver", env={"XORP_PF": family})
    sender = rig.run(
        prefix / "bin/test_xrl_sender", "--runs", 1, "-N", 100, env={"XORP_PF": family}
    )
    assert sender.returncode == 0, sender.stderr
    assert re.fullmatch(rf"Sent 100 XRLs; .*; family = {family}\n", sender.stdout)


def assert_greets(hello, prefix, rig):
    rig.start_finder(program=prefix / "bin/xorp_finder")
    result = rig.run(hello)
    assert (result.returncode, result.stdout) == (0, "Hello, world!\n"), result.stderr


def test_hello_builds_with_cmake(prefix, rig, tmp_path):
    run(
        "cmake",
        "-S",
        prefix.parent / "hello",
        "-B",
        tmp_path,
        f"-DCMAKE_PREFIX_PATH={prefix}",
        CXX=CXX,
    )
    run("cmake", "--build", tmp_path)
    assert_greets(tmp_path / "hello", prefix, rig)


def test_hello_builds_with_pkg_config(prefix, rig, tmp_path):
    hello = prefix.parent / "hello"
    run(*pkg_config(prefix, "--variable=xrlgen"), hello / "hello.xif", cwd=tmp_path)
    flags = pkg_config(prefix, "--cflags", "--libs")
    run(CXX, "-std=c++20", "-I.", hello / "hello.cc", *flags, "-o", "hello", cwd=tmp_path)
    assert_greets(tmp_path / "hello", prefix, rig)
