"""What was written against the release still builds and runs. See released/README.md."""

import os
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.repo.installed import CC, CXX, installed_headers, pkg_config, run
from tests.support.rig import Rig

RELEASED = Path(__file__).with_name("released")

# What each printed with the release, slowest to compile first. Replies may come in any order.
OUTPUTS = {
    "coroutines": [
        "awaited 192.0.2.1",
        "deadline 211",
        "cancelled 230",
        "future 192.0.2.0/24 2001:db8::1 1099511627776",
        "in the context: handler 1, main 0",
    ],
    "callbacks": [
        "birth of directory",
        "storing a 2",
        "host 192.0.2.1",
        "102 that is no address",
        "n:u32=5",
        "death of directory",
    ],
    "own_family": ["sent on queue, served on queue"],
    "embedded_finder": ["admits 1", "the port is taken", "configuring"],
}


@pytest.fixture(scope="module")
def builds(prefix: Path, tmp_path_factory: pytest.TempPathFactory) -> dict[str, Future[Path]]:
    """Futures, so that a program which does not compile fails only its own test."""
    folder = tmp_path_factory.mktemp("released")
    flags = pkg_config(prefix, "--cflags", "--libs")

    def build(name: str) -> Path:
        run(CXX, "-std=c++20", "-O0", RELEASED / f"{name}.cc", *flags, "-o", folder / name)
        return folder / name

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return {name: pool.submit(build, name) for name in OUTPUTS}


@pytest.mark.parametrize("name", OUTPUTS)
def test_a_program_does_what_it_did(
    prefix: Path, builds: dict[str, Future[Path]], rig: Rig, name: str
) -> None:
    program = builds[name].result()
    assert "libxipc.so" in run("ldd", program)
    rig.start_finder(program=prefix / "bin/xorp_finder")
    result = rig.run(program)
    assert result.returncode == 0, result.stderr
    assert sorted(result.stdout.splitlines()) == sorted(OUTPUTS[name])


def test_a_plugin_built_with_the_released_header_carries_calls(
    prefix: Path, rig: Rig, tmp_path: Path
) -> None:
    source = RELEASED / "plugin"
    run(CC, "-shared", "-fPIC", "-I", source, source / "released.c", "-o", tmp_path / "released.so")
    variables = {"XORP_PF": "released", "XIPC_PLUGIN_PATH": str(tmp_path)}
    rig.start_finder(program=prefix / "bin/xorp_finder")
    rig.start(prefix / "bin/test_xrl_receiver", env=variables)
    sender = rig.run(prefix / "bin/test_xrl_sender", "--runs", 1, "-N", 100, env=variables)
    assert sender.returncode == 0, sender.stderr
    assert sender.stdout.endswith("family = released\n")


def test_every_header_that_was_public_is_installed_at_its_path(prefix: Path) -> None:
    released = set((RELEASED / "public_headers.txt").read_text().split())
    assert "libxipc/xipc.hh" in released
    assert released - installed_headers(prefix) == set()
