"""route_feed against the small RIB in examples/tests/programs, which prints what it is told."""

import os
import pty
import select
import signal
import subprocess

import pytest

from tests.support import procfs
from tests.support.feeding import many_routes, start_feed, wait_until_fed
from tests.support.rig import eventually, program_path

ROUTES = "10.1.0.0/16 192.0.2.1 5\n2001:db8:1::/48 2001:db8::1 1\n"
# More than a connection queues, so that the feeder must wait for room.
MANY = 20_000


@pytest.fixture
def finder(rig):
    return rig.start_finder()


@pytest.fixture
def rib(rig, finder):
    return rig.start("small_rib")


def routes_in(rib):
    lines = rib.output().splitlines(keepends=True)
    return "".join(line.split(" ", 2)[2] for line in lines if line.startswith("add "))


def control(rig, target, method):
    return rig.run("call_xrl", "-w30", f"{target}/common/0.1/{method}")


def status_of(rig, target):
    return control(rig, target, "get_status").stdout


def pause_midway(rig):
    """Returns a RIB that has stopped after some routes, and the feeder that cannot finish."""
    rib = rig.start("small_rib", "stalling")
    feed = start_feed(rig, many_routes(10 * MANY))
    eventually(lambda: "add " in rib.output(), "the first route", seconds=60)
    procfs.wait_until_stopped(rib.pid)
    assert feed.output() == ""
    return rib, feed


def test_every_route_arrives_in_order(rig, rib):
    feed = start_feed(rig, many_routes(MANY))
    assert wait_until_fed(feed) == (MANY, 0, 201)
    assert routes_in(rib) == many_routes(MANY)
    assert "Adding routes" not in feed.errors()
    assert status_of(rig, "route_feed").startswith("status:u32=3&")


@pytest.mark.parametrize("way", ["SIGTERM", "SIGINT", "shutdown"])
def test_it_withdraws_the_routes_when_asked_to_end(rig, rib, way):
    feed = start_feed(rig, ROUTES)
    wait_until_fed(feed)
    if way == "shutdown":
        assert control(rig, "route_feed", "shutdown").returncode == 0
    else:
        feed.send_signal(signal.Signals[way])
    assert feed.wait(20) == 0, feed.errors()
    assert rib.output().endswith("delete4 route_feed 1\ndelete6 route_feed 1\n")
    assert feed.output().endswith("Withdrew the routes\n")
    assert not [name for name in rig.sockets() if "route_feed" in name]


def test_the_rib_can_tell_when_it_is_killed(rig, rib):
    feed = start_feed(rig, ROUTES)
    wait_until_fed(feed)
    feed.kill()
    eventually(lambda: rib.output().count("death route_feed 1\n") == 2, "both tables to empty")


def test_ending_midway_leaves_no_route_behind(rig, finder):
    rib, feed = pause_midway(rig)
    feed.terminate()
    eventually(lambda: status_of(rig, "route_feed").startswith("status:u32=4&"), "it to leave")
    rib.send_signal(signal.SIGCONT)
    assert feed.wait(20) == 0, feed.errors()
    *added, last = rib.output().splitlines()
    assert last == f"delete4 route_feed {len(added)}"


def test_a_hung_rib_does_not_keep_it_from_ending(rig, rib):
    feed = start_feed(rig, ROUTES)
    wait_until_fed(feed)
    with procfs.stopped(rib.pid):
        feed.terminate()
        assert feed.wait(20) == 0
    assert "could not withdraw the routes" in feed.errors()


def test_it_waits_for_the_finder_the_rib_and_its_readiness(rig):
    feed = start_feed(rig, ROUTES)
    eventually(lambda: "waiting for the finder" in feed.errors(), "a note on the finder")
    rig.start_finder()
    eventually(lambda: "waiting for the target rib" in feed.errors(), "a note on the RIB")
    assert status_of(rig, "route_feed").startswith("status:u32=2&")
    rib = rig.start("small_rib", "starting")
    eventually(lambda: "status:u32=1" in status_of(rig, "rib"), "the RIB to register")
    assert rib.output() == ""
    control(rig, "rib", "startup")
    assert wait_until_fed(feed) == (2, 0, 201)


def test_a_rib_that_never_says_it_is_ready_is_fed_all_the_same(rig, finder):
    rig.start("small_rib", "starting")
    feed = start_feed(rig, ROUTES)
    assert wait_until_fed(feed) == (2, 0, 201)


def test_it_ends_cleanly_while_it_waits(rig, finder):
    feed = start_feed(rig, ROUTES)
    eventually(lambda: status_of(rig, "route_feed"), "it to register")
    feed.terminate()
    assert (feed.wait(20), feed.output(), rig.sockets()) == (0, "", [])


def test_each_new_rib_gets_the_routes(rig, rib):
    feed = start_feed(rig, ROUTES)
    for times in (1, 2, 3):
        assert wait_until_fed(feed, times) == (2, 0, 201)
        assert routes_in(rib) == ROUTES
        rib.kill()
        rib = rig.start("small_rib")


def test_a_rib_that_dies_midway_costs_no_route(rig, finder):
    rib, feed = pause_midway(rig)
    rib.kill()
    rib = rig.start("small_rib")
    assert wait_until_fed(feed) == (10 * MANY, 0, 201)
    assert routes_in(rib) == many_routes(10 * MANY)
    assert "refused" not in feed.errors()


def test_bad_lines_and_refused_routes_are_reported_by_number(rig, rib):
    feed = start_feed(rig, f"# a comment\n10.8.0.0/16 203.0.113.1\nnonsense\n{ROUTES}")
    assert wait_until_fed(feed) == (2, 1, 201)
    assert routes_in(rib) == ROUTES
    assert '.txt:3: "nonsense" is not a prefix' in feed.errors()
    assert ".txt:2: waiting for a link to the next hop" in feed.errors()


def set_link(rig, subnet, is_up):
    xrl = f"rib/test/0.1/set_link?subnet:txt={subnet}&up:bool={is_up}"
    assert rig.run("call_xrl", xrl).returncode == 0


def test_routes_follow_their_links_and_it_says_how_many_are_in(rig, rib):
    late = "10.8.0.0/16 203.0.113.1 1\n"
    feed = start_feed(rig, late + ROUTES)
    assert wait_until_fed(feed) == (2, 1, 201)
    set_link(rig, "192.0.2.0/24", False)
    eventually(lambda: "Holding+1+routes" in status_of(rig, "route_feed"), "the status to say so")
    for subnet in ("192.0.2.0/24", "203.0.113.0/24"):
        set_link(rig, subnet, True)
    eventually(lambda: "3 routes are in the RIB" in feed.errors(), "a note")
    assert routes_in(rib) == ROUTES + ROUTES.splitlines(keepends=True)[0] + late


def test_only_the_first_refusals_are_shown(rig, rib):
    feed = start_feed(rig, many_routes(150).replace("192.0.2.1", "203.0.113.1"))
    assert wait_until_fed(feed) == (0, 150, 201)
    assert feed.errors().count("waiting for a link") == 100
    assert "bad lines not shown: 50\n" in feed.errors()


def test_feeders_that_start_together_get_distances_of_their_own(rig, rib):
    feeds = [start_feed(rig, ROUTES, "--protocol", f"feed{number}") for number in range(4)]
    distances = {wait_until_fed(feed)[2] for feed in feeds}
    assert len(distances) == 4
    assert rib.poll() is None, rib.errors()


@pytest.mark.parametrize(
    ("options", "routes", "table", "distance"),
    [
        (["-p", "lab", "-d", "070"], ROUTES, "lab", 70),
        (["-p", "rip"], many_routes(2), "rip", 120),
        (["-p", "rip"], ROUTES, "rip/feed", 121),
        (["-p", "static"], ROUTES, "static/feed", 2),
        (["-p", "static", "-d", "1"], ROUTES, "static/feed", 2),
        (["-p", "ospf", "-d", "70"], ROUTES, "ospf/feed", 70),
        (["-p", "olsr"], ROUTES, "olsr/feed", 201),
    ],
)
def test_options_name_the_table_and_its_distance(rig, rib, options, routes, table, distance):
    feed = start_feed(rig, routes, *options)
    assert wait_until_fed(feed) == (2, 0, distance)
    assert rib.output().startswith(f"add {table} ")
    assert (f"the routes go into {table}\n" in feed.errors()) == (table != options[1])
    assert status_of(rig, options[1]).startswith("status:u32=3&")


@pytest.mark.parametrize(
    ("options", "status", "cause"),
    [
        (["--distance", "110"], 1, 'the distance 110 belongs to the protocol "ospf"'),
        (["--protocol", "fea"], 2, "RIB exits when a process of the class fea ends"),
        (["--protocol", "my feed"], 1, "cannot name a class"),
        (["--protocol", "connected"], 2, "keeps the table connected"),
        (["--distance", "0"], 2, "1 to 254"),
    ],
)
def test_what_would_harm_the_rib_is_refused(rig, rib, options, status, cause):
    feed = start_feed(rig, ROUTES, *options)
    assert feed.wait(20) == status
    assert cause in feed.errors()
    assert (rib.poll(), rib.output()) == (None, "")


def test_a_table_that_holds_anothers_routes_is_refused(rig, rib):
    table = "protocol:txt=lab&unicast:bool=true&multicast:bool=false"
    calls = [
        f"set_protocol_admin_distance?{table}&ipv4:bool=true&ipv6:bool=true&admin_distance:u32=9",
        f"add_igp_table4?{table}&target_class:txt=other&target_instance:txt=other",
        f"add_route4?{table}&network:ipv4net=10.5.0.0/16&nexthop:ipv4=192.0.2.1&metric:u32=1"
        "&policytags:list=:u32=0",
    ]
    eventually(lambda: status_of(rig, "rib"), "the RIB to register")
    assert rig.run("call_xrl", "-w30", *(f"rib/rib/0.1/{call}" for call in calls)).returncode == 0
    feed = start_feed(rig, ROUTES, "--protocol", "lab")
    assert feed.wait(20) == 1
    assert "another process has routes in the table lab" in feed.errors()
    assert rib.output() == "add lab 10.5.0.0/16 192.0.2.1 1\n"


def test_a_second_feeder_of_one_protocol_is_turned_away(rig, rib):
    wait_until_fed(start_feed(rig, ROUTES))
    second = start_feed(rig, "10.7.0.0/16 192.0.2.1\n")
    assert second.wait(20) == 1
    assert "give another --protocol" in second.errors()
    assert len(rib.output().splitlines()) == 2


def test_a_terminal_shows_progress_and_then_loses_it(rig, rib):
    (rig.dir / "routes").write_text(many_routes(2))
    screen, terminal = pty.openpty()
    command = [program_path("route_feed"), rig.dir / "routes"]
    feed = subprocess.Popen(command, env=rig.env, stdout=terminal, stderr=terminal)
    try:
        shown = b""
        while b"routes/s" not in shown:
            assert select.select([screen], [], [], 20)[0], shown
            shown += os.read(screen, 4096)
    finally:
        feed.kill()
        feed.wait()
        os.close(screen)
        os.close(terminal)
    assert b"\rAdding routes: 0 of 2 (0%)" in shown
    assert b"\r\x1b[KAdded 2 routes" in shown
