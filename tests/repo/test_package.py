"""The package as a user meets it: installed from the tarball, moved, and built against."""

import os
import re
from pathlib import Path

import pytest

from tests.repo.installed import CXX, pkg_config, run

PROGRAMS = [
    "call_xrl",
    "route_feed",
    "test_xrl_receiver",
    "test_xrl_sender",
    "xorp_finder",
    "xrl",
    "xrlgen",
]


def test_the_tree_is_complete(prefix):
    expected = [
        *(f"bin/{program}" for program in PROGRAMS),
        *(f"share/man/man1/{program}.1" for program in PROGRAMS),
        "bin/xipc_transport_suite",
        "include/libxipc/asio.hh",
        "include/libxipc/finder/server.hh",
        "include/libxipc/transports/plugin_api.h",
        "include/libxipc/module.hh",
        "include/libxipc/testbed.hh",
        "lib/libxipc.a",
        "lib/systemd/system/xipc-finder.service",
        "lib/systemd/system/xipc-module@.service",
        "lib/xipc/libxipc.so",
        "lib/libxipc.so.0.2",
        "lib/xipc/plugins/seqpacket.so",
        "share/bash-completion/completions/xrl",
        "share/doc/xipc/README.md",
        "share/doc/xipc/docs/plots/targets.svg",
        "share/doc/xipc/examples/beacon/beacon.tp",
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


def test_no_library_hides_xorps_from_the_loader(prefix):
    assert not os.path.lexists(prefix / "lib/libxipc.so")


def test_programs_load_the_library_beside_them(prefix):
    loaded = re.search(r"libxipc\.so\.0\.2 => (\S+)", run("ldd", prefix / "bin/xorp_finder"))
    assert Path(loaded[1]).resolve().parent == prefix / "lib"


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
