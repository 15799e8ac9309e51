"""A finder and processes on separate hosts, over IPv4 and IPv6."""

import time

import pytest

from tests.support.hosts import Network
from tests.support.puppet import Puppet, echoed_on
from tests.support.rig import eventually

KEEPALIVE_SECONDS = 3


@pytest.fixture(params=[4, 6], ids=["ipv4", "ipv6"])
def network(rig, request):
    network = Network(rig, request.param)
    rig.env["XORP_FINDER_SERVER_ADDRESS"] = network.hub.address
    return network


def start_finder(rig, network, *args):
    finder = rig.start("xorp_finder", "-v", *args, prefix=network.hub.prefix)
    eventually(lambda: "listening on" in finder.errors(), "the finder to listen")
    return finder


def start_on(rig, host, name, family="x,t"):
    return Puppet(rig, name, family, prefix=host.prefix)


def test_local_callers_use_the_socket_and_remote_ones_tcp(rig, network):
    here, there = network.add_host(), network.add_host()
    start_finder(rig, network, "-n", network.prefix)
    target, neighbour = start_on(rig, here, "target"), start_on(rig, here, "neighbour")
    remote, beside_finder = start_on(rig, there, "remote"), start_on(rig, network.hub, "manager")
    fast, unix_only = start_on(rig, here, "fast", "s,p,t"), start_on(rig, here, "unix_only", "x")
    puppets = [each.ready() for each in (target, neighbour, remote, beside_finder, fast, unix_only)]

    assert neighbour.echo(target) == echoed_on("x")
    assert neighbour.echo(fast) == echoed_on("s")
    assert remote.echo(target) == remote.echo(fast) == target.echo(remote) == echoed_on("t")
    assert beside_finder.echo(target) == remote.echo(beside_finder) == echoed_on("t")
    assert [puppet.process.errors() for puppet in puppets] == [""] * len(puppets)

    ending = remote.echo(unix_only)
    assert ending.code == 210
    assert "not local" in ending.text


def test_the_finder_turns_away_a_host_that_it_was_not_told_to_admit(rig, network):
    friend, stranger = network.add_host(), network.add_host()
    finder = start_finder(rig, network, "-a", friend.address)
    target = start_on(rig, friend, "target").ready()
    outsider = start_on(rig, stranger, "outsider")

    ending = outsider.echo(target)
    assert ending.code == 200
    assert "ready" not in outsider.events("finder")
    assert finder.errors().count(f"{stranger.address} is not a permitted host") == 1
    assert "outsider" not in target.call("finder/finder/0.2/get_xrl_targets").text


def test_a_partition_fails_pending_calls_and_calls_succeed_when_it_heals(
    rig, network, record_property
):
    rig.env["XORP_SENDER_KEEPALIVE_TIME"] = str(KEEPALIVE_SECONDS)
    here, there = network.add_host(), network.add_host()
    start_finder(rig, network, "-n", network.prefix)
    caller, target = start_on(rig, here, "caller").ready(), start_on(rig, there, "target").ready()
    caller.hold(target)

    network.cut_off(there)
    cut = time.monotonic()
    # This reason is given after one keepalive time. A target that is merely silent gets two.
    ending = caller.next_ending()
    assert (ending.code, ending.text) == (210, "the peer cannot be reached over the network")
    record_property("seconds_until_errors", time.monotonic() - cut)

    network.connect(there)
    eventually(lambda: caller.echo(target) == echoed_on("t"), "calls to succeed again")


def test_a_host_that_the_finder_gave_up_on_returns_when_the_partition_heals(rig, network):
    rig.env |= {
        "XIPC_FINDER_QUIET_TIME_MS": "200",
        "XIPC_FINDER_REPLY_TIMEOUT_MS": "1000",
        "XIPC_FINDER_CLIENT_TIMEOUT_MS": "1000",
    }
    there = network.add_host()
    start_finder(rig, network, "-n", network.prefix)
    caller = start_on(rig, network.hub, "caller").ready()
    target = start_on(rig, there, "target").ready()

    network.cut_off(there)
    listing = "finder/finder/0.2/get_xrl_targets"
    eventually(lambda: "=target-" not in caller.call(listing).text, "the finder to give up")
    eventually(lambda: target.events("finder")[-1] == "lost", "the target to miss the finder")
    assert caller.echo(target).code == 201

    network.connect(there)
    assert caller.echo(target.ready()) == echoed_on("t")


def test_hosts_that_have_only_link_local_addresses_call_each_other(rig):
    network = Network(rig, 6)
    here, there = network.add_host(), network.add_host()
    # The hub's interface has another name than the hosts' have, so a zone must never be passed on.
    network.hub.ip("address add fe80::1/64 dev hub nodad")
    here.ip("address add fe80::2/64 dev wire nodad")
    there.ip("address add fe80::3/64 dev wire nodad")

    rig.env["XORP_FINDER_SERVER_ADDRESS"] = f"[fe80::1%hub]:{rig.port}"
    finder = start_finder(rig, network, "-n", "fe80::/64")
    assert f"listening on [fe80::1%hub]:{rig.port}" in finder.errors()
    manager = start_on(rig, network.hub, "manager").ready()
    rig.env["XORP_FINDER_SERVER_ADDRESS"] = f"[fe80::1%wire]:{rig.port}"
    target, remote = start_on(rig, here, "target").ready(), start_on(rig, there, "remote").ready()

    assert remote.echo(target) == manager.echo(target) == target.echo(manager) == echoed_on("t")
