"""Log readers that go or stall, closed standard descriptors, forks, and cleaners of sockets."""

import contextlib
import os
import pty
import select
import subprocess
from pathlib import Path

import pytest

from tests.support.puppet import FAMILIES, Puppet, echoed_on
from tests.support.rig import eventually, program_path

# It shortens the tick on which a process looks for its socket files.
BRISK = {"XORP_SENDER_KEEPALIVE_TIME": "1"}
GET_PID = "habitual/puppet/0.1/get_pid"


@pytest.fixture
def finder(rig):
    return rig.start_finder()


def shell(redirections):
    return ["sh", "-c", f'exec "$0" "$@" {redirections}']


def serving_pid(rig):
    answer = rig.run("call_xrl", "-r", 20, GET_PID)
    assert answer.returncode == 0, answer.stderr
    return int(answer.stdout.removeprefix("pid:i32="))


def shut_down_and_see_it_clean_up(rig):
    assert rig.run("call_xrl", "habitual/common/0.1/shutdown").returncode == 0
    eventually(lambda: rig.sockets() == [], "its socket to be removed")


def call_often(rig, calls):
    answers = rig.run("call_xrl", "--window", 100, "-f", "-", input=f"{GET_PID}\n" * calls)
    assert (answers.returncode, answers.stdout.count("\n")) == (0, calls), answers.stderr


def start_logging_to_a_pipe(rig):
    """Each call makes it log. Returns the process, and the pipe's only reading end."""
    log = rig.dir / "log"
    os.mkfifo(log)
    reader = os.open(log, os.O_RDONLY | os.O_NONBLOCK)
    process = rig.start("habitual", prefix=shell(f"2>{log}"), env={"XRLTRACE": "1"})
    assert serving_pid(rig) == process.pid
    return process, os.fdopen(reader, "rb", buffering=0)


def test_a_process_outlasts_a_terminal_that_nobody_reads(rig, finder):
    screen, terminal = pty.openpty()
    with os.fdopen(screen), os.fdopen(terminal):
        redirection = shell(f"2>{os.ttyname(terminal)}")
        process = rig.start("habitual", prefix=redirection, env={"XRLTRACE": "1"})
        assert serving_pid(rig) == process.pid
        call_often(rig, 3000)


def test_the_finder_starts_though_its_log_is_full_already(rig):
    log = rig.dir / "log"
    os.mkfifo(log)
    with os.fdopen(os.open(log, os.O_RDWR | os.O_NONBLOCK), "wb", buffering=0) as pipe:
        while pipe.write(b"." * 4096):
            pass
        rig.start_finder("-v", prefix=shell(f"2>{log}"))
        assert rig.run("call_xrl", "finder/common/0.1/get_status").returncode == 0


def test_a_process_outlives_the_reader_of_its_log(rig, finder):
    process, log = start_logging_to_a_pipe(rig)
    log.close()
    call_often(rig, 10)
    assert serving_pid(rig) == process.pid


def test_a_stalled_log_holds_up_no_calls_and_is_told_what_it_missed(rig, finder):
    _, log = start_logging_to_a_pipe(rig)
    with log:
        call_often(rig, 5000)
        assert log.readall().endswith(b"\n")
        call_often(rig, 1)
        assert select.select([log], [], [], 20)[0]
        assert b"habitual: warning: the log was not being read; lines lost: " in log.readall()


@pytest.mark.parametrize(
    ("habit", "redirections"), [("none", "<&- >&- 2>&-"), ("daemon", "<&- >&- 2>&-"), ("close", "")]
)
def test_no_descriptor_of_ours_gets_a_standard_number(rig, finder, habit, redirections):
    rig.start("habitual", habit, prefix=shell(redirections), env={"XORP_PF": "s", "XRLTRACE": "1"})
    pid = serving_pid(rig)
    assert {os.readlink(f"/proc/{pid}/fd/{number}") for number in range(3)} == {"/dev/null"}
    shut_down_and_see_it_clean_up(rig)


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("habit", ["parent-returns", "parent-exits"])
def test_a_forked_child_serves_and_cleans_up(rig, finder, habit, family):
    parent = rig.start("habitual", habit, env={"XORP_PF": family})
    assert parent.wait(20) == 0
    assert serving_pid(rig) != parent.pid
    caller = Puppet(rig, "caller", "seqpacket")
    assert caller.call(GET_PID)[:2] == (100, FAMILIES[family])
    caller.process.stdin.close()
    shut_down_and_see_it_clean_up(rig)


@pytest.mark.parametrize("family", FAMILIES)
def test_a_forked_helper_keeps_nothing_of_a_dead_parent_alive(rig, finder, family):
    first = rig.start("habitual", env={"XORP_PF": family}, stdin=subprocess.PIPE)
    caller = Puppet(rig, "caller", "seqpacket")
    assert serving_pid(rig) == first.pid
    assert caller.call(GET_PID).family == FAMILIES[family]
    caller.send("habitual/puppet/0.1/fork_and_hold")
    children = Path(f"/proc/{first.pid}/task/{first.pid}/children")
    helper = int(eventually(children.read_text, "the helper to start"))
    assert serving_pid(rig) == first.pid
    with first.stdin:
        first.kill()
        first.wait()
        assert caller.next_ending().code == 210
        second = rig.start("habitual")
        assert serving_pid(rig) == second.pid
        assert Path(f"/proc/{helper}/fd/0").exists()


@pytest.mark.parametrize("family", ["x", "p", "s", "seqpacket"])
def test_a_deleted_socket_is_made_again(rig, finder, family):
    target = Puppet(rig, "target", family, env=BRISK).ready()
    sockets = rig.sockets()
    for name in sockets:
        (rig.runtime_dir / name).unlink()
    eventually(
        lambda: target.process.errors().count("has been made again") == len(sockets), "the log"
    )
    assert rig.sockets() == sockets
    assert Puppet(rig, "caller", family).echo(target) == echoed_on(family)

    target.process.stdin.close()
    assert target.process.wait(20) == 0
    assert not set(sockets) & set(rig.sockets())


def test_a_deleted_runtime_folder_is_reported_and_used_again_once_it_is_back(rig, finder):
    target = Puppet(rig, "target", env=BRISK).ready()
    rig.runtime_dir.rename(rig.dir / "gone")
    eventually(lambda: "was deleted; cannot make the socket" in target.process.errors(), "the log")
    rig.runtime_dir.mkdir()
    eventually(rig.sockets, "the socket to be made")
    assert Puppet(rig, "caller").echo(target) == echoed_on("x")


def test_the_finders_deleted_socket_is_made_again(rig):
    path = rig.dir / "finder.sock"
    rig.env["XORP_FINDER_SERVER_ADDRESS"] = f"unix:{path}"
    finder = rig.start("xorp_finder", "-v", env=BRISK)
    eventually(lambda: "listening on" in finder.errors(), "the finder to listen")
    path.unlink()
    eventually(lambda: "has been made again" in finder.errors(), "the log")
    assert rig.run("call_xrl", "finder/common/0.1/get_status").returncode == 0


@pytest.mark.parametrize(
    "command", [("call_xrl", "finder/common/0.1/get_status"), ("xrl", "list")], ids=lambda c: c[0]
)
def test_a_tool_with_its_output_closed_gives_one_error(rig, finder, command):
    result = rig.run(*command, prefix=shell(">&-"))
    assert result.returncode != 0
    assert result.stderr == f"{command[0]}: cannot write the output: Bad file descriptor\n"


def test_call_xrl_waits_for_a_slow_reader_on_a_non_blocking_pipe(rig, finder):
    calls = 10_000
    rig.start("habitual")
    serving_pid(rig)
    (rig.dir / "calls").write_text(f"{GET_PID}\n" * calls)
    reader, writer = os.pipe()
    os.set_blocking(writer, False)
    command = [program_path("call_xrl"), "--window", "100", "-f", rig.dir / "calls"]
    with contextlib.ExitStack() as stack:
        process = stack.enter_context(subprocess.Popen(command, env=rig.env, stdout=writer))
        stack.callback(process.kill)
        replies = stack.enter_context(os.fdopen(reader, "rb"))
        eventually(lambda: not select.select([], [writer], [], 0)[1], "the pipe to fill")
        os.close(writer)
        assert replies.read().count(b"\n") == calls
        assert process.wait(20) == 0
