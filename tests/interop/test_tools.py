"""call_xrl beside XORP's, and xrl against XORP's finder and RIB."""

import os
from pathlib import Path

import pytest

from tests.interop.dummy_router import DummyRouter
from tests.support.rig import eventually
from tests.support.tool_support import PING, events, start_target, xrl_json

SIDES = ["ours", "stock"]

# Each is the end of a line in a file.
ARGUMENTS = [
    " ? a:u32 = 1 & \\\n  b:ipv4net = 192.0.2.77/24",
    "?a:txt=core uplink",
    '?a:txt="core uplink"',
    "?a:txt='core uplink' x",
    "?a:txt=don't do it",
    '?a:txt=5" disk&b:u32=1',
    '?a:txt="a /* b */ // c"',
    '?a:txt="a\\" b" c',
    '?a:txt="a \\\n b"',
    "?a:txt=a/* b */c",
    "?a:txt=x#y&b:txt=http://x/y&c:txt=a\\b",
    "?a:mac=00:00:5e:00:53:01&b:fp64=0.5&c:list=:u32=1,:u32=2&d:binary=%00%FF",
]


@pytest.mark.parametrize("finder_side", SIDES)
def test_call_xrl_prints_and_exits_as_xorps_does(rig, program_of, finder_side):
    rig.start_finder(program=program_of(finder_side, "xorp_finder"))
    start_target(rig)
    # One file each, since in XORP a lone quote changes how the lines after it are read.
    scripts = [rig.dir / f"{n}.xrls" for n in range(len(ARGUMENTS))]
    for script, arguments in zip(scripts, ARGUMENTS, strict=True):
        script.write_text(f"finder://{PING}{arguments}\n")
    commands = [
        (0, "-f", *scripts),
        (0, f"{PING}?a:txt=x y", "echo/demo/0.1/quiet"),
        (3, "echo/demo/0.1/check?fail:bool=true", f"{PING}?a:u32=1"),
        (255, "nobody/demo/0.1/ping"),
        (255, "nonsense"),
    ]
    for status, *args in commands:
        ours, theirs = (
            rig.run(program_of(side, "call_xrl"), "-w", "3", *args, errors="replace")
            for side in SIDES
        )
        assert (ours.returncode, theirs.returncode) == (status, status), args
        assert ours.stdout == theirs.stdout, theirs.stderr


@pytest.mark.parametrize("finder_side", SIDES)
def test_xrl_against_the_rib(rig, stock, program_of, finder_side):
    folder = next(Path(os.environ["XORP_BUILD_DIR"]).rglob("rib.xrls")).parent
    rig.env["XIPC_XRLS_PATH"] = str(folder)
    rig.start_finder(program=program_of(finder_side, "xorp_finder"))
    rig.start(stock("xorp_fea_dummy"))
    watcher = rig.start("xrl", "watch", "--json")
    eventually(lambda: ("birth", "fea") in events(watcher), "the FEA")
    rib = rig.start(stock("xorp_rib"))
    eventually(lambda: ("birth", "rib") in events(watcher), "the RIB")

    def ready_rib():
        return [t for t in xrl_json(rig, "list") if (t["class"], t["status"]) == ("rib", "ready")]

    assert eventually(ready_rib, "the RIB to be ready")[0]["families"] == ["unix"]

    described = rig.run("xrl", "describe", "rib")
    assert described.stderr == ""
    lookup = "lookup_route_by_dest4(addr:ipv4, unicast:bool, multicast:bool) -> nexthop:ipv4"
    assert f"\n  {lookup}\n" in described.stdout

    def call(words):
        return xrl_json(rig, "call", "rib", *words.split())["values"]

    table = "protocol=static unicast=yes multicast=no"
    call("new_vif name=eth0")
    call("add_vif_addr4 subnet=10.0.0.0/24 addr=10.0.0.1 name=eth0")
    call(f"add_igp_table4 {table} target_class=feed target_instance=feed")
    route = f"add_route4 {table} network=192.0.2.0/24 nexthop=10.0.0.2 metric=1"
    assert rig.run("xrl", "call", "rib", *route.split(), "policytags=0").returncode == 2
    call(f"{route} policytags=:u32=0")
    found = call("lookup_route_by_dest4 addr=192.0.2.9 unicast=on multicast=off")
    assert found == {"nexthop": "10.0.0.2"}

    assert xrl_json(rig, "ping", "rib", "-c", "10")["family"] == "unix"
    assert "keeps no counters" in rig.run("xrl", "stats", "rib").stderr
    assert xrl_json(rig, "call", "finder", "get_xrl_targets")["values"]["target_names"]
    assert rib.poll() is None
    rib.kill()
    eventually(lambda: ("death", "rib") in events(watcher), "the RIB's death")
    assert events(watcher).count(("birth", "rib")) == 1


def test_looking_at_a_stock_router_leaves_no_warning_in_its_log(rig, stock):
    finder = rig.start_finder(program=stock("xorp_finder"))
    router = DummyRouter(rig, stock)
    before = finder.errors() + router.rib.errors()
    for command in (
        "metrics",
        "top -n1 -d10ms",
        "stats rib",
        "describe rib",
        "monitor rib",
        "health",
    ):
        rig.run("xrl", *command.split())
    assert rig.run("xrl", "call", "rib", "get_status").returncode == 0
    assert finder.errors() + router.rib.errors() == before
