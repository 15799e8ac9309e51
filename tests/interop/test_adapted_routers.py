"""Two whole routers under xipc_run, on shared memory, joined by a veth pair."""

import pytest

from tests.interop.adapted import describes_itself, has_adapter, outgoing_families
from tests.interop.managed_router import ManagedRouter
from tests.interop.router_configs import configuration, exported
from tests.support.hosts import Network
from tests.support.rig import Rig

PROTOCOLS = ["ospf", "rip"]
TARGETS = ["rtrmgr", "fea", "rib", "policy", "static_routes", "ospfv2", "rip"]


@pytest.fixture(scope="module")
def routers(stock, xorp_root):
    """The tests share them, as they are slow to boot. None changes what another looks at."""
    with Rig() as rig:
        network = Network(rig, 4)
        pair = {n: ManagedRouter(rig, network, stock, xorp_root) for n in (1, 2)}
        ends = [f"name wire netns {router.pid}" for router in pair.values()]
        network.hub.ip(f"link add {ends[0]} type veth peer {ends[1]}")
        for n, router in pair.items():
            router.ip("link set wire up")
            router.add_stub_link("lan")
            router.boot(configuration(n, PROTOCOLS))
        for router in pair.values():
            router.wait_until_configured()
        yield pair


def wait_until_learnt(router, route, neighbour):
    gateway = f"192.0.2.{neighbour}"
    router.wait_for(lambda: router.kernel_routes().get(route) == gateway, f"{route} to arrive")


@pytest.mark.parametrize("protocol", PROTOCOLS)
@pytest.mark.parametrize(("here", "there"), [(1, 2), (2, 1)])
def test_routes_reach_the_neighbours_kernel_and_xorpsh_shows_them(routers, here, there, protocol):
    route, _ = exported(there, protocol)
    wait_until_learnt(routers[here], route, there)

    shown = routers[here].xorpsh(f"show route table ipv4 unicast {protocol}")
    assert shown.returncode == 0, shown.stderr
    assert route in shown.stdout


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_a_commit_withdraws_a_route_from_the_neighbours_kernel(routers, protocol):
    kept, spare = exported(1, protocol)
    for route in (kept, spare):
        wait_until_learnt(routers[2], route, 1)

    commit = routers[1].xorpsh("configure", f"delete protocols static route {spare}", "commit")
    assert commit.returncode == 0, commit.stderr
    assert "ERROR" not in commit.stdout
    routers[2].wait_for(lambda: spare not in routers[2].kernel_routes(), f"{spare} to go")
    assert kept in routers[2].kernel_routes()
    assert spare not in routers[1].kernel_routes()


def test_the_manager_and_every_child_are_adapted(routers):
    for router in routers.values():
        daemons = router.daemons()
        assert set(daemons) == {f"xorp_{target}" for target in TARGETS}
        assert [name for name, pid in daemons.items() if not has_adapter(pid)] == []
        assert [target for target in TARGETS if not describes_itself(router, target)] == []
        for caller in ("rtrmgr", "rib", "ospfv2"):
            assert outgoing_families(router, caller) == {"shm"}
