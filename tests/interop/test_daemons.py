"""Stock XORP's RIB, dummy FEA and static routes daemon, with our finder and route_feed."""

import pytest

from tests.interop.dummy_router import NO_ROUTE, DummyRouter
from tests.support.feeding import NEXTHOP, many_routes, network, start_feed, wait_until_fed
from tests.support.rig import eventually

ROUTES = 100_000


@pytest.fixture(params=["ours", "stock"], ids="{}_finder".format)
def router(request, rig, stock, program_of):
    rig.start_finder(program=program_of(request.param, "xorp_finder"))
    router = DummyRouter(rig, stock)
    router.add_interface()
    return router


def test_stock_daemons_get_ready_and_work_on_our_finder(rig, stock):
    finder = rig.start_finder()
    router = DummyRouter(rig, stock)
    router.add_interface()
    router.start(stock("xorp_static_routes"), "static_routes")

    route = f"network:ipv4net=10.5.0.0/16&nexthop:ipv4={NEXTHOP}&metric:u32=1"
    kinds = "unicast:bool=true&multicast:bool=false"
    router.call(f"static_routes/static_routes/0.1/add_route4?{kinds}&{route}")
    eventually(lambda: router.look_up("10.5.0.1") == [NEXTHOP], "the static route to arrive")
    assert finder.errors() == ""


def test_route_feed_loads_routes_that_vanish_when_it_is_killed(rig, router):
    samples = [f"{network(number)}.9" for number in [*range(0, ROUTES, 997), ROUTES - 1]]
    feed = start_feed(rig, many_routes(ROUTES))
    assert wait_until_fed(feed) == (ROUTES, 0, 201)
    print(feed.output())
    assert router.look_up(*samples) == [NEXTHOP] * len(samples)
    assert router.look_up(f"{network(ROUTES)}.9") == [NO_ROUTE]

    feed.kill()
    eventually(lambda: set(router.look_up(*samples)) == {NO_ROUTE}, "the routes to go", seconds=60)
    assert router.rib.poll() is None, router.rib.errors()


def test_route_feed_follows_a_restart_and_withdraws_on_sigterm(rig, stock, router):
    routes = f"10.1.0.0/16 {NEXTHOP}\n10.2.0.0/16 203.0.113.1\n2001:db8:1::/48 2001:db8::1\n"
    addresses = ["10.1.0.1", "10.2.0.1", "2001:db8:1::1"]
    feed = start_feed(rig, routes)
    assert wait_until_fed(feed) == (2, 1, 201)
    assert ".txt:2: waiting for a link to the next hop" in feed.errors()

    router.rib.kill()
    router.start(stock("xorp_rib"), "rib")
    assert wait_until_fed(feed, times=2) == (2, 1, 201)
    assert router.look_up(*addresses) == [NEXTHOP, NO_ROUTE, "2001:db8::1"]

    feed.terminate()
    assert feed.wait(20) == 0, feed.errors()
    eventually(lambda: router.look_up(*addresses) == [NO_ROUTE, NO_ROUTE, "::"], "the routes to go")


def test_route_feeds_share_the_rib_without_aborting_it(rig, router):
    def feed_of(hop, *options):
        return start_feed(rig, f"10.1.0.0/16 192.0.2.{hop}\n", *options)

    assert wait_until_fed(feed_of(1, "--protocol", "one")) == (1, 0, 201)
    assert wait_until_fed(feed_of(2, "--protocol", "two")) == (1, 0, 202)
    for options in (["--distance", 202], ["--distance", 1], ["--protocol", "one"]):
        assert feed_of(3, *options).wait(20) == 1
    assert router.look_up("10.1.0.1") == ["192.0.2.1"]

    # The second round finds its table and its distance there already.
    for _ in range(2):
        preferred = feed_of(4, "--distance", 50)
        assert wait_until_fed(preferred) == (1, 0, 50)
        assert router.look_up("10.1.0.1") == ["192.0.2.4"]
        preferred.kill()
        eventually(lambda: router.look_up("10.1.0.1") == ["192.0.2.1"], "the older route's return")
