"""Whom each door lets in, and whom a router believes, on a host that users share."""

import contextlib
import os
import re
from urllib.parse import unquote

import pytest

from tests.support.hosts import Network
from tests.support.puppet import Puppet, echoed_on
from tests.support.rig import eventually
from tests.support.users import XORP_GID, Users, finder_answers, uid_of

INSIDERS = ("root", "owner", "member", "born_member")
REMEDY = "add it to the group xorp or to the router's XIPC_ADMIT"
STATUS = "finder/common/0.1/get_status"
# The IP version of the host, and an address of its own.
ADDRESSES = {
    "loopback4": (4, "127.0.0.1"),
    "loopback6": (6, "::1"),
    "own4": (4, "192.0.2.1"),
    "own6": (6, "2001:db8::1"),
    "link_local": (6, "fe80::1%hub"),
}


def shared_host(rig, version=4):
    network = Network(rig, version)
    return network, Users(rig, network.hub)


@pytest.fixture(params=ADDRESSES)
def users(rig, request):
    """Its finder and TCP targets are on each kind of address in turn."""
    version, address = ADDRESSES[request.param]
    network, users = shared_host(rig, version)
    if "%" in address:
        network.hub.ip("address add fe80::1/64 dev hub nodad")
    rig.env["XORP_FINDER_SERVER_ADDRESS"] = address
    return users


def address_of_echo(asker, family):
    """A resolved XRL, with its key, such as might have leaked."""
    resolved = asker.call("finder/finder/0.2/resolve_xrl?xrl:txt=finder://target/puppet/0.1/echo")
    texts = re.findall(r":txt=([^,]+)", resolved.text)
    xrls = map(unquote, texts)
    return next(xrl for xrl in xrls if xrl.startswith(family)) + "?word:txt=hello"


def test_the_finder_admits_only_insiders_whatever_hosts_it_permits(users):
    finder = users.login("owner").start_finder("-n", "0.0.0.0/0", "-n", "::/0")
    for user in INSIDERS:
        called = users.login(user).run("call_xrl", "-w20", STATUS, env={"XIPC_ADMIT": "owner"})
        assert called.returncode == 0, (user, called.stderr)

    for _ in range(3):
        refused = users.login("stranger").run("xrl", "list", env={"XIPC_ADMIT": "owner"})
        assert refused.returncode != 0
        assert f"uid {uid_of('stranger')} is not admitted" in refused.stderr
        assert REMEDY in refused.stderr
    assert finder.errors().count("is not admitted") == 1


def test_a_targets_port_admits_only_insiders_even_with_a_key(rig, users):
    rig.env["XIPC_ADMIT"] = "owner"
    users.login("root").start_finder()
    target = Puppet(users.login("owner"), "target", "t", env={"XIPC_ADMIT": ""}).ready()
    xrl = address_of_echo(target, "stcp")

    for user in INSIDERS:
        assert Puppet(users.login(user), user).call(xrl).code == 100, user
    refused = Puppet(users.login("stranger"), "stranger").call(xrl)
    assert refused.code == 210
    assert f"uid {uid_of('stranger')} is not admitted" in refused.text
    assert REMEDY in refused.text
    assert "is not admitted" in target.process.errors()


def test_a_router_believes_only_an_insiders_finder(rig, users):
    for user in (*INSIDERS, "stranger"):
        finder = users.login(user).start_finder(env={"XIPC_ADMIT": "owner"})
        daemon = Puppet(users.login("owner"), "rib")
        ending = daemon.call(STATUS)
        assert ending.code == (200 if user == "stranger" else 100), (user, ending)
        if user != "stranger":
            finder.kill()
            finder.wait()
            daemon.kill()

    assert f"uid {uid_of('stranger')} is not admitted" in ending.text
    assert f"XIPC_ADMIT={uid_of('stranger')}" in ending.text
    eventually(lambda: "is not trusted" in daemon.process.errors(), "the warning")
    assert "register_finder_client" not in finder.errors()


def test_a_router_believes_only_an_insiders_target(rig, users):
    users.login("root").start_finder(env={"XIPC_ADMIT": "owner,stranger"})
    caller = Puppet(users.login("owner"), "caller").ready()
    for user in (*INSIDERS, "stranger"):
        target = Puppet(users.login(user), user, "t", env={"XIPC_ADMIT": "owner"}).ready()
        ending = caller.echo(target)
        assert ending.code == (210 if user == "stranger" else 100), (user, ending)
    assert f"uid {uid_of('stranger')} is not admitted" in ending.text
    assert "is not trusted" in caller.process.errors()


def test_a_daemon_does_not_rejoin_a_stranger_who_takes_the_port_of_its_dead_finder(rig):
    _, users = shared_host(rig)
    finder = users.login("root").start_finder()
    daemon = Puppet(users.login("root"), "rib").ready()
    finder.kill()
    finder.wait()
    impostor = users.login("stranger").start_finder()
    eventually(lambda: "is not trusted" in daemon.call(STATUS).text, "the daemon to notice")
    assert "register_finder_client" not in impostor.errors()

    impostor.kill()
    impostor.wait()
    users.login("root").start_finder()
    daemon.ready()


@pytest.mark.parametrize("family", ["x", "t", "p", "s", "seqpacket"])
@pytest.mark.parametrize("finder_at", ["port", "socket"])
def test_one_setting_opens_every_door_to_more_users_and_groups(rig, family, finder_at):
    _, users = shared_host(rig)
    if finder_at == "socket":
        rig.env["XORP_FINDER_SERVER_ADDRESS"] = f"unix:{rig.runtime_dir}/finder"
    setting = {"XIPC_ADMIT": "monitor, @ops"}
    users.login("root").start_finder(env=setting)
    target = Puppet(users.login("root"), "target", family, env=setting).ready()
    for user in ("monitor", "operator", "member"):
        assert Puppet(users.login(user), user, family).echo(target) == echoed_on(family), user

    stranger = Puppet(users.login("stranger"), "stranger", family)
    refused = stranger.call(f"{STATUS}?deadline_ms:u32=20000")
    assert (refused.code, REMEDY in refused.text) == (200, True), refused
    assert stranger.call(address_of_echo(target, echoed_on(family).family)).code == 210


@pytest.mark.parametrize("family", ["x", "p", "s"])
def test_a_socket_goes_by_the_groups_of_the_process_and_not_by_its_file_alone(rig, family):
    _, users = shared_host(rig)
    users.login("root").start_finder()
    target = Puppet(users.login("root"), "target", family).ready()
    xrl = address_of_echo(target, echoed_on(family).family)
    # As with systemd's SupplementaryGroups, the user database does not know of this.
    given_the_group = users.login("stranger", groups=f"--groups={XORP_GID}")
    assert Puppet(given_the_group, "service").call(xrl).code == 100

    stranger = Puppet(users.login("stranger"), "stranger")
    assert REMEDY in stranger.call(xrl).text
    users.host.set_up("sh", "-c", f"chmod 666 {rig.runtime_dir}/xrl.target.*")
    assert f"uid {uid_of('stranger')} is not admitted" in stranger.call(xrl).text


def test_a_member_can_call_the_socket_of_a_user_who_cannot_give_it_to_the_group(rig):
    _, users = shared_host(rig)
    users.login("root").start_finder(env={"XIPC_ADMIT": "monitor"})
    target = Puppet(users.login("monitor"), "target").ready()
    caller = Puppet(users.login("member"), "caller", env={"XIPC_ADMIT": "monitor"})
    assert caller.echo(target) == echoed_on("x")


@pytest.mark.parametrize(
    ("setting", "complaint"),
    [("monitor,nosuch", 'no user named "nosuch"'), ("@monitor", 'no group named "monitor"')],
)
def test_an_unknown_name_in_the_setting_is_an_error(rig, setting, complaint):
    _, users = shared_host(rig)
    for command in (["xorp_finder"], ["xrl", "list"]):
        result = users.login("root").run(*command, env={"XIPC_ADMIT": setting})
        assert result.returncode != 0
        assert f"XIPC_ADMIT: there is {complaint}" in result.stderr


def is_served(users, user, port):
    with users.connect(user, "127.0.0.1", port) as client:
        return finder_answers(client)


def test_a_change_of_the_group_needs_no_restart(rig):
    _, users = shared_host(rig)
    users.login("root").start_finder()
    assert is_served(users, "member", rig.port)
    users.set_members("stranger")
    eventually(lambda: is_served(users, "stranger", rig.port), "the new member to be admitted")
    assert not is_served(users, "member", rig.port)


def hang_user_database(users):
    os.mkfifo(users.dir / "hanging")
    users.host.set_up("mount", "--bind", users.dir / "hanging", "/etc/group")


def test_a_user_database_that_hangs_holds_up_only_those_whom_it_must_vouch_for(rig):
    _, users = shared_host(rig)
    users.login("owner").start_finder()
    hang_user_database(users)
    with users.connect("member", "127.0.0.1", rig.port) as waiting:
        assert is_served(users, "root", rig.port)
        assert is_served(users, "owner", rig.port)
        assert b"user+database+does+not+answer" in waiting.recv(4096)


def test_strangers_cannot_use_up_the_descriptors_while_the_user_database_hangs(rig):
    _, users = shared_host(rig)
    finder = users.login("root", "prlimit", "--nofile=128").start_finder()
    hang_user_database(users)
    with contextlib.ExitStack() as stack:
        for _ in range(500):
            stack.enter_context(users.connect("stranger", "127.0.0.1", rig.port))
        assert is_served(users, "root", rig.port)
    assert "cannot accept" not in finder.errors()


def test_known_members_get_in_while_part_of_the_user_database_cannot_be_read(rig):
    _, users = shared_host(rig)
    users.login("owner").start_finder()
    assert is_served(users, "born_member", rig.port)
    (users.dir / "passwd").chmod(0o600)

    def is_noticed():
        with users.connect("stranger", "127.0.0.1", rig.port) as stranger:
            return b"cannot+read" in stranger.recv(4096)

    eventually(is_noticed, "the next reading")
    assert is_served(users, "born_member", rig.port)


def test_an_address_that_the_finders_host_gives_up_admits_nobody(rig):
    network, users = shared_host(rig)
    heir = network.add_host()
    network.hub.ip("address add 192.0.2.99/32 dev hub")
    users.login("root").start_finder("-F", network.hub.address)
    network.hub.ip("address del 192.0.2.99/32 dev hub")
    heir.ip("address add 192.0.2.99/32 dev wire")
    with Users(rig, heir).socket("root", heir.address) as client:
        client.bind(("192.0.2.99", 0))
        client.connect((network.hub.address, rig.port))
        assert not finder_answers(client)


def test_known_members_get_in_while_the_user_database_hangs(rig):
    _, users = shared_host(rig)
    finder = users.login("owner").start_finder()
    assert is_served(users, "member", rig.port)
    hang_user_database(users)

    def threads():
        return len(os.listdir(f"/proc/{finder.pid}/task"))

    def is_reading_again():
        assert is_served(users, "member", rig.port)
        return threads() == 2

    eventually(lambda: threads() == 1, "the first reading to end")
    eventually(is_reading_again, "the list to be due")
    assert is_served(users, "member", rig.port)
    assert not is_served(users, "stranger", rig.port)


@pytest.mark.parametrize("version", [4, 6], ids=["ipv4", "ipv6"])
def test_a_target_takes_callers_only_from_the_hosts_that_its_finder_admits(rig, version):
    network = Network(rig, version)
    here, friend, outside = network.add_host(), network.add_host(), network.add_host()
    rig.env["XORP_FINDER_SERVER_ADDRESS"] = network.hub.address
    # So many that the list takes several pages.
    others = [word for n in range(1200) for word in ("-n", f"2001:db8:{n + 1:x}::/48")]
    permits = [*others, "-a", here.address, "-a", friend.address]
    rig.start("xorp_finder", *permits, prefix=network.hub.prefix)
    target = Puppet(rig, "target", "t", prefix=here.prefix).ready()
    for host in (friend, network.hub):
        assert Puppet(rig, "caller", "t", prefix=host.prefix).echo(target) == echoed_on("t")

    outsider = Puppet(rig, "outsider", "t", prefix=outside.prefix)
    remedy = f"{outside.address} is not a permitted host; give it to the finder's -a or -n"
    assert remedy in outsider.call(STATUS).text
    assert remedy in outsider.call(address_of_echo(target, "stcp")).text
    assert remedy in target.process.errors()
