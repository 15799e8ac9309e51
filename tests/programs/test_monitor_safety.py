"""Watching does no harm, and gives away no secret."""

import os
import re
import signal
import socket
import struct
import subprocess
import sys

import pytest

from tests.support import procfs, tshark
from tests.support.monitoring import Monitor, interrupt, outline, start_watching
from tests.support.puppet import Puppet
from tests.support.rig import eventually
from tests.support.tool_support import xrl_json

ECHO = "server/puppet/0.1/echo"
NOBODY = 65534


@pytest.fixture
def server(rig):
    rig.start_finder()
    return Puppet(rig, "server").ready()


def call_often(rig, count, size=1000, method=ECHO):
    calls = f"{method}?text:txt={'a' * size}\n" * count
    done = rig.run("call_xrl", "-f", "-", input=calls, timeout=300)
    assert done.returncode == 0, done.stderr


def door_of(rig, name):
    return "\0" + xrl_json(rig, "call", name, "open_monitor_socket")["values"]["name"]


def knock(door):
    stream = socket.socket(socket.AF_UNIX)
    stream.settimeout(60)
    stream.connect(door)
    return stream


def read_all(stream):
    with stream, stream.makefile("rb") as reader:
        return reader.read()


def test_a_stopped_monitor_holds_up_nobody_and_learns_what_it_missed(rig, server):
    calls = 20_000
    monitor = Monitor(rig, "server", "--method", "echo")
    with procfs.stopped(monitor.process.pid):
        call_often(rig, calls // 4)
        before = procfs.status_number(server.pid, "VmRSS")
        call_often(rig, calls - calls // 4)
        growth_kib = procfs.status_number(server.pid, "VmRSS") - before
    records = monitor.finish()

    dropped = sum(one["records"] for one in records if one["event"] == "dropped")
    shown = sum(one["event"] != "dropped" for one in records)
    assert dropped + shown == 2 * calls
    assert 0 < shown < 2000
    # The records that it missed come to 30 MB.
    assert growth_kib < 8000 or procfs.is_sanitized(server.pid)


def test_a_capture_tells_of_drops(rig):
    rig.start_finder()
    Puppet(rig, "server", env={"XIPC_MAX_MONITOR_BYTES": "4096"}).ready()
    path = rig.dir / "calls.pcapng"
    capture = start_watching(rig, "capture", "-o", path, "server", "--method", "echo")
    with procfs.stopped(capture.pid):
        call_often(rig, 1000)
    interrupt(capture)
    seen = tshark.messages(path)
    dropped = [int(count) for one in seen for count in one["xrl.dropped"]]
    assert dropped
    assert sum(dropped) + len(seen) - len(dropped) == 2000
    assert f" {sum(dropped)} dropped" in capture.errors()


def test_the_arguments_kept_for_a_filter_are_bounded(rig, server):
    client = Puppet(rig, "client").ready()
    monitor = Monitor(rig, "server", "--method", "hold", "--slower-than", "1us")
    for _ in range(2):
        for _ in range(12):
            client.send(f"server/puppet/0.1/hold?text:txt={'a' * 100_000}")
        client.send("server/puppet/0.1/release")
        assert {client.next_ending().code for _ in range(13)} == {100}
        eventually(lambda: len(monitor.so_far()) % 24 == 0 and monitor.so_far(), "the records")
    calls = [one for one in monitor.finish() if one["event"] == "call"]
    assert ["omitted_bytes" in one for one in calls] == ([False] * 10 + [True] * 2) * 2


def test_a_killed_monitor_leaves_nothing_behind(rig, server):
    client = Puppet(rig, "client").ready()
    client.echo(server)
    door_of(rig, "server")
    for _ in range(10):
        monitor = Monitor(rig, "server", "client")
        client.hold(server)
        monitor.process.kill()
        monitor.process.wait()
    client.send("server/puppet/0.1/release")
    assert {client.next_ending().code for _ in range(11)} == {100}
    with open("/proc/net/unix") as table:
        name = f"@xipc.monitor.{server.pid}."
        eventually(lambda: table.seek(0) or table.read().count(name) == 1, "only the listener")


def test_a_ninth_monitor_is_refused_until_a_silent_one_is_dropped(rig):
    rig.start_finder()
    Puppet(rig, "server").ready()
    Puppet(rig, "strict", env={"XIPC_HANDSHAKE_TIMEOUT_MS": "100"}).ready()
    door = door_of(rig, "server")
    others = [knock(door) for _ in range(8)]
    refused = rig.run("xrl", "monitor", "server")
    for stream in others:
        stream.close()
    assert refused.returncode == 1
    assert "limit of 8 monitors" in refused.stderr
    assert b"greet" in read_all(knock(door_of(rig, "strict")))


@pytest.mark.parametrize(
    "message",
    [
        b"GET / HTTP/1.1\r\nHost: localhost\r\n\r\n",
        b"STCP\1\1" + struct.pack(">IHIII", 0, 2, 100, 0, 1 << 30),
        b"STCP\1\1" + struct.pack(">IHIII", 0, 2, 100, 0, 4) + b"\xcc\0\0\1",
    ],
)
def test_a_monitor_that_talks_nonsense_is_hung_up_on(rig, server, message):
    stream = knock(door_of(rig, "server"))
    stream.sendall(message)
    assert b"watching" not in read_all(stream)
    assert rig.run("call_xrl", ECHO).returncode == 0


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as another user")
def test_another_user_is_refused(rig, server):
    script = (
        f"import os, socket, sys; os.setuid({NOBODY}); s = socket.socket(socket.AF_UNIX);"
        "s.connect('\\0' + sys.argv[1]); sys.stdout.buffer.write(s.makefile('rb').read())"
    )
    command = [sys.executable, "-c", script, door_of(rig, "server")[1:]]
    answer = subprocess.run(command, capture_output=True, timeout=60, check=True).stdout
    assert answer.endswith(b"only the target's own user, or root, may monitor it")
    assert "refusing a monitor" in server.process.errors()


def test_keys_and_cookies_are_never_shown(rig):
    finder = rig.start_finder(env={"FINDERTRACE": "1"})
    path = rig.dir / "finder.pcapng"
    client = Puppet(rig, "client").ready()
    capture = start_watching(rig, "capture", "-o", path, "finder", "client")
    monitor = Monitor(rig, "finder", "client")
    server = Puppet(rig, "server").ready()
    of_server = Monitor(rig, "server")

    asked = client.call(f"finder/finder/0.2/resolve_xrl?xrl:txt=finder://{ECHO}")
    resolved = asked.text.removeprefix("resolutions:list=:txt=")
    assert client.call(resolved).code == 100
    assert client.call(resolved.replace("echo", "hold")).code == 202
    assert client.call(f"{ECHO}?lists:list=:txt={resolved}").code == 100
    served = of_server.finish()
    server.kill()
    records = monitor.finish()
    interrupt(capture)

    secrets = set(re.findall(r"(?:-|cookie:txt=)([0-9a-f]{16})\b", finder.errors()))
    assert len(secrets) > 20
    shown = monitor.process.output() + of_server.process.output() + path.read_text("latin-1")
    assert [secret for secret in secrets if secret in shown] == []
    assert outline(served) == ["echo", 100, "hold", 202, "echo", 100]
    assert {"register_finder_client", "add_xrl", "resolve_xrl"} <= set(outline(records))
    [registered] = [one for one in records if "out_cookie" in one.get("values", {})][:1]
    assert set(registered["values"]["out_cookie"]) == {"*"}
    assert re.search(r'"instance_name":"server-[0-9a-f]{32}@', shown)


def test_a_monitor_does_not_keep_its_target_from_leaving(rig, server):
    monitor = Monitor(rig, "server")
    monitor.process.send_signal(signal.SIGSTOP)
    call_often(rig, 2000)
    server.process.stdin.close()
    assert server.process.wait(60) == 0
