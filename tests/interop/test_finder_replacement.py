"""Our routers carry on when a finder of either kind takes the place of another."""

import pytest

from tests.support.feeding import start_feed, wait_until_fed
from tests.support.rig import eventually

SIDES = ["ours", "stock"]


@pytest.mark.parametrize("second", SIDES, ids="then_{}".format)
@pytest.mark.parametrize("first", SIDES)
def test_registrations_and_watches_return(rig, stock, program_of, first, second):
    def is_ready(target):
        reply = rig.run(stock("call_xrl"), f"finder://{target}/common/0.1/get_status")
        return reply.stdout.startswith("status:u32=3&")

    finder = rig.start_finder(program=program_of(first, "xorp_finder"))
    rib = rig.start("small_rib")
    feed = start_feed(rig, "10.1.0.0/16 192.0.2.1\n")
    wait_until_fed(feed)

    finder.kill()
    finder.wait()
    rig.start_finder(program=program_of(second, "xorp_finder"))
    eventually(lambda: is_ready("rib") and is_ready("route_feed"), "both to register again")
    assert rib.output() == "add route_feed 10.1.0.0/16 192.0.2.1 1\n"

    # route_feed can learn of the death and the birth only through its watch.
    rib.kill()
    new_rib = rig.start("small_rib")
    wait_until_fed(feed, times=2)
    assert new_rib.output() == rib.output()
