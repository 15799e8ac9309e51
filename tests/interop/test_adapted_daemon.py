"""What a daemon gains from the adapter: it survives bad calls and pauses, and can be inspected."""

import contextlib
import json
import subprocess

import pytest

from tests.interop.adapted import outgoing_connections, under_xipc_run
from tests.interop.dummy_router import TEST_ADDRESS, TEST_ROUTE, DummyRouter
from tests.support.procfs import stopped
from tests.support.rig import eventually
from tests.support.tool_support import xrl_json

# Longer than the default keepalive time.
PAUSE_SECONDS = 12
# What each replaces in a good call.
MISTAKES = {
    "wrong_type": ("metric:u32=1", "metric:txt=1"),
    "missing": ("&metric:u32=1", ""),
    "wrong_name": ("metric:u32=1", "cost:u32=1"),
    "no_policy_tag": ("list=:u32=0", "list="),
    "wrong_list_member": ("list=:u32=0", "list=:txt=zero"),
}


@pytest.fixture
def router(rig, stock):
    rig.start_finder()
    router = DummyRouter(rig, stock, ["fea", "rib"], "s")
    router.add_interface()
    router.add_rib_table()
    return router


def add_route(router):
    router.call(TEST_ROUTE)
    eventually(lambda: router.forwards(TEST_ADDRESS), "the route to reach the FEA")


@pytest.mark.parametrize("mistake", MISTAKES)
def test_a_bad_call_gets_101_and_the_daemon_lives(rig, router, mistake):
    reply = rig.run("call_xrl", "-w30", "--json", TEST_ROUTE.replace(*MISTAKES[mistake]))
    assert json.loads(reply.stdout).get("error", {}).get("code") == 101, router.rib.errors()
    # The RIB refuses a route that it has, so this also shows that the bad call added nothing.
    add_route(router)


def test_xrl_lists_it_and_counts_its_calls(rig, router):
    add_route(router)
    listed = {target["class"]: target for target in xrl_json(rig, "list")}
    for name in ("fea", "rib"):
        assert (listed[name]["status"], set(listed[name]["families"])) == ("ready", {"shm", "unix"})

    methods = {row["method"]: row for row in xrl_json(rig, "stats", "rib")["methods"]}
    added = methods["rib/0.1/add_route4"]
    assert (added["calls"], added["errors"], added["queued"]) == (1, 0, 0)

    top = xrl_json(rig, "top", "-n", 1, "-d", "100ms")
    assert (top["without_counters"], top["silent"]) == (0, [])
    assert "rib/0.1/add_route4" in {row["method"] for row in top["methods"]}


def test_a_stopped_daemon_is_not_taken_for_dead(rig, stock, router):
    def link_to_fea():
        links = outgoing_connections(rig, "rib")
        [link] = [link for link in links if link["peer"].startswith(f"pid {router.fea.pid} ")]
        return link

    eventually(lambda: router.forwards("192.0.2.9"), "the connected route to reach the FEA")
    before = link_to_fea()
    with stopped(router.fea.pid):
        router.call(TEST_ROUTE)
        eventually(lambda: link_to_fea()["queued"], "the RIB to call the FEA")
        # This one has yet to connect, while the RIB's calls wait on an open connection.
        status = "finder://fea/common/0.1/get_status"
        newcomer = rig.start(stock("call_xrl"), "-w", 60, status, **under_xipc_run("s"))
        with contextlib.suppress(subprocess.TimeoutExpired):
            newcomer.wait(PAUSE_SECONDS)
        assert newcomer.returncode is None, newcomer.errors()

    assert newcomer.wait(20) == 0, newcomer.errors()
    eventually(lambda: router.forwards(TEST_ADDRESS), "the route to reach the FEA")
    after = link_to_fea()
    assert (after["id"], after["errors"]) == (before["id"], before["errors"])
