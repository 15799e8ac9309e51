"""The installed headers and the shared library offer all of the API, and not the internals."""

import re
from collections.abc import Iterable
from pathlib import Path

import pytest

from tests.repo.installed import CXX, installed_headers, pkg_config, run
from tests.support.rig import SOURCE_DIR


def symbols(*arguments: str | Path) -> set[str]:
    listing = run("nm", "--demangle", "--extern-only", *arguments)
    return set(re.findall(r"^[0-9a-f ]+ \w (.+)", listing, re.MULTILINE))


@pytest.fixture(scope="module")
def exported(prefix: Path) -> set[str]:
    return symbols("--dynamic", "--defined-only", prefix / "lib/libxipc.so.0.2")


def unit_including(headers: Iterable[str], folder: Path) -> Path:
    unit = folder / "all.cc"
    unit.write_text("".join(f"#include <{header}>\n" for header in sorted(headers)))
    return unit


def test_the_headers_need_only_each_other_and_boost(prefix: Path, tmp_path: Path) -> None:
    unit = unit_including(installed_headers(prefix), tmp_path)
    used = run(CXX, "-std=c++20", "-M", unit, *pkg_config(prefix, "--cflags"))
    assert "libxipc/xipc.hh" in used
    # Addresses get formatters if {fmt} is there, by the least of its headers.
    assert not re.search(r"/(fmt/(?!core|base)|CLI/)", used)


@pytest.mark.parametrize(
    ("header", "name"),
    [
        ("engine/target_session.hh", "xipc::TargetSession::"),
        ("transports/ring_channel.hh", "xipc::RingChannel::"),
        ("transports/plugin_loader.hh", "xipc::load_plugin("),
    ],
)
def test_an_internal_is_neither_installed_nor_exported(
    prefix: Path, exported: set[str], header: str, name: str
) -> None:
    assert (SOURCE_DIR / "libxipc" / header).is_file()
    assert f"libxipc/{header}" not in installed_headers(prefix)
    assert any(name in symbol for symbol in symbols("--defined-only", prefix / "lib/libxipc.a"))
    assert [symbol for symbol in exported if name in symbol] == []


def test_only_our_symbols_and_boosts_are_exported(exported: set[str]) -> None:
    assert [symbol for symbol in exported if not re.search(r"\b(xipc|boost)::", symbol)] == []


@pytest.mark.parametrize("variable", [r"call_stack<.*>::top_", r"service_base<.*scheduler>::id"])
def test_asios_variables_are_shared_with_the_program(exported: set[str], variable: str) -> None:
    assert any(re.fullmatch(rf"boost::asio::.*{variable}", symbol) for symbol in exported)


@pytest.mark.skipif("clang" in CXX, reason="Clang cannot be made to emit unused inline functions")
def test_all_that_inline_functions_call_is_exported(
    prefix: Path, exported: set[str], tmp_path: Path
) -> None:
    # Asio's own inline functions would take many times as long.
    unit = unit_including((h for h in installed_headers(prefix) if "asio" not in h), tmp_path)
    flags = ["-std=c++20", "-fkeep-inline-functions", *pkg_config(prefix, "--cflags")]
    run(CXX, *flags, "-c", unit, "-o", tmp_path / "all.o")
    called = {name for name in symbols("--undefined-only", tmp_path / "all.o") if "xipc::" in name}
    assert called
    assert called - exported == set()


def test_the_adapter_includes_only_public_headers_and_plain_helpers(prefix: Path) -> None:
    folders = [path for path in (SOURCE_DIR / "adapter").iterdir() if path.name != "tests"]
    sources = [path for folder in folders for path in folder.glob("*.[ch]*")]
    pattern = re.compile(r'^\s*#\s*include\s*"(libxipc/.+?)"', re.MULTILINE)
    included = {name for source in sources for name in pattern.findall(source.read_text("utf-8"))}
    assert included
    helpers = ("libxipc/base/", "libxipc/io/fork_guard.hh", "libxipc/transports/ip_endpoint.hh")
    assert [
        name for name in included - installed_headers(prefix) if not name.startswith(helpers)
    ] == []
