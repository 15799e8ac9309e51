"""The family tls on one host: its keys, and peers that have none or are tampered with."""

import contextlib
import os
import re
import shutil
import socket
import stat
import subprocess
from pathlib import Path

import pytest

from tests.support.keys import new_key, secret_of
from tests.support.puppet import Ending, Puppet
from tests.support.relay import Relay
from tests.support.rig import eventually, free_port

ECHOED = Ending(100, "tls", "word:txt=hello")
LISTING = "finder/finder/0.2/get_xrl_targets"


@pytest.fixture
def key(rig):
    path = new_key(rig)
    rig.env |= {"XIPC_KEY_FILE": str(path), "XORP_FINDER_CLIENT_ADDRESS": "127.0.0.1"}
    return path


@pytest.fixture
def finder(rig, key):
    """It has a port for tls, beside its usual one."""
    port = free_port()
    finder = rig.start_finder("-v", "-i", f"tls:127.0.0.1:{port}")
    eventually(lambda: f"listening on tls:127.0.0.1:{port}" in finder.errors(), "the finder")
    finder.tls_port = port
    return finder


def list_through(rig, port, scheme="tls:", **env):
    env = {"XORP_FINDER_CONNECT_TIMEOUT_MS": "0"} | {name: str(env[name]) for name in env}
    return rig.run("xrl", "-F", f"{scheme}127.0.0.1:{port}", "-w", "20", "list", env=env)


def expect_log(process, text):
    eventually(lambda: text in process.errors(), f"the log to say {text!r}")


def put_keys(path, *others):
    text = "".join(other.read_text() for other in others)
    path.touch(0o600)
    path.write_text(text)
    return path


def test_keygen_makes_a_private_file_and_never_overwrites(rig):
    path = rig.dir / "etc/xipc/key"
    assert rig.run("xrl", "keygen", path, umask=0).returncode == 0
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert path.parent.stat().st_mode & stat.S_IWOTH == 0
    text = path.read_text()
    assert re.fullmatch(r"xipc-[0-9a-f]{8}:[0-9a-f]{64}\n", text)
    assert secret_of(new_key(rig)) != secret_of(path)

    (rig.dir / "link").symlink_to(rig.dir / "elsewhere")
    for taken in (path, rig.dir / "link"):
        again = rig.run("xrl", "keygen", taken)
        assert again.returncode == 1
        assert f"{taken} exists" in again.stderr
    assert path.read_text() == text
    assert not (rig.dir / "elsewhere").exists()


@pytest.mark.parametrize("command", [["xorp_finder"], ["xrl", "list"], ["test_xrl_receiver"]])
@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (Path.unlink, "No such file"),
        (lambda path: path.write_text(path.read_text()[:40]), "too short"),
        (lambda path: path.chmod(0o644), "open to other users"),
        (lambda path: path.chmod(0o602), "open to other users"),
        (lambda path: (path.unlink(), os.mkfifo(path, 0o600)), "not a regular file"),
    ],
)
def test_a_bad_key_file_is_refused_by_name(rig, key, command, spoil, cause):
    secret = secret_of(key)
    spoil(key)
    result = rig.run(*command)
    assert result.returncode != 0
    assert str(key) in result.stderr and cause in result.stderr
    assert secret[:16] not in result.stderr


def test_tls_without_a_key_says_how_to_get_one(rig):
    for result in (
        rig.run("test_xrl_receiver", env={"XORP_PF": "x,tls"}),
        rig.run("xorp_finder", "-i", "tls:127.0.0.1:1"),
        rig.run("xrl", "-F", "tls:127.0.0.1", "list"),
    ):
        assert result.returncode != 0
        assert "XIPC_KEY_FILE" in result.stderr and "xrl keygen" in result.stderr


def test_calls_and_the_finder_link_work_and_no_trace_holds_the_key(rig, key, finder):
    key.chmod(0o640)
    env = {"XORP_FINDER_SERVER_ADDRESS": f"tls:127.0.0.1:{finder.tls_port}"}
    env |= {"XRLTRACE": "1", "FINDERTRACE": "1"}
    target, caller = (Puppet(rig, name, "tls", env).ready() for name in ("target", "caller"))
    assert caller.echo(target) == ECHOED
    assert caller.call("target/puppet/0.1/inflate?size:u32=5000000").code == 100
    assert rig.sockets() == []
    for process in (finder, target.process, caller.process):
        assert "echo" in process.errors()
        assert secret_of(key)[:16] not in process.errors().lower()


def test_a_program_that_does_not_use_tls_does_not_load_openssl(rig, finder):
    plain, secure = Puppet(rig, "plain", "x,t").ready(), Puppet(rig, "secure", "x,tls").ready()
    assert plain.echo(secure).family == "unix"
    assert "libcrypto" not in Path(f"/proc/{plain.pid}/maps").read_text()
    assert "libcrypto" in Path(f"/proc/{secure.pid}/maps").read_text()


@pytest.mark.parametrize("has_same_name", [False, True])
def test_a_wrong_key_is_named_at_both_ends(rig, key, finder, has_same_name):
    other = new_key(rig, "other")
    if has_same_name:
        other.write_text(key.read_text().replace(secret_of(key), secret_of(other)))
    result = list_through(rig, finder.tls_port, XIPC_KEY_FILE=other)
    assert result.returncode == 1
    assert "has a different key" in result.stderr
    expect_log(finder, "has a different key")

    target = Puppet(rig, "target", "tls").ready()
    ending = Puppet(rig, "stranger", env={"XIPC_KEY_FILE": str(other)}).ready().echo(target)
    assert ending.code == 210 and "has a different key" in ending.text
    assert Puppet(rig, "friend").ready().echo(target) == ECHOED


def test_keys_change_process_by_process_with_no_restart_and_no_outage(rig, finder):
    old, new = new_key(rig, "old"), new_key(rig, "new")
    files = [put_keys(rig.dir / name, old) for name in ("here", "there")]
    for number, path in enumerate(files):
        Puppet(rig, f"target{number}", "tls", {"XIPC_KEY_FILE": str(path)}).ready()

    def ping(target, path):
        return rig.run("xrl", "ping", "-c1", target, env={"XIPC_KEY_FILE": str(path)})

    for keys in ([old, new], [new, old], [new]):
        for changed in files:
            put_keys(changed, *keys)
            assert [ping("target0", files[1]).stderr, ping("target1", files[0]).stderr] == ["", ""]
    assert "has a different key" in ping("target0", old).stderr


def test_a_key_file_that_goes_bad_leaves_the_last_good_keys(rig, key, finder):
    copy = put_keys(rig.dir / "copy", key)
    key.write_text("")
    assert list_through(rig, finder.tls_port, XIPC_KEY_FILE=copy).returncode == 0
    expect_log(finder, f"{key} holds no key")


def test_clear_text_at_either_end_is_named(rig, finder):
    assert "tls: before" in list_through(rig, finder.tls_port, scheme="").stderr
    expect_log(finder, "speaks clear text")
    assert "clear text" in list_through(rig, rig.port).stderr
    assert list_through(rig, finder.tls_port).returncode == 0


def test_a_peer_that_stalls_in_the_handshake_is_dropped(rig, key):
    rig.env["XIPC_HANDSHAKE_TIMEOUT_MS"] = "200"
    port = free_port()
    finder = rig.start_finder("-v", "-i", f"tls::{port}")
    expect_log(finder, "listening on tls:")
    with socket.create_connection(("127.0.0.1", port), timeout=20) as peer:
        peer.sendall(b"\x16\x03\x01\x01\x00")
        assert peer.recv(1) == b""
    expect_log(finder, "did not finish the TLS handshake in time")

    with socket.create_server(("127.0.0.1", 0)) as silent:
        result = list_through(rig, silent.getsockname()[1], XORP_FINDER_CONNECT_TIMEOUT_MS=3000)
    assert "did not finish the TLS handshake in time" in result.stderr


def test_stalled_handshakes_keep_nobody_out_and_hold_few_descriptors(rig, key):
    rig.env |= {"XIPC_HANDSHAKE_TIMEOUT_MS": "0", "XIPC_MAX_CONNECTIONS": "300"}
    port = free_port()
    finder = rig.start_finder("-v", "-i", f"tls::{port}")
    expect_log(finder, "listening on tls:")
    with contextlib.ExitStack() as stack:
        for _ in range(600):
            stack.enter_context(socket.create_connection(("127.0.0.1", port)))
        assert list_through(rig, port).returncode == 0
        assert len(os.listdir(f"/proc/{finder.pid}/fd")) < 300
    expect_log(finder, "stalled in the TLS handshake while others waited")


@pytest.mark.parametrize(
    "tamper",
    [lambda data: data[:-1] + bytes([data[-1] ^ 1]), lambda data: data + data],
    ids=["changed", "replayed"],
)
def test_tampering_ends_only_that_connection(rig, finder, tamper):
    armed = []
    with Relay(finder.tls_port, lambda data: armed.pop()(data) if armed else data) as relay:
        victim = Puppet(rig, "victim", env={"XORP_FINDER_SERVER_ADDRESS": f"tls::{relay.port}"})
        other = Puppet(rig, "other", env={"XORP_FINDER_SERVER_ADDRESS": f"tls::{finder.tls_port}"})
        victim.ready()
        other.ready()
        armed.append(tamper)
        victim.call(LISTING)
        expect_log(finder, "sent bytes that were changed or replayed on the way")
        expect_log(victim.process, "got bytes that were changed or replayed on the way")
        eventually(lambda: victim.call(LISTING).code == 100, "the victim to return")
    assert "lost" not in other.events("finder")


def test_a_recorded_connection_cannot_be_played_again(rig, finder):
    recorded = []
    with Relay(finder.tls_port, lambda data: recorded.append(data) or data) as relay:
        assert list_through(rig, relay.port).returncode == 0
    with socket.create_connection(("127.0.0.1", finder.tls_port)) as peer:
        peer.sendall(b"".join(recorded))
        expect_log(finder, "changed or replayed")


@pytest.mark.skipif(not shutil.which("openssl"), reason="the openssl program is missing")
def test_openssl_sees_tls_1_3_with_a_fresh_key_exchange(key, finder):
    def connect(*options):
        name = key.read_text().partition(":")[0]
        command = ["openssl", "s_client", "-connect", f"127.0.0.1:{finder.tls_port}"]
        command += ["-psk_identity", name, "-psk", secret_of(key), *options]
        return subprocess.run(command, input="", capture_output=True, text=True, timeout=20)

    said = connect("-allow_no_dhe_kex").stdout
    assert "Reused, TLSv1.3" in said
    assert re.search("Temp Key|Negotiated TLS1.3 group", said)
    assert "Early data was not sent" in said
    assert connect("-tls1_2").returncode != 0
