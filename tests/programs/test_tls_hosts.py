"""Hosts that share a key, set up as docs/security.md says."""

import pytest

from tests.support.hosts import Network
from tests.support.keys import Tap, new_key
from tests.support.puppet import Ending, Puppet, echoed_on
from tests.support.rig import eventually

ECHOED = Ending(100, "tls", "word:txt=hello")
CLEAR_TEXT = [b"hello", b"puppet", b"Finder 0.2", b"STCP", b"MsgType"]


def start_finder(rig, network, *args):
    finder = rig.start("xorp_finder", "-v", *args, prefix=network.hub.prefix)
    eventually(lambda: finder.errors().count("listening on") == 2, "the finder to listen")
    return finder


def tls_finder(rig, network):
    """Gives the setting that leads there."""
    rig.env["XIPC_KEY_FILE"] = str(new_key(rig))
    host = network.hub.address
    address = f"tls:[{host}]:19998" if ":" in host else f"tls:{host}:19998"
    start_finder(rig, network, "-i", address)
    return {"XORP_FINDER_SERVER_ADDRESS": address}


@pytest.mark.parametrize("version", [4, 6])
def test_two_hosts_call_each_other_and_their_link_shows_no_clear_text(rig, version):
    network = Network(rig, version)
    there = network.add_host()
    tap = Tap(rig, there, "wire")
    remote = tls_finder(rig, network)
    near = Puppet(rig, "near", "x,tls", prefix=network.hub.prefix).ready()
    neighbour = Puppet(rig, "neighbour", "x,tls", prefix=network.hub.prefix).ready()
    far = Puppet(rig, "far", "", remote, prefix=there.prefix).ready()

    assert near.echo(far) == far.echo(near) == ECHOED
    assert neighbour.echo(near) == echoed_on("x")
    for command in (["list"], ["health"], ["stats", "near"], ["describe", "near"], ["metrics"]):
        result = rig.run("xrl", *command, env=remote, prefix=there.prefix)
        assert (result.returncode, result.stderr) == (0, "")
    assert [each.process.errors() for each in (near, far)] == ["", ""]

    packets = tap.packets()
    assert packets.count(b"\x17\x03\x03") > 20
    assert [text for text in CLEAR_TEXT if text in packets] == []


def test_the_tap_sees_clear_text_where_there_is_some(rig):
    network = Network(rig, 4)
    there = network.add_host()
    tap = Tap(rig, there, "wire")
    start_finder(rig, network, "-i", network.hub.address, "-n", network.prefix)
    rig.env["XORP_FINDER_SERVER_ADDRESS"] = network.hub.address
    near = Puppet(rig, "near", "t", prefix=network.hub.prefix).ready()
    assert Puppet(rig, "far", prefix=there.prefix).ready().echo(near) == echoed_on("t")
    packets = tap.packets()
    assert [text for text in CLEAR_TEXT if text not in packets] == []


def test_a_key_bars_clear_text_to_other_hosts_unless_t_is_named(rig):
    network = Network(rig, 4)
    there = network.add_host()
    start_finder(rig, network, "-i", network.hub.address, "-n", network.prefix)
    clear = {"XORP_FINDER_SERVER_ADDRESS": network.hub.address}
    target = Puppet(rig, "target", "t", clear, prefix=there.prefix).ready()
    keyed = {"XIPC_KEY_FILE": str(new_key(rig))}

    ending = Puppet(rig, "strict", "x", keyed, prefix=network.hub.prefix).ready().echo(target)
    assert ending.code == 210
    assert "no clear text" in ending.text and "add t to XORP_PF" in ending.text
    lenient = Puppet(rig, "lenient", "x,t", keyed, prefix=network.hub.prefix).ready()
    assert lenient.echo(target) == echoed_on("t")

    result = rig.run("xrl", "list", env=clear | keyed, prefix=there.prefix)
    assert result.returncode == 2 and "no clear text" in result.stderr
    allowed = rig.run("xrl", "list", env=clear | keyed | {"XORP_PF": "t"}, prefix=there.prefix)
    assert allowed.returncode == 0, allowed.stderr


@pytest.mark.parametrize("family", ["x", "t", "s"])
def test_a_target_that_only_its_own_host_can_reach_is_told_with_the_remedy(rig, family):
    network = Network(rig, 4)
    there = network.add_host()
    remote = tls_finder(rig, network)
    near = Puppet(rig, "near", family, prefix=network.hub.prefix).ready()
    ending = Puppet(rig, "far", "x", remote, prefix=there.prefix).ready().echo(near)
    assert ending.code == 210
    assert "listens only for its own host" in ending.text and "XORP_PF=x,tls" in ending.text
