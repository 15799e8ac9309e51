"""Each folder of the library uses only those before it in LAYERS."""

import os
import re
from pathlib import Path

import pytest

from site_scons.xipc_build import LAYERS

ROOT = Path(__file__).resolve().parents[2]


def includes(layer):
    """(file, what it includes) for a layer, with the project's headers named from the top."""
    sources = [path for path in (ROOT / "libxipc" / layer).rglob("*") if path.is_file()]
    assert sources
    for source in sources:
        text = source.read_text("utf-8")
        for name in re.findall(r'^\s*#\s*include\s*["<](.+?)[">]', text, re.MULTILINE):
            beside = source.parent / name
            yield source.name, os.path.relpath(beside, ROOT) if beside.is_file() else name


def test_every_folder_of_the_library_is_a_layer():
    folders = {path.name for path in (ROOT / "libxipc").iterdir() if path.is_dir()}
    assert folders == {*LAYERS, "tests"}


@pytest.mark.parametrize("layer", LAYERS)
def test_a_layer_includes_only_earlier_layers(layer):
    allowed = [f"libxipc/{name}/" for name in LAYERS[: LAYERS.index(layer) + 1]]
    # Full stubs stand on the router, and their messages only on the wire.
    allowed += ["libxipc/xipc.hh"] if layer == "testbed" else []
    allowed += [
        "libxipc/version.hh",
        "interfaces/" if "libxipc/router/" in allowed else "interfaces/messages/",
    ]
    ours = tuple(f"{folder.name}/" for folder in ROOT.iterdir() if folder.is_dir())
    strays = [
        (source, name)
        for source, name in includes(layer)
        if name.startswith(ours) and not name.startswith(tuple(allowed))
    ]
    assert strays == []


@pytest.mark.parametrize("layer", ["base", "wire", "observe", "dispatch", "engine"])
def test_the_layers_without_io_include_no_asio(layer):
    assert [(source, name) for source, name in includes(layer) if "asio" in name] == []


@pytest.mark.parametrize(
    "name", ["calling/backlog", "calling/routes", "finder_client/watch_state", "rib/route_ledger"]
)
def test_a_state_machine_uses_no_clock_timer_or_event_loop(name):
    text = "".join((ROOT / f"libxipc/{name}.{kind}").read_text("utf-8") for kind in ("hh", "cc"))
    assert re.findall(r"steady_clock|\bTimer\b|EventLoop|Launcher", text) == []


def test_nothing_reads_the_wall_clock_so_setting_it_changes_nothing():
    wall_clock = re.compile(r"system_clock|system_timer|CLOCK_REALTIME|gettimeofday|::time\(")
    folders = [ROOT / "libxipc" / layer for layer in LAYERS] + [ROOT / "finder"]
    sources = [path for folder in folders for path in folder.iterdir() if path.is_file()]
    assert sources
    assert [path.name for path in sources if wall_clock.search(path.read_text("utf-8"))] == []
