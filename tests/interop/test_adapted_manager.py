"""How xorp_rtrmgr and xorpsh start and end under xipc_run, beside stock ones."""

import pytest

from tests.interop.adapted import describes_itself, has_adapter
from tests.interop.managed_router import PATIENCE, ManagedRouter
from tests.interop.router_configs import configuration, exported
from tests.support.hosts import Network
from tests.support.rig import eventually


@pytest.fixture
def new_router(rig, stock, xorp_root):
    network = Network(rig, 4)

    def make(adapted=True):
        router = ManagedRouter(rig, network, stock, xorp_root, adapted)
        router.add_stub_link("wire")
        router.add_stub_link("lan")
        return router

    return make


def test_sigterm_stops_every_module_as_cleanly_as_stock(new_router):
    adapted, plain = both = new_router(), new_router(adapted=False)
    for router in both:
        router.boot(configuration(1, ["ospf", "rip", "bgp"]))
    for router in both:
        router.wait_until_configured()
    for router in both:
        router.terminate()

    plain.manager.wait(PATIENCE)
    assert adapted.manager.wait(PATIENCE) == 0, adapted.log()
    assert adapted.daemons() == {}
    assert adapted.deaths_by_signal() <= plain.deaths_by_signal(), adapted.log()


def test_a_manager_that_detaches_goes_on_managing_bgp(new_router):
    router = new_router()
    router.boot(configuration(1, ["bgp"]), "-d")
    assert router.manager.wait(PATIENCE) == 0, router.log()

    # The forked manager serves xorpsh, and calls a module over connections made before the fork.
    kept, spare = exported(1, "bgp")
    router.wait_for(lambda: {kept, spare} <= set(router.kernel_routes()), "the static routes")
    commit = router.xorpsh("configure", f"delete protocols static route {spare}", "commit")
    assert commit.returncode == 0, commit.stderr
    router.wait_for(lambda: spare not in router.kernel_routes(), f"{spare} to go")

    local_as = router.run("call_xrl", "-w30", "bgp/bgp/0.3/get_local_as")
    assert local_as.stdout == "as:txt=64501\n", local_as.stderr
    assert [name for name, pid in router.daemons().items() if not has_adapter(pid)] == []
    assert describes_itself(router, "rtrmgr")
    assert describes_itself(router, "bgp")

    router.terminate()
    eventually(lambda: not router.daemons(), "the router to stop", PATIENCE)


@pytest.mark.parametrize("adapted", [False, True], ids=["stock", "xipc_run"])
def test_xorpsh_e_fails_promptly_with_no_manager(new_router, adapted):
    # Without -e it would wait for 30 s.
    result = new_router(adapted).xorpsh("show host os", options=["-e"], timeout=10)
    assert result.returncode == 1
    assert "Failed to connect to the router manager" in result.stderr
