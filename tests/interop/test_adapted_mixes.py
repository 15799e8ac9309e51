"""Adapted and stock daemons in one router, under either finder and on every family."""

import pytest

from tests.interop.adapted import describes_itself, outgoing_families
from tests.interop.dummy_router import DummyRouter
from tests.support.feeding import NEXTHOP
from tests.support.rig import eventually

DAEMONS = ["fea", "rib", "static_routes", "policy"]
EVERYTHING = [*DAEMONS, "call_xrl"]
# Each link between two daemons is tried with either end adapted, and with both.
MIXES = [EVERYTHING, DAEMONS, ["rib", "policy"], ["fea", "static_routes", "call_xrl"]]
# What XORP_PF says, and the family that then carries calls from one process to another.
FAMILIES = {
    "x": "unix",
    "t": "stcp",
    "p": "pipe",
    "s": "shm",
    "i": "unix",
    "t,x": "unix",
    "i,s,p,t": "shm",
    "shm": "shm",
    "tcp": "stcp",
    "Pipe, STCP": "pipe",
    "inproc,unix": "unix",
    "seqpacket": "seqpacket",
}


def start_with_static_routes(rig, stock, adapted, families):
    """Ends with 10.5.0.0/16 and 10.6.0.0/16 in the FEA, which they reach through the RIB."""
    router = DummyRouter(rig, stock, adapted, families)
    router.add_interface()
    router.start(stock("xorp_static_routes"), "static_routes")
    for network in ("10.5.0.0", "10.6.0.0"):
        router.call(
            "static_routes/static_routes/0.1/add_route4?unicast:bool=true&multicast:bool=false"
            f"&network:ipv4net={network}/16&nexthop:ipv4={NEXTHOP}&metric:u32=1"
        )
        eventually(lambda n=network: router.forwards(n), f"{network} to reach the FEA")
    return router


def reject_by_policy(router, network):
    term = "policy:txt=filter&term:txt=only"
    steps = [
        "set_proto_target?protocol:txt=static&target:txt=static_routes",
        "add_varmap?protocol:txt=static&variable:txt=network4&type:txt=ipv4net"
        "&access:txt=r&id:u32=10",
        "create_policy?policy:txt=filter",
        "create_term?policy:txt=filter&order:txt=1+0&term:txt=only",
        f"update_term_block?{term}&block:u32=0&order:txt=2+0"
        f"&statement:txt=network4+%3D%3D+{network}%3B",
        f"update_term_block?{term}&block:u32=2&order:txt=3+0&statement:txt=reject%3B",
        "import?protocol:txt=static&policies:txt=filter&modifier:txt=",
        "done_global_policy_conf",
    ]
    router.call(*(f"policy/policy/0.1/{step}" for step in steps))


@pytest.mark.parametrize("adapted", MIXES, ids="+".join)
@pytest.mark.parametrize("finder_side", ["ours", "stock"], ids="{}_finder".format)
def test_a_route_comes_and_a_policy_removes_it(rig, stock, program_of, finder_side, adapted):
    rig.start_finder(program=program_of(finder_side, "xorp_finder"))
    router = start_with_static_routes(rig, stock, adapted, "s")
    router.start(stock("xorp_policy"), "policy")

    reject_by_policy(router, "10.6.0.0/16")
    eventually(lambda: not router.forwards("10.6.0.1"), "the rejected route to go")
    assert router.forwards("10.5.0.1")

    assert {name for name in DAEMONS if describes_itself(rig, name)} == {*adapted} - {"call_xrl"}
    for caller, target in [("policy", "static_routes"), ("static_routes", "rib"), ("rib", "fea")]:
        if caller in adapted:
            expected = "shm" if target in adapted else "unix"
            assert expected in outgoing_families(rig, caller)


@pytest.mark.parametrize("families", FAMILIES)
def test_every_family_carries_routes_and_a_stock_caller_gets_through(rig, stock, families):
    rig.start_finder(program=stock("xorp_finder"))
    router = start_with_static_routes(rig, stock, DAEMONS, families)
    assert router.look_up("10.5.0.1") == [NEXTHOP]
    for caller in ("static_routes", "rib"):
        assert outgoing_families(rig, caller) == {FAMILIES[families]}
