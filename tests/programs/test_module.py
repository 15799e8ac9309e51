"""A module as a process: its exits, and a stand-in for the manager that starts it."""

import functools
import os
import signal
import socket

import pytest

from tests.support.relay import Relay
from tests.support.rig import SOURCE_DIR, eventually
from tests.support.tool_support import xrl_json

EXAMPLE = SOURCE_DIR / "examples/beacon"


def call(rig, method):
    answer = rig.run("call_xrl", "-r", 20, f"echo/{method}")
    assert answer.returncode == 0, answer.stderr


def calls_served(rig, target, method):
    methods = xrl_json(rig, "stats", "--all", target)["methods"]
    return next(row["calls"] for row in methods if method in row.values())


@pytest.fixture
def module(rig):
    rig.start_finder()
    process = rig.start("echo_module")
    eventually(lambda: process.output() == "started\n", "the module to start")
    return process


@pytest.fixture
def managed(rig):
    """As xorp_rtrmgr starts it: with a socket on the finder's port, and a pipe for its output."""
    log = rig.dir / "log"
    os.mkfifo(log)
    with (
        open(os.open(log, os.O_RDONLY | os.O_NONBLOCK), "rb", buffering=0) as reader,
        socket.socket() as leaked,
    ):
        leaked.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        leaked.bind(("127.0.0.1", rig.port))
        rig.start_finder()
        prefix = ["sh", "-c", f'exec "$0" >{log}']
        process = rig.start("echo_module", prefix=prefix, pass_fds=[leaked.fileno()])
        call(rig, "common/0.1/get_status")
        yield process, reader


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_stops_it_cleanly(rig, module, number):
    module.send_signal(number)
    assert (module.wait(20), module.output(), module.errors()) == (0, "started\nstopping\n", "")
    assert rig.sockets() == []


def test_no_number_of_signals_kills_it(module):
    while module.poll() is None:
        module.terminate()
    assert module.returncode in (0, 1)


def test_a_second_signal_ends_a_stop_that_is_stuck(rig):
    rig.start_finder()
    module = rig.start("echo_module", env={"ECHO_STUCK": "1"})
    eventually(lambda: module.output() == "started\n", "the module to start")
    module.terminate()
    eventually(lambda: "stopping" in module.output(), "the stop to begin")
    eventually(lambda: module.terminate() or module.poll() is not None, "the module to end")
    assert module.returncode == 1
    assert "a second signal came" in module.errors()


def test_it_supplies_a_peer_only_when_that_has_heard_of_its_death(rig):
    """The peer's link to the finder is slow, and the module's is cut."""
    rig.start_finder()
    with Relay(rig.port) as slow, Relay(rig.port) as cut:
        rib = rig.start("small_rib", env={"XORP_FINDER_SERVER_PORT": str(slow.port)})
        env = {"XORP_FINDER_SERVER_PORT": str(cut.port), "ECHO_FOLLOWS": "rib"}
        module = rig.start("echo_module", env=env)
        eventually(lambda: "ready" in module.output(), "the peer to be ready")
        with slow.holding_replies():
            cut.hang_up()
            eventually(lambda: "lost" in module.output(), "the loss")
            asks = functools.partial(calls_served, rig, "finder", "xipc_directory/0.1/is_behind")
            before = asks()
            eventually(lambda: asks() >= before + 2, "the module to ask twice")
            assert module.output().count("ready") == 1
        eventually(lambda: module.output().count("ready") == 2, "the peer to be ready again")
        assert "the death of echo" in rib.errors()


def test_an_exception_is_an_exit_with_1_and_no_abort(rig, module):
    call(rig, "echo/0.1/throw")
    assert (module.wait(20), module.output()) == (1, "started\nstopping\n")
    assert module.errors() == "echo: warning: stopping: as asked\n"


def test_the_manager_starts_it_and_shuts_it_down(rig, managed):
    process, log = managed
    assert log.read() is None
    call(rig, "common/0.1/startup")
    call(rig, "common/0.1/shutdown")
    assert (process.wait(20), log.read()) == (0, b"started\nstopping\n")


def test_a_signal_that_the_manager_did_not_announce_is_a_failure(managed):
    process, _ = managed
    process.terminate()
    assert process.wait(20) == 1


def test_it_leaves_when_the_manager_has_gone_though_its_finder_link_is_open(rig, managed):
    process, log = managed
    log.close()
    assert process.wait(20) == 1
    assert process.errors() == "echo: warning: stopping: the router manager has gone\n"
    assert rig.sockets() == []


def test_the_examples_template_passes_the_check(rig):
    result = rig.run("xrlgen", "--check", EXAMPLE / "beacon.tp", EXAMPLE / "beacon.tgt")
    assert (result.returncode, result.stderr) == (0, "")
