"""The tools as they are really run: in pipes, under nohup, and beside targets that end."""

import os
import re
import signal
import subprocess

import pytest

from tests.support import procfs, tshark
from tests.support.hosts import Network
from tests.support.monitoring import Monitor, interrupt, start_watching
from tests.support.puppet import Puppet
from tests.support.rig import eventually, free_port
from tests.support.tool_support import xrl_json

ECHO = "server/puppet/0.1/echo"
PRINTERS = {
    "monitor": ["monitor", "server"],
    "capture": ["capture", "-o", "-", "server"],
    "watch": ["watch"],
    "top": ["top", "-d", "10ms"],
}


@pytest.fixture
def server(rig):
    rig.start_finder()
    return Puppet(rig, "server").ready()


def call_often(rig, calls, text="x"):
    lines = f"{ECHO}?a:txt={text}\n" * calls
    assert rig.run("call_xrl", "-w30", "--window", 100, "-f", "-", input=lines).returncode == 0


def start_into_a_pipe(rig, command, is_full):
    os.mkfifo(rig.dir / "pipe")
    reader = os.fdopen(os.open(rig.dir / "pipe", os.O_RDONLY | os.O_NONBLOCK), "rb", 0)
    if is_full:
        with open(os.open(rig.dir / "pipe", os.O_WRONLY | os.O_NONBLOCK), "wb", 0) as writer:
            while writer.write(b"\n" * 4096):
                pass
    prefix = ["sh", "-c", f'exec "$0" "$@" >{rig.dir}/pipe']
    tool = rig.start("xrl", *PRINTERS[command], prefix=prefix)
    eventually(lambda: catches(tool, signal.SIGTERM), "xrl to catch signals")
    return tool, reader


def signals_of(process, kind):
    with open(f"/proc/{process.pid}/status") as status:
        return int(re.search(rf"{kind}:\t(\w+)", status.read())[1], 16)


def catches(process, number):
    return signals_of(process, "SigCgt") & 1 << number - 1


@pytest.mark.parametrize("command", PRINTERS)
def test_a_stalled_reader_harms_nobody_and_does_not_keep_xrl_from_ending(rig, server, command):
    tool, reader = start_into_a_pipe(rig, command, is_full=True)
    with reader:
        if "server" in PRINTERS[command]:
            eventually(lambda: "watching" in tool.errors(), "xrl to attach")
        call_often(rig, 2000)
        assert rig.run("xrl", "health", "-w30").returncode == 0
        tool.terminate()
        assert tool.wait(20) in (0, 1)
    assert not [name for name in rig.sockets() if ".xrl." in name]


@pytest.mark.parametrize("command", PRINTERS)
def test_xrl_ends_with_its_reader_though_it_has_nothing_to_say(rig, server, command):
    tool, reader = start_into_a_pipe(rig, command, is_full=False)
    reader.close()
    assert tool.wait(20) == 1
    assert "Broken pipe" in tool.errors()


def test_a_reader_that_was_only_slow_gets_every_record(rig, server):
    tool, reader = start_into_a_pipe(rig, "monitor", is_full=True)
    eventually(lambda: "watching" in tool.errors(), "xrl to attach")
    call_often(rig, 1000)
    os.set_blocking(reader.fileno(), True)
    tool.terminate()
    with reader:
        assert reader.readall().count(b" reply puppet/0.1/echo") == 1000
    assert tool.wait(20) == 0


@pytest.mark.parametrize("command", ["watch", "capture", "metrics"])
def test_a_signal_that_was_ignored_stays_so(rig, server, command):
    words = {
        "watch": [],
        "capture": ["-o", rig.dir / "file", "server"],
        "metrics": ["--listen", free_port()],
    }[command]
    tool = rig.start("xrl", command, *words, prefix=["nohup"])
    eventually(lambda: catches(tool, signal.SIGTERM), "xrl to catch signals")
    assert signals_of(tool, "SigIgn") & 1 << signal.SIGHUP - 1


@pytest.mark.parametrize("version", [4, 6])
def test_the_finder_may_start_before_its_address_is_there(rig, version):
    host = Network(rig, version).hub
    address = "198.51.100.9" if version == 4 else "2001:db8:9::9"
    finder = rig.start("xorp_finder", "-i", address, prefix=host.prefix)
    eventually(lambda: "no address of this host yet" in finder.errors(), "a warning")
    host.ip(f"address add {address} dev lo")
    command = ["-F", address, "ping", "-c1", "finder"]
    eventually(lambda: rig.run("xrl", *command, prefix=host.prefix).returncode == 0, "an answer")


def test_calls_stay_paired_in_captures_that_were_merged(rig, server):
    other = Puppet(rig, "server").ready()
    instances = [row["instance"] for row in xrl_json(rig, "list", "server")]
    files = [rig.dir / f"{number}.pcapng" for number in range(2)]
    captures = [
        start_watching(rig, "capture", "--method", "hold", "-o", file, instance)
        for file, instance in zip(files, instances, strict=True)
    ]
    client = Puppet(rig, "client").ready()
    for held, instance in enumerate(instances, 1):
        client.send(f"{instance}/puppet/0.1/hold")
        eventually(
            lambda n=held: len(server.events("holding") + other.events("holding")) == n, "it"
        )
    for instance in instances:
        assert rig.run("call_xrl", f"{instance}/puppet/0.1/release").returncode == 0
    for capture in captures:
        interrupt(capture)
    subprocess.run(["mergecap", "-w", rig.dir / "both.pcapng", *files], check=True)
    calls = tshark.messages(rig.dir / "both.pcapng", "-2", where='xrl.kind == "Call"')
    assert [call["xrl.reply_in"] for call in calls] == [["3"], ["4"]]


def test_list_shows_what_a_ready_module_waits_for(rig):
    rig.start_finder()
    rig.start("xorp_beacon")
    eventually(lambda: "Waiting for rib" in rig.run("xrl", "list").stdout, "the reason")
    assert rig.run("xrl", "list", "finder").stdout.endswith("finder\n")


def test_stats_name_the_program_at_the_other_end(rig, server):
    client = Puppet(rig, "client").ready()
    client.echo(server)
    assert f"from pid {client.pid} (puppet) " in rig.run("xrl", "stats", "server").stdout


def test_a_target_that_ends_leaves_its_monitor_every_record(rig, server):
    monitor = Monitor(rig, "server", "--method", "echo")
    with procfs.stopped(monitor.process.pid):
        call_often(rig, 500, text="x" * 400)
        server.process.stdin.close()
        assert server.process.wait(20) == 0
    eventually(lambda: "has ended" in monitor.process.errors(), "the monitor to catch up")
    assert [record["event"] for record in monitor.finish()] == ["call", "reply"] * 500
