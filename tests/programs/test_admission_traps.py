"""The ways in which the kernel's word on who owns a TCP connection can mislead."""

import contextlib
import os
import signal
import socket
import threading

import pytest

from tests.support.hosts import Network
from tests.support.puppet import Puppet, echoed_on
from tests.support.rig import BUILD_DIR, eventually
from tests.support.users import Users, finder_answers, reset, send_finder_call

CLAIM = (
    "finder/0.2/register_finder_client?instance_name:txt=rib-1&class_name:txt=rib"
    "&singleton:bool=false&in_cookie:txt="
)
DOUBT = "the owner of the connection cannot be told"


class Scene:
    def __init__(self, rig, version, is_loopback):
        self.network = Network(rig, version)
        self.users = Users(rig, self.network.hub)
        self.root = self.users.login("root")
        self.address = {4: "127.0.0.1", 6: "::1"}[version] if is_loopback else self.hub_address()
        self.port = rig.port
        rig.env["XORP_FINDER_SERVER_ADDRESS"] = self.address

    def hub_address(self):
        return self.network.hub.address

    def start_finder(self, login=None):
        self.finder = (login or self.root).start_finder("-n", "0.0.0.0/0", "-n", "::/0")

    def connect(self, user):
        return self.users.connect(user, self.address, self.port)

    def is_served(self, user):
        with self.connect(user) as client:
            return finder_answers(client)

    @contextlib.contextmanager
    def paused_finder(self):
        """What happens meanwhile is over before the finder accepts."""
        self.finder.send_signal(signal.SIGSTOP)
        os.waitid(os.P_PID, self.finder.pid, os.WSTOPPED)
        yield
        self.finder.send_signal(signal.SIGCONT)

    def assert_claim_was_refused(self):
        assert self.is_served("root")
        assert DOUBT in self.finder.errors()
        assert "register_finder_client" not in self.finder.errors()


@pytest.fixture(params=["netlink", "proc"])
def source(rig, request):
    if request.param == "proc" and BUILD_DIR.name in ("asan", "tsan"):
        pytest.skip("nothing may be loaded before a sanitizer")
    return request.param


@pytest.fixture(params=[(4, True), (6, True), (4, False), (6, False)], ids=["lo4", "lo6", "4", "6"])
def scene(rig, source, request):
    scene = Scene(rig, *request.param)
    if source == "proc":
        rig.env["LD_PRELOAD"] = str(BUILD_DIR / "tests/plugins/no_socket_diag.so")
    return scene


def test_the_rule_holds_with_either_source(scene):
    scene.start_finder()
    assert scene.is_served("member")
    assert not scene.is_served("stranger")
    target = Puppet(scene.root, "target", "t").ready()
    assert Puppet(scene.root, "caller", "t").echo(target) == echoed_on("t")


@pytest.mark.parametrize("leave", [socket.socket.close, reset], ids=["close", "reset"])
def test_a_stranger_who_writes_and_leaves_is_not_taken_for_root(scene, leave):
    scene.start_finder()
    with scene.paused_finder():
        stranger = scene.connect("stranger")
        send_finder_call(stranger, CLAIM)
        leave(stranger)
    scene.assert_claim_was_refused()


def test_a_stranger_is_not_taken_for_a_listener_or_a_connection_that_has_its_port(scene):
    scene.start_finder()
    with contextlib.ExitStack() as stack, scene.paused_finder():
        for is_listener in (True, False):
            stranger = scene.connect("stranger")
            send_finder_call(stranger, CLAIM)
            own_end = stranger.getsockname()
            reset(stranger)
            successor = scene.users.socket("root", scene.address)
            successor.bind(own_end)
            successor.listen() if is_listener else successor.connect((scene.address, scene.port))
            stack.enter_context(successor)
        kept_open = stack.pop_all()
    with kept_open:
        scene.assert_claim_was_refused()


def test_a_stranger_who_is_bound_to_a_device_is_not_taken_for_a_listener_or_another_host(scene):
    scene.start_finder()
    with scene.paused_finder():
        stranger = scene.connect("stranger")
        send_finder_call(stranger, CLAIM)
        stranger.setsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, b"lo")
        stranger.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener = scene.users.listen("root", *stranger.getsockname()[:2])
    with stranger, listener:
        assert scene.is_served("root")
        eventually(lambda: "refusing" in scene.finder.errors(), "the refusal")
        assert "register_finder_client" not in scene.finder.errors()


def test_another_host_is_not_taken_for_a_listener_that_has_its_port(rig, scene):
    outside = Users(rig, scene.network.add_host())
    finder = scene.root.start_finder("-F", scene.hub_address())
    with outside.socket("root", scene.address) as client:
        client.bind(("", 0))
        anywhere = "::" if ":" in scene.address else "0.0.0.0"
        with scene.users.listen("root", anywhere, client.getsockname()[1]):
            client.connect((scene.hub_address(), scene.port))
            assert not finder_answers(client)
    assert "is not a permitted host" in finder.errors()


def test_a_stranger_on_the_hosts_anycast_address_is_not_taken_for_another_host(rig):
    scene = Scene(rig, 6, False)
    scene.network.hub.set_up("sh", "-c", "echo 1 >/proc/sys/net/ipv6/conf/all/forwarding")
    scene.start_finder()
    ipv6_freebind = 78
    with scene.users.socket("stranger", scene.address) as stranger:
        stranger.setsockopt(socket.IPPROTO_IPV6, ipv6_freebind, 1)
        stranger.setsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, b"hub")
        stranger.bind(("2001:db8::", 0))
        stranger.connect((scene.address, scene.port))
        assert not finder_answers(stranger)


def test_an_insider_who_has_half_closed_is_served(scene):
    scene.start_finder()
    with scene.paused_finder():
        client = scene.connect("root")
        send_finder_call(client, "common/0.1/get_status")
        client.shutdown(socket.SHUT_WR)
    with client:
        assert b"MsgData 100 " in client.recv(4096)


def test_a_probe_of_the_port_is_not_logged(scene):
    scene.start_finder()
    with scene.paused_finder():
        scene.connect("stranger").close()
    assert scene.is_served("root")
    assert "warning" not in scene.finder.errors()


def test_an_ipv4_mapped_address_is_judged_like_any_other(rig, source):
    scene = Scene(rig, 4, True)
    scene.start_finder()
    scene.address = "::ffff:127.0.0.1"
    assert scene.is_served("member")
    assert not scene.is_served("stranger")
    Puppet(scene.root, "rib", env={"XORP_FINDER_SERVER_ADDRESS": scene.address}).ready()


def test_nobody_is_a_user_of_its_own_but_not_where_it_stands_for_the_unmapped(rig):
    scene = Scene(rig, 4, True)
    scene.start_finder(scene.users.login("nobody"))
    assert scene.is_served("nobody")
    scene.finder.kill()
    scene.finder.wait()

    scene.start_finder(scene.users.login("owner", "unshare", "--user", "--map-user=65534"))
    assert not scene.is_served("stranger")
    assert "may be anyone from outside the user namespace" in scene.finder.errors()


@pytest.mark.parametrize("user", ["root", "stranger"])
def test_a_finder_that_has_yet_to_accept_gets_a_first_call_only_if_it_is_an_insiders(scene, user):
    with scene.users.listen(user, scene.address, scene.port) as listener:
        daemon = Puppet(scene.root, "rib")
        if user == "stranger":
            eventually(lambda: "is not trusted" in daemon.process.errors(), "the refusal")
        else:
            eventually(lambda: has_unread_bytes(daemon.pid, scene.port), "the first call")
        with listener.accept()[0] as link:
            assert (b"register_finder_client" in link.recv(4096)) == (user == "root")


def has_unread_bytes(pid, port):
    tables = (f"/proc/{pid}/net/{name}" for name in ("tcp", "tcp6"))
    rows = (line.split() for table in tables for line in open(table))  # noqa: SIM115
    return any(
        row[1].endswith(f":{port:04X}") and row[3] == "01" and not row[4].endswith(":00000000")
        for row in rows
    )


def test_a_flood_of_strangers_keeps_out_nobody_and_costs_few_descriptors_and_lines(rig):
    scene = Scene(rig, 4, True)
    limits = ["prlimit", "--nofile=64"]
    rig.env["XIPC_MAX_CONNECTIONS"] = "8"
    scene.start_finder(scene.users.login("root", *limits))
    assert scene.is_served("member")
    with contextlib.ExitStack() as stack:
        strangers = [stack.enter_context(scene.connect("stranger")) for _ in range(500)]
        assert scene.is_served("root")
        assert all(b"is+not+admitted" in stranger.recv(4096) for stranger in strangers)

    is_over = threading.Event()

    def flood():
        while not is_over.is_set():
            reset(scene.connect("stranger"))

    flooder = threading.Thread(target=flood)
    flooder.start()
    try:
        assert all(scene.is_served(user) for user in ["root", "member"] * 100)
    finally:
        is_over.set()
        flooder.join()
    assert "cannot accept" not in scene.finder.errors()
    assert scene.finder.errors().count("warning") < 10
