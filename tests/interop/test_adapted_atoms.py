"""Every type of atom goes through the adapter unchanged, in both directions."""

import pytest

from tests.interop.adapted import under_xipc_run
from tests.interop.dummy_router import DummyRouter
from tests.support.tool_support import PING, start_target

EVERY_TYPE = (
    "a:i32=-5&b:u32=4000000000&c:i64=-5000000000&d:u64=18000000000000000000&e:fp64=0.25"
    "&f:bool=true&g:ipv4=192.0.2.1&h:ipv4net=192.0.2.0/24&i:ipv6=2001:db8::1"
    "&j:ipv6net=2001:db8::/32&k:mac=00:00:5e:00:53:01&l:txt=two+words&m:binary=%00%FF"
    "&n:list=:u32=1,:u32=2&o:list=:txt=x,:txt=yz&p:txt="
)


@pytest.mark.parametrize("families", ["x", "s"])
def test_an_echo_is_what_a_stock_caller_gets(rig, stock, families):
    rig.start_finder()
    start_target(rig)
    before, after = (
        rig.run(stock("call_xrl"), "-w", 30, f"finder://{PING}?{EVERY_TYPE}", **options)
        for options in ({}, under_xipc_run(families))
    )
    assert (after.returncode, after.stdout) == (0, before.stdout), after.stderr
    assert after.stdout.count("&") == EVERY_TYPE.count("&")


def test_a_call_with_very_many_atoms_reaches_the_daemon_as_one_with_few_does(rig, stock):
    rig.start_finder()
    DummyRouter(rig, stock, ["rib"])
    script = rig.dir / "list.xrls"
    answers = []
    for count in (1, 200_000):
        script.write_text("rib/common/0.1/get_status?a:list=" + ",".join([":u32=1"] * count))
        answers.append(rig.run("call_xrl", "-w30", "-f", script).stderr)
    assert answers[1] == answers[0] and "101" in answers[0]
