"""route_feed after its finder has taken it for dead, or has only restarted."""

import signal

import pytest

from tests.support import procfs
from tests.support.feeding import many_routes, start_feed, wait_until_fed
from tests.support.rig import eventually

IPV4, IPV6 = "10.1.0.0/16 192.0.2.1 5\n", "2001:db8:1::/48 2001:db8::1 1\n"
REFUSED = "10.9.0.0/16 203.0.113.1 1\n"
IMPATIENT = {"XIPC_FINDER_QUIET_TIME_MS": "200", "XIPC_FINDER_CLIENT_TIMEOUT_MS": "2000"}


@pytest.fixture
def finder(rig):
    return rig.start_finder(env=IMPATIENT)


def held_by(rib):
    """The routes that have been added since the table was last emptied."""
    routes = []
    for line in rib.output().splitlines(keepends=True):
        if line.startswith("add "):
            routes.append(line.split(" ", 2)[-1])
        else:
            routes.clear()
    return "".join(routes)


def wait_for_death(rib, times=1):
    eventually(lambda: rib.errors().count("the death of route_feed") >= times, "it to be dropped")


def wait_for_check(rib):
    checks = rib.errors().count("replace ")
    eventually(lambda: rib.errors().count("replace ") > checks, "it to find its routes in place")


def test_it_feeds_again_after_each_drop_and_still_owns_the_table(rig, finder):
    rib = rig.start("small_rib")
    feed = start_feed(rig, IPV4 + IPV6)
    wait_until_fed(feed)
    for drops in (1, 2):
        with procfs.stopped(feed.pid):
            wait_for_death(rib, drops)
        assert wait_until_fed(feed, drops + 1) == (2, 0, 201)
        assert held_by(rib) == IPV4 + IPV6
    assert "dropped its routes" in feed.errors()
    feed.kill()
    eventually(lambda: held_by(rib) == "", "the routes to go")


def test_a_death_that_reaches_the_rib_after_its_return_costs_no_route(rig, finder):
    rib = rig.start("small_rib", "deaf")
    feed = start_feed(rig, REFUSED + IPV6 + IPV4)
    wait_until_fed(feed)
    with procfs.stopped(feed.pid):
        wait_for_death(rib)
    wait_for_check(rib)
    assert rig.run("call_xrl", "rib/common/0.1/startup").returncode == 0
    assert wait_until_fed(feed, times=2) == (2, 1, 201)
    assert held_by(rib) == IPV4 + IPV6


def test_a_drop_halfway_through_the_feeding_costs_no_route(rig, finder):
    routes = many_routes(60_000)
    rib = rig.start("small_rib", "stalling")
    feed = start_feed(rig, routes)
    procfs.wait_until_stopped(rib.pid)
    with procfs.stopped(feed.pid):
        rib.send_signal(signal.SIGCONT)
        wait_for_death(rib)
    # It may notice before the first feeding is over, and then reports only the second.
    eventually(lambda: "dropped its routes" in feed.errors(), "it to notice", seconds=60)
    eventually(lambda: held_by(rib) == routes, "the routes to be back", seconds=60)
    assert wait_until_fed(feed) == (60_000, 0, 201)


def test_it_leaves_the_table_to_a_feeder_that_has_taken_its_place(rig, finder):
    rib = rig.start("small_rib")
    first = start_feed(rig, IPV4)
    wait_until_fed(first)
    with procfs.stopped(first.pid):
        wait_for_death(rib)
        second = start_feed(rig, IPV6)
        wait_until_fed(second)
    eventually(lambda: "cannot register again" in first.errors(), "the first to be refused")
    assert held_by(rib) == IPV6

    second.terminate()
    assert wait_until_fed(first, times=2) == (1, 0, 201)
    assert "delete6 route_feed 1\n" in rib.output()
    assert held_by(rib) == IPV4


def test_a_new_finder_disturbs_no_route(rig):
    finder = rig.start_finder()
    rib = rig.start("small_rib", "deaf")
    wait_until_fed(start_feed(rig, IPV4))
    finder.kill()
    finder.wait()
    rig.start_finder()
    wait_for_check(rib)
    wait_for_check(rib)
    assert rib.output() == f"add route_feed {IPV4}"
