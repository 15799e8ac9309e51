"""test_xrl_sender and test_xrl_receiver, as a user runs them."""

import os
import re
import signal
import stat
import subprocess

import pytest

from tests.support.doc_code import blocks_of
from tests.support.puppet import FAMILIES, Puppet
from tests.support.rig import SOURCE_DIR, eventually, free_port

SENT = re.compile(
    r"Sent (\d+) XRLs; delta_time = (\d+\.\d{6}) secs; speed = (\d+\.\d{6}) XRLs/s; family = (\w+)"
)
RECEIVED = re.compile(r"Received (\d+) XRLs; delta_time = \d+\.\d{6} secs; speed = [\d.]+ XRLs/s")
PROGRAMS = ["test_xrl_sender", "test_xrl_receiver"]
ENDLESS = ["-N", 100, "-m", 1, "--runs", 10**9]

each_family = pytest.mark.parametrize("family", FAMILIES)


@pytest.fixture
def finder(rig):
    return rig.start_finder()


def start_receiver(rig, family="x", *args, **options):
    return rig.start("test_xrl_receiver", *args, env={"XORP_PF": family}, **options)


def complaints(sender):
    """On a busy machine, any sender may have had to wait."""
    return [line for line in sender.stderr.splitlines() if "waiting for" not in line]


def send(rig, family, *args):
    """The calls and the family of each run."""
    sender = rig.run("test_xrl_sender", *args, env={"XORP_PF": family})
    assert (sender.returncode, complaints(sender)) == (0, [])
    runs = [SENT.fullmatch(line) for line in sender.stdout.splitlines()]
    return [(int(run[1]), run[4]) for run in runs]


def received(receiver):
    return [int(RECEIVED.fullmatch(line)[1]) for line in receiver.output().splitlines()]


@each_family
def test_both_report_every_run_and_a_killed_receiver_loses_no_output(rig, finder, family):
    receiver = start_receiver(rig, family)
    assert send(rig, family, "-N", 500, "--runs", 3) == [(500, FAMILIES[family])] * 3
    receiver.kill()
    receiver.wait()
    assert received(receiver) == [500] * 3
    assert receiver.errors() == ""


@each_family
def test_every_style_and_pacing(rig, finder, family):
    receiver = start_receiver(rig, family)
    plans = [
        ["-s", 0, "-m", 1],
        ["-s", 1, "-m", 2, "-n", 300],
        ["-s", 2, "-m", 0, "--window", 100_000],
        ["-n", 0, "-a", 1, "-1", 2, "-2", 3],
    ]
    for plan in plans:
        assert send(rig, family, "-N", 200, "--runs", 1, *plan) == [(200, FAMILIES[family])]
    assert send(rig, family, "-m", 3, "--runs", 1) == [(1, FAMILIES[family])]
    assert received(receiver) == [200] * len(plans) + [1]


def test_a_count_with_a_leading_zero_is_decimal(rig, finder):
    start_receiver(rig)
    assert send(rig, "x", "-N", "010", "--runs", "010") == [(10, "unix")] * 10


def test_the_defaults_are_20_runs_of_10000_calls_on_unix(rig, finder):
    receiver = rig.start("test_xrl_receiver")
    runs = [SENT.fullmatch(line) for line in rig.run("test_xrl_sender").stdout.splitlines()]
    assert [(run[1], run[4]) for run in runs] == [("10000", "unix")] * 20
    for run in runs:
        assert float(run[2]) * float(run[3]) == pytest.approx(10000, rel=0.02)
    # Scripts written for XORP read the tenth field.
    assert all(float(line.split()[9]) > 0 for line in receiver.output().splitlines())


@pytest.mark.parametrize(("family", "name"), [*FAMILIES.items(), ("i", "inproc")])
def test_a_receiver_in_the_same_process_uses_the_family_chosen(rig, finder, family, name):
    sender = rig.run("test_xrl_sender", "-r", "-N", 50, "--runs", 1, env={"XORP_PF": family})
    first, second = sender.stdout.splitlines()
    assert RECEIVED.fullmatch(first)[1] == "50"
    assert SENT.fullmatch(second)[4] == name
    assert (sender.returncode, rig.sockets()) == (0, [])


@pytest.mark.parametrize(
    ("spelling", "name"),
    [
        ("", "unix"),
        ("UNIX", "unix"),
        ("T", "stcp"),
        ("tcp", "stcp"),
        ("Stcp", "stcp"),
        ("pipe", "pipe"),
        ("SHM", "shm"),
        ("t,x", "unix"),
        (" x, t ,s,x", "shm"),
        ("i", "unix"),
    ],
)
def test_spellings_of_xorp_pf(rig, finder, spelling, name):
    start_receiver(rig, spelling)
    assert send(rig, "", "-N", 1, "--runs", 1) == [(1, name)]
    if spelling != "i":
        assert send(rig, spelling, "-N", 1, "--runs", 1) == [(1, name)]


@pytest.mark.parametrize(
    ("offered", "named", "used"), [("x", "t", "unix"), ("x", "s,t", "unix"), ("x,s", "x", "shm")]
)
def test_the_sender_warns_once_of_a_family_that_it_did_not_name(rig, finder, offered, named, used):
    start_receiver(rig, offered)
    sender = rig.run("test_xrl_sender", "-N", 1, "--runs", 3, env={"XORP_PF": named})
    assert (sender.returncode, sender.stdout.count(f"family = {used}\n")) == (0, 3)
    [warning] = complaints(sender)
    assert f'warning: the calls go over {used}, though XORP_PF is "{named}"' in warning


def test_the_sender_says_what_it_is_waiting_for(rig):
    sender = rig.start("test_xrl_sender", "-N", 1, "--runs", 1)
    eventually(lambda: f"waiting for the finder at 127.0.0.1:{rig.port}\n" in sender.errors(), "it")
    rig.start_finder()
    eventually(lambda: "waiting for test_xrl_receiver to register" in sender.errors(), "it")
    start_receiver(rig)
    assert sender.wait(20) == 0
    assert sender.errors().count("waiting for") == 2


@pytest.mark.parametrize("half", ["sender", "receiver"])
def test_the_documented_command_gives_saved_output_to_ministat(rig, finder, half):
    rates = {}
    for family in ("tcp", "unix"):
        receiver = start_receiver(rig, family)
        sender = rig.run("test_xrl_sender", "-N", 10, "--runs", 5)
        receiver.terminate()
        receiver.wait(20)
        saved = sender.stdout if half == "sender" else receiver.output()
        (rig.dir / f"{family}.log").write_text(f"test_xrl_sender: waiting for it\n{saved}")
        rates[family] = re.findall(r"speed = (\S+)", saved)[1:]

    [(_, _, command)] = blocks_of(SOURCE_DIR / "docs/performance.md", ["sh"])
    result = subprocess.run(["sh", "-ec", command], cwd=rig.dir, capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")
    assert {family: (rig.dir / f"{family}.txt").read_text().split() for family in rates} == rates
    assert re.findall(r"^[x+] +(\d+) ", result.stdout, re.MULTILINE) == ["4", "4"]
    assert "confidence" in result.stdout


def test_a_caller_without_the_plugin_uses_the_socket(rig, finder):
    start_receiver(rig, "seqpacket")
    assert send(rig, "x", "-N", 1, "--runs", 1) == [(1, "unix")]


@pytest.mark.parametrize("program", PROGRAMS)
@pytest.mark.parametrize("wrong", ["q", "tcpx", "../seqpacket"])
def test_an_unknown_family_is_named_beside_the_valid_ones(rig, program, wrong):
    result = rig.run(program, env={"XORP_PF": f"x,{wrong}"})
    assert (result.returncode, result.stdout, rig.sockets()) == (1, "", [])
    for part in ("XORP_PF", f'"{wrong}"', "x (unix)", "t (tcp)", "p (pipe)", "s (shm)"):
        assert part in result.stderr


@pytest.mark.parametrize(
    ("program", "flags"),
    [
        ("test_xrl_sender", ["-F", "-N", "-n", "-s", "-m", "-r", "--runs", "--window", "XORP_PF"]),
        ("test_xrl_receiver", ["-F", "XORP_PF"]),
    ],
)
def test_help(rig, program, flags):
    result = rig.run(program, "--help")
    assert result.returncode == 0
    assert [flag for flag in flags if flag not in result.stdout] == []


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (["-m", 4], "--method"),
        (["-s", 3], "--style"),
        (["-N", 0], "--calls"),
        (["-N", "many"], "--calls"),
        (["--runs", -1], "--runs"),
        (["--window", 0], "--window"),
        (["-F", "127.0.0.1:70000"], "port"),
        (["--nonsense"], "--nonsense"),
    ],
)
def test_bad_flags_are_named(rig, args, cause):
    result = rig.run("test_xrl_sender", *args)
    assert (result.returncode, result.stdout) == (1, "")
    assert cause in result.stderr


def test_the_finder_flag_wins_over_the_environment(rig, finder):
    flag = ["-F", f"127.0.0.1:{rig.port}"]
    rig.env["XORP_FINDER_SERVER_PORT"] = str(free_port())
    start_receiver(rig, "x", *flag)
    assert send(rig, "x", "-N", 1, "--runs", 1, *flag) == [(1, "unix")]


@pytest.mark.parametrize("program", PROGRAMS)
def test_a_missing_finder_is_named(rig, program):
    result = rig.run(program, env={"XORP_FINDER_CONNECT_TIMEOUT_MS": "50"})
    assert (result.returncode, rig.sockets()) == (1, [])
    assert f"no finder at 127.0.0.1:{rig.port}" in result.stderr


@each_family
def test_the_sender_fails_with_a_message_when_the_receiver_dies(rig, finder, family):
    receiver = start_receiver(rig, family)
    sender = rig.start("test_xrl_sender", *ENDLESS, env={"XORP_PF": family})
    eventually(sender.output, "a run to end")
    receiver.kill()
    assert sender.wait(20) == 1
    assert re.search(r"test_xrl_sender: test_xrls/0\.1/\w+: (210|201) ", sender.errors())


def test_an_interrupted_sender_fails_and_removes_its_socket(rig, finder):
    start_receiver(rig, "t")
    sender = rig.start("test_xrl_sender", *ENDLESS)
    eventually(sender.output, "a run to end")
    sender.send_signal(signal.SIGINT)
    assert (sender.wait(20), rig.sockets()) == (1, [])
    assert "stopped by a signal" in sender.errors()


@each_family
@pytest.mark.parametrize(("umask", "ending"), [(0, signal.SIGTERM), (0o277, signal.SIGINT)])
def test_sockets_are_named_private_and_removed(rig, finder, family, umask, ending):
    receiver = start_receiver(rig, family, umask=umask)
    send(rig, family, "-N", 1, "--runs", 1)
    assert len(rig.sockets()) == {"t": 0, "x": 1}.get(family, 2)
    for name in rig.sockets():
        assert re.fullmatch(rf"xrl\.test_xrl_receiver\.{receiver.pid}\.\w+", name)
        assert os.stat(rig.runtime_dir / name).st_mode == stat.S_IFSOCK | 0o660
    receiver.send_signal(ending)
    assert (receiver.wait(20), rig.sockets()) == (0, [])


def test_the_receiver_exits_when_asked_to_shut_down(rig, finder):
    receiver = start_receiver(rig)
    send(rig, "x", "-N", 1, "--runs", 1)
    manager = Puppet(rig, "manager", "t").ready()
    assert manager.call("test_xrl_receiver/common/0.1/shutdown").code == 100
    assert (receiver.wait(20), rig.sockets()) == (0, [])


def test_xipc_runtime_dir_wins_over_tmpdir(rig, finder):
    folder = rig.dir / "own"
    folder.mkdir()
    rig.start("test_xrl_receiver", env={"XIPC_RUNTIME_DIR": str(folder)})
    assert send(rig, "x", "-N", 1, "--runs", 1) == [(1, "unix")]
    assert (len(list(folder.iterdir())), rig.sockets()) == (1, [])


@pytest.mark.parametrize(
    ("name", "cause"), [("a:b", "':'"), ("a" * 100, "107"), ("missing/folder", "No such file")]
)
def test_a_runtime_folder_that_cannot_be_used_is_named(rig, name, cause):
    folder = rig.dir / name
    if "/" not in name:
        folder.mkdir()
    result = rig.run("test_xrl_receiver", env={"XIPC_RUNTIME_DIR": str(folder)})
    assert result.returncode == 1
    assert str(folder) in result.stderr
    assert cause in result.stderr
