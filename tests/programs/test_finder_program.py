"""xorp_finder's flags and signals, and a router that opens no port."""

import contextlib
import os
import signal
import socket
import stat

import pytest

from tests.support import procfs
from tests.support.puppet import Puppet, echoed_on
from tests.support.rig import eventually, free_port


def start_verbose(rig, *args, addresses=1, **options):
    """Returns the finder, and where it says that it listens."""
    finder = rig.start("xorp_finder", "-v", *args, **options)

    def announced():
        assert finder.poll() is None, finder.errors()
        lines = finder.errors().split("\n")[:-1]
        found = [line.split()[-1] for line in lines if "listening on" in line]
        return found if len(found) >= addresses else None

    return finder, eventually(announced, "the finder to listen")


def test_help_describes_xorps_flags(rig):
    result = rig.run("xorp_finder", "-h")
    assert result.returncode == 0
    assert [
        flag for flag in ("-p", "-i", "-a", "-n", "-v", "unix:") if flag not in result.stdout
    ] == []


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (["-p", 0], "--port"),
        (["-p", 65536], "--port"),
        (["-p", "http"], "--port"),
        (["-n", "192.0.2.0"], "192.0.2.0"),
        (["-n", "192.0.2.0/33"], "192.0.2.0/33"),
        (["-F", "unix:"], "needs a path"),
        (["stray"], "stray"),
    ],
)
def test_bad_flags_are_named(rig, args, cause):
    result = rig.run("xorp_finder", *args)
    assert result.returncode == 1
    assert cause in result.stderr


def test_a_bad_variable_is_named(rig):
    result = rig.run("xorp_finder", env={"XORP_FINDER_SERVER_PORT": "http"})
    assert result.returncode == 1
    assert "XORP_FINDER_SERVER_PORT" in result.stderr


def test_it_listens_on_loopback_alone_by_default(rig):
    finder, addresses = start_verbose(rig)
    assert addresses == [f"127.0.0.1:{rig.port}"]
    assert len(procfs.ip_sockets(finder.pid)) == 1


def test_the_port_flag_wins_over_the_environment(rig):
    port = free_port()
    assert start_verbose(rig, "-p", port)[1] == [f"127.0.0.1:{port}"]
    Puppet(rig, "client", env={"XORP_FINDER_SERVER_PORT": str(port)}).ready()


def test_clients_of_different_addresses_find_each_other(rig):
    path = f"unix:{rig.dir}/finder"
    _, addresses = start_verbose(rig, "-i", "127.0.0.2", "-i", path, addresses=3)
    assert addresses == [f"127.0.0.1:{rig.port}", f"127.0.0.2:{rig.port}", path]
    target = Puppet(rig, "target", env={"XORP_FINDER_SERVER_ADDRESS": "127.0.0.2"}).ready()
    caller = Puppet(rig, "caller", env={"XORP_FINDER_SERVER_ADDRESS": path}).ready()
    assert caller.echo(target) == echoed_on("x")


def test_permitted_hosts_and_networks_are_listed(rig):
    rig.start_finder(
        "-a", "192.0.2.7", "-a", "2001:db8::7", "-n", "198.51.100.0/24", "-n", "2001:db8:1::/48"
    )
    client = Puppet(rig, "client").ready()
    for kind, member in [
        ("ipv4_permitted_hosts", ":ipv4=192.0.2.7"),
        ("ipv6_permitted_hosts", ":ipv6=2001:db8::7"),
        ("ipv4_permitted_nets", ":ipv4net=198.51.100.0/24"),
        ("ipv6_permitted_nets", ":ipv6net=2001:db8:1::/48"),
    ]:
        assert member in client.call(f"finder/finder/0.2/get_{kind}").text


@pytest.mark.parametrize("verbose", [False, True])
def test_only_verbose_logs_messages(rig, verbose):
    finder = rig.start_finder(*["-v"] * verbose)
    Puppet(rig, "client").ready()
    assert "register_finder_client" in finder.errors() if verbose else finder.errors() == ""


def test_a_port_in_use_is_named(rig):
    with socket.create_server(("127.0.0.1", rig.port)):
        result = rig.run("xorp_finder")
    assert result.returncode == 1
    assert f"127.0.0.1:{rig.port}: Address already in use" in result.stderr


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGINT])
def test_it_exits_0_on_a_signal_and_can_start_again_at_once(rig, ending):
    finder = rig.start_finder()
    client = Puppet(rig, "client").ready()
    finder.send_signal(ending)
    assert finder.wait(20) == 0
    rig.start_finder()
    eventually(lambda: client.events("finder") == ["ready", "lost", "ready"], "a new registration")


def test_it_gives_back_the_memory_of_a_burst_of_clients(rig):
    finder = rig.start_finder()
    if procfs.is_sanitized(finder.pid):
        pytest.skip("a sanitizer keeps freed memory")
    at_start = procfs.status_number(finder.pid, "RssAnon")

    def grown_kib():
        return procfs.status_number(finder.pid, "RssAnon") - at_start

    unfinished_message = (60_000).to_bytes(4, "big") + bytes(50_000)
    with contextlib.ExitStack() as burst:
        # Few and large, since the record that Asio keeps of each descriptor pins a page.
        for _ in range(100):
            client = burst.enter_context(socket.create_connection(("127.0.0.1", rig.port)))
            client.sendall(unfinished_message)
        eventually(lambda: grown_kib() > 4096, "the finder to read them")
        # What a later client holds keeps the heap from shrinking by itself.
        Puppet(rig, "stays").ready()
    eventually(lambda: grown_kib() < 1024, "the memory to be given back")


def test_a_client_cannot_shut_it_down(rig):
    rig.start_finder()
    client = Puppet(rig, "client").ready()
    assert client.call("finder/common/0.1/shutdown").code == 102
    assert client.call("finder/common/0.1/get_target_name").text == "name:txt=finder"


@pytest.mark.parametrize("umask", [0, 0o077])
def test_a_router_on_a_unix_socket_alone_opens_no_port(rig, umask):
    path = rig.dir / "finder"
    finder, _ = start_verbose(rig, "-F", f"unix:{path}", umask=umask)
    assert os.stat(path).st_mode == stat.S_IFSOCK | 0o660

    receiver = rig.start("test_xrl_receiver", "-F", f"unix:{path}")
    rig.env["XORP_FINDER_SERVER_ADDRESS"] = f"unix:{path}"
    assert rig.run("test_xrl_sender", "-N", 1, "--runs", 1).returncode == 0
    caller = Puppet(rig, "caller").ready()
    assert caller.call("test_xrl_receiver/test_xrls/0.1/add_xrl0").code == 100
    assert [procfs.ip_sockets(each.pid) for each in (finder, receiver, caller)] == [[], [], []]

    finder.terminate()
    assert finder.wait(20) == 0
    assert not path.exists()


def test_it_takes_over_a_dead_finders_socket_and_never_a_live_ones(rig):
    address = rig.env["XORP_FINDER_SERVER_ADDRESS"] = f"unix:{rig.dir}/finder"
    first, _ = start_verbose(rig)
    with procfs.stopped(first.pid):
        second = rig.run("xorp_finder")
    assert second.returncode == 1
    assert "Address already in use" in second.stderr
    client = Puppet(rig, "client").ready()

    first.kill()
    first.wait()
    assert start_verbose(rig)[1] == [address]
    eventually(lambda: client.events("finder") == ["ready", "lost", "ready"], "a new registration")


def test_it_leaves_a_file_that_is_not_a_socket(rig):
    path = rig.dir / "notes"
    path.write_text("keep me")
    result = rig.run("xorp_finder", "-F", f"unix:{path}")
    assert (result.returncode, path.read_text()) == (1, "keep me")
    assert str(path) in result.stderr
