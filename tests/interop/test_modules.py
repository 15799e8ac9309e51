"""The example module and xrlgen's skeletons under a real xorp_rtrmgr, driven from xorpsh."""

import os
import re
import signal

import pytest

from tests.interop.dummy_router import NO_ROUTE, DummyRouter
from tests.interop.managed_router import PATIENCE, ManagedRouter
from tests.interop.router_configs import configuration
from tests.interop.xorp_root import assemble_root
from tests.support.doc_code import compile_like_the_build, write_source
from tests.support.hosts import Network
from tests.support.rig import BUILD_DIR, SOURCE_DIR, eventually, program_path

EXAMPLE = SOURCE_DIR / "examples/beacon"
FIRST, SECOND = "198.51.100.0/24", "203.0.113.0/24"
BOOT_WITH_A_ROUTE = f"""
protocols {{
    beacon {{
        route {FIRST} {{
            next-hop: 192.0.2.7
        }}
    }}
}}
"""


@pytest.fixture
def router_with(rig, stock):
    def make(name, program, folder, adapted=False):
        files = {
            f"lib/xorp/sbin/xorp_{name}": program_path(program),
            "lib/xorp/bin/xrl": program_path("xrl"),
            f"share/xorp/templates/{name}.tp": folder / f"{name}.tp",
            f"share/xorp/templates/{name}.cmds": folder / f"{name}.cmds",
        }
        root = assemble_root(rig.dir / "root", stock, files)
        router = ManagedRouter(rig, Network(rig, 4), stock, root, adapted)
        router.add_stub_link("wire")
        router.add_stub_link("lan")
        return router

    return make


@pytest.fixture
def router(router_with):
    """It has booted with one route of beacon's."""
    router = router_with("beacon", "xorp_beacon", EXAMPLE)
    router.boot(configuration(1, []) + BOOT_WITH_A_ROUTE)
    router.wait_until_configured()
    expect_routes(router, {FIRST: "192.0.2.7"})
    return router


def commit(router, *commands):
    result = router.xorpsh("configure", *commands, "commit")
    said = result.stdout + result.stderr
    assert (result.returncode, re.findall("ERROR|Failed", said)) == (0, []), said + router.log()


def set_route(network, next_hop):
    return f"set protocols beacon route {network} next-hop {next_hop}"


def expect_routes(router, routes):
    """Only the RIB puts a route in the kernel."""
    router.wait_for(lambda: router.kernel_routes() == routes, f"the routes {routes}")


def shown_routes(router):
    table = router.xorpsh("show beacon routes").stdout
    assert re.search(r"^NETWORK +NEXT.HOP +STATE$", table, re.MULTILINE), table
    return re.findall(r"^([\d./]+) +([\d.]+) +(.+)$", table, re.MULTILINE)


@pytest.mark.parametrize("adapted", [False, True], ids=["stock", "xipc_run"])
def test_it_is_configured_shown_deleted_and_added_again_at_once(router_with, adapted):
    router = router_with("beacon", "xorp_beacon", EXAMPLE, adapted)
    router.boot(configuration(1, []))
    router.wait_until_configured()

    commit(router, set_route(FIRST, "192.0.2.7"), set_route(SECOND, "10.99.0.1"))
    expect_routes(router, {FIRST: "192.0.2.7"})
    in_the_rib = router.xorpsh("show route table ipv4 unicast final").stdout
    assert re.search(rf"{FIRST}\s+\[\w+\(190\)/1\]\s+> to 192.0.2.7", in_the_rib), in_the_rib
    accepted, refused = shown_routes(router)
    assert accepted == (FIRST, "192.0.2.7", "in the RIB")
    assert refused[2] == "waiting for a link to the next hop"
    assert "reason: Ready" in router.xorpsh("show beacon status").stdout

    commit(router, set_route(FIRST, "192.0.2.8"), set_route(SECOND, "192.0.2.9"))
    expect_routes(router, {FIRST: "192.0.2.8", SECOND: "192.0.2.9"})
    commit(router, f"delete protocols beacon route {FIRST}")
    expect_routes(router, {SECOND: "192.0.2.9"})

    failed = router.xorpsh("configure", set_route(FIRST, "0.0.0.0"), "commit")
    assert "0.0.0.0 is no next hop" in failed.stdout + failed.stderr

    for next_hop in ("192.0.2.10", "192.0.2.11"):
        before = router.daemons()["xorp_beacon"]
        commit(router, "delete protocols beacon", "commit", set_route(FIRST, next_hop))
        expect_routes(router, {FIRST: next_hop})
        assert shown_routes(router) == [(FIRST, next_hop, "in the RIB")]
        assert router.daemons()["xorp_beacon"] != before

    commit(router, "delete protocols beacon")
    expect_routes(router, {})
    assert "xorp_beacon" not in router.daemons()
    assert router.log().count("Module normal exit: beacon") == 3
    assert "Killing module: beacon" not in router.log()


@pytest.mark.parametrize("adapted", [False, True], ids=["stock", "xipc_run"])
def test_its_routes_follow_the_links_into_the_kernel(router_with, adapted):
    router = router_with("beacon", "xorp_beacon", EXAMPLE, adapted)
    router.boot(configuration(1, []) + BOOT_WITH_A_ROUTE)
    router.wait_until_configured()
    commit(router, set_route(SECOND, "10.99.0.1"))
    expect_routes(router, {FIRST: "192.0.2.7"})

    for link in ("wire", "wire_end"):
        router.ip(f"link set {link} down")
        router.wait_for(lambda: shown_routes(router)[0][2] != "in the RIB", "beacon to say so")
        router.ip(f"link set {link} up")
        expect_routes(router, {FIRST: "192.0.2.7"})
    router.set_up("sh", "-c", "printf 'link set wire %s\\n' down up | ip -batch -")
    expect_routes(router, {FIRST: "192.0.2.7"})

    commit(router, "set interfaces interface lan vif lan address 10.99.0.2 prefix-length 24")
    expect_routes(router, {FIRST: "192.0.2.7", SECOND: "10.99.0.1"})
    assert router.deaths_by_signal() == set()


def test_a_flap_while_it_is_stopped_costs_no_route(router):
    """It sleeps until the stock RIB has given up telling it of links."""
    beacon = router.daemons()["xorp_beacon"]
    os.kill(beacon, signal.SIGSTOP)
    router.ip("link set lan down")
    router.wait_for(lambda: "Fatal error during route redis" in router.log(), "the feed to end")
    router.ip("link set wire down")
    router.ip("link set wire up")
    os.kill(beacon, signal.SIGCONT)
    expect_routes(router, {FIRST: "192.0.2.7"})
    assert router.deaths_by_signal() == set()


@pytest.mark.parametrize("options", [[], ["-d"]], ids=["foreground", "detached"])
def test_it_leaves_with_a_killed_manager_and_a_new_one_starts(router_with, options):
    router = router_with("beacon", "xorp_beacon", EXAMPLE)
    router.boot(configuration(1, []) + BOOT_WITH_A_ROUTE, *options)
    if options:
        assert router.manager.wait(PATIENCE) == 0, router.log()
    expect_routes(router, {FIRST: "192.0.2.7"})
    commit(router, set_route(SECOND, "192.0.2.9"))
    expect_routes(router, {FIRST: "192.0.2.7", SECOND: "192.0.2.9"})

    os.kill(router.daemons()["xorp_rtrmgr"], signal.SIGKILL)
    eventually(lambda: "xorp_beacon" not in router.daemons(), "the module to leave")
    # These two stay, and hold the port, whatever other modules there are.
    assert set(router.daemons()) <= {"xorp_fea", "xorp_rib"}
    for pid in router.daemons().values():
        os.kill(pid, signal.SIGKILL)
    eventually(lambda: not router.daemons(), "XORP's own modules to die")

    router.boot(configuration(1, []) + BOOT_WITH_A_ROUTE.replace("192.0.2.7", "192.0.2.8"))
    router.wait_for(lambda: router.kernel_routes().get(FIRST) == "192.0.2.8", "the new route")


def test_sigterm_ends_the_module_but_not_the_router(router):
    os.kill(router.daemons()["xorp_beacon"], signal.SIGTERM)
    router.wait_for(lambda: "Module abnormal exit: beacon" in router.log(), "the module's exit")
    expect_routes(router, {})
    assert router.deaths_by_signal() == set()

    commit(router, "delete protocols beacon", "commit", set_route(SECOND, "192.0.2.9"))
    expect_routes(router, {SECOND: "192.0.2.9"})


def test_its_routes_return_after_the_finder_has_dropped_it(router):
    """It takes three minutes, since XORP's finder greets its clients only every 100 s."""
    # A later module inherits the far end of beacon's link to the finder, which then never closes.
    commit(router, "set protocols static")
    beacon = router.daemons()["xorp_beacon"]
    os.kill(beacon, signal.SIGSTOP)
    eventually(lambda: router.kernel_routes() == {}, "the finder to drop it", 2 * PATIENCE)
    os.kill(beacon, signal.SIGCONT)
    expect_routes(router, {FIRST: "192.0.2.7"})
    assert router.daemons()["xorp_beacon"] == beacon


def test_without_a_manager_it_supplies_a_rib_that_restarts(rig, stock):
    rig.start_finder()
    router = DummyRouter(rig, stock)
    router.add_interface()
    beacon = router.start("xorp_beacon", "beacon")
    router.call(f"beacon/beacon/0.1/add_route?network:ipv4net={FIRST}&next_hop:ipv4=192.0.2.7")

    def expect(next_hop):
        eventually(lambda: router.look_up("198.51.100.1") == [next_hop], f"a route by {next_hop}")

    expect("192.0.2.7")
    router.rib.kill()
    router.start(stock("xorp_rib"), "rib")
    expect("192.0.2.7")
    beacon.terminate()
    assert beacon.wait(20) == 0, beacon.errors()
    expect(NO_ROUTE)


ECHO = """
interface echo/0.1 {
    /** Sets the "cost" of \\new routes. */
    set_metric ? metric:u32;
    set_timers ? hello:u32 & dead:u32;
    add_peer ? active:bool & address:ipv6 & name:txt;
    delete_peer ? address:ipv6;
    set_txt ? u32:txt & true:mac & 6to4:bool & a_b:i32 & a-b:u64 & _:ipv6net;
    set_targetname ? name:txt;
    set_key ? key:binary;
}
target echo implements echo/0.1;
"""


def test_a_skeleton_works_as_it_is_written(rig, router_with):
    (rig.dir / "echo.tgt").write_text(ECHO)
    assert rig.run("xrlgen", "--skeleton", "echo.tgt", cwd=rig.dir).returncode == 0
    router = router_with("echo", "echo_module", rig.dir)
    methods = re.findall(r"^ +(\w+) \?", ECHO, re.MULTILINE)
    router.env["ECHO_METHODS"] = " ".join(f"echo/0.1/{method}" for method in methods)
    router.boot(configuration(1, []))
    router.wait_until_configured()

    settings = [
        "metric 5",
        "timers hello 1",
        "timers dead 4",
        "peer 2001:db8::1 active true",
        "peer 2001:db8::1 name far",
        "txt-2 u32-2 a",
        "txt-2 true-2 02:00:00:00:00:01",
        "txt-2 x6to4 false",
        "txt-2 a-b -1",
        "txt-2 a-b-2 5000000000",
        "txt-2 x- 2001:db8::/32",
        "targetname-2 other",
    ]
    commit(router, *(f"set protocols echo {setting}" for setting in settings))
    commit(router, "set protocols echo timers dead 8", "delete protocols echo peer 2001:db8::1")
    assert "status: 3" in router.xorpsh("show echo status").stdout
    commit(router, "delete protocols echo")

    router.wait_for(lambda: "stopping" in router.log(), "the module's last line")
    log = router.log()
    assert log.index("started") < log.index("called echo")
    assert set(re.findall(r"called echo/0.1/(\S+)", log)) == {
        "set_metric?metric:u32=5",
        "set_timers?hello:u32=1&dead:u32=4",
        "set_timers?hello:u32=1&dead:u32=8",
        "add_peer?active:bool=true&address:ipv6=2001:db8::1&name:txt=far",
        "delete_peer?address:ipv6=2001:db8::1",
        "set_txt?u32:txt=a&true:mac=2:0:0:0:0:1&6to4:bool=false&a_b:i32=-1"
        "&a-b:u64=5000000000&_:ipv6net=2001:db8::/32",
        "set_targetname?name:txt=other",
    }


IMPORTER_MAIN = """
int main() {
  asio::io_context io;
  xipc::Module module(io, "importer");
  Importer importer(module);
  xipc::RouteTable table(module);
  table.add({*xipc::Ipv4Net::parse("198.51.100.0/24"), *xipc::Ipv4::parse("192.0.2.7")});
  return module.run();
}
"""


def test_the_manuals_importer_hears_of_the_routes_of_a_table_beside_it(rig, stock):
    source = write_source(SOURCE_DIR / "docs/modules.md", rig.dir)
    source.write_text(source.read_text() + IMPORTER_MAIN)
    library = [f"-L{BUILD_DIR}/lib", "-lxipc", f"-Wl,-rpath,{BUILD_DIR}/lib"]
    compile_like_the_build(source, "-o", rig.dir / "importer", *library)
    rig.start_finder(program=stock("xorp_finder"))
    DummyRouter(rig, stock).add_interface()
    importer = rig.start(rig.dir / "importer")
    eventually(lambda: f"add {FIRST} via 192.0.2.7" in importer.output(), "the table's route")
    assert "add 192.0.2.0/24 " in importer.output()
