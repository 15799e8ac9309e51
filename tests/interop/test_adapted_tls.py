"""An adapted router on one host, and a module and tools on another, joined by tls."""

from tests.interop.adapted import XIPC_RUN
from tests.interop.managed_router import ManagedRouter
from tests.interop.router_configs import configuration
from tests.support.hosts import Network
from tests.support.keys import Tap, new_key

FINDER = "tls:198.18.0.1:19998"
ROUTE = {"198.51.100.0/24": "192.0.2.7"}


def test_a_module_on_another_host_puts_a_route_into_the_kernel(rig, stock, xorp_root):
    network = Network(rig, 4)
    other_host = network.hub
    router = ManagedRouter(rig, network, stock, xorp_root)
    router.add_stub_link("wire")
    router.add_stub_link("lan")
    other_host.ip(f"link add control up type veth peer name control netns {router.pid}")
    other_host.ip("address add 198.18.0.2/30 dev control")
    router.ip("address add 198.18.0.1/30 dev control")
    router.ip("link set control up")
    tap = Tap(rig, other_host, "control")

    rig.env["XIPC_KEY_FILE"] = str(new_key(rig))
    router.env |= {"XORP_PF": "x,tls", "XIPC_FINDER_LISTEN": FINDER}
    router.boot(configuration(1, []) + "protocols {\n    static {\n    }\n}\n")
    router.wait_until_configured()

    env = {"XORP_FINDER_SERVER_ADDRESS": FINDER}

    def remotely(*command, launcher=()):
        return rig.run(*command, env=env, prefix=[*other_host.prefix, *launcher])

    rig.start("xorp_beacon", env=env, prefix=other_host.prefix)
    router.wait_for(lambda: remotely("xrl", "health", "beacon").returncode == 0, "beacon")
    added = router.run(
        "xrl", "call", "beacon", "add_route", "network=198.51.100.0/24", "next_hop=192.0.2.7"
    )
    assert added.returncode == 0, added.stderr
    router.wait_for(lambda: router.kernel_routes() == ROUTE, "the route")

    name = "finder://fea/common/0.1/get_target_name"
    adapted = remotely(stock("call_xrl"), name, launcher=[XIPC_RUN])
    assert adapted.stdout == "name:txt=fea\n", adapted.stderr

    packets = tap.packets()
    assert packets.count(b"\x17\x03\x03") > 20
    assert [text for text in (b"rib/", b"beacon", b"Finder", b"STCP") if text in packets] == []
