"""XRLTRACE and FINDERTRACE."""

import re

from tests.support.rig import eventually
from tests.support.tool_support import AWKWARD_ESCAPED, PING, is_harmless, start_target

TIME = r"in \d+\.\d{3} ms"


def test_nothing_is_logged_unless_asked(rig):
    finder, target = rig.start_finder(), start_target(rig)
    done = rig.run("call_xrl", "-w30", PING)
    assert (done.returncode, done.stderr, target.errors(), finder.errors()) == (0, "", "", "")


def test_both_ends_log_a_call_with_its_result_and_time(rig):
    rig.start_finder()
    target = start_target(rig, env={"XRLTRACE": "1"})
    done = rig.run("call_xrl", "-w30", f"{PING}?a:txt=x+y", env={"XRLTRACE": "1"})
    assert done.stdout == "a:txt=x+y\n"
    assert f"calling finder://{PING}?a:txt=x+y\n" in done.stderr
    assert re.search(rf"called {PING} {TIME}: 100 Okay a:txt=x\+y\n", done.stderr)
    eventually(lambda: "served" in target.errors(), "the target's trace")
    assert re.search(r"serving demo/0.1/ping\?a:txt=x\+y for pid \d+ on unix\n", target.errors())
    assert re.search(rf"served demo/0.1/ping {TIME}: 100 Okay a:txt=x\+y\n", target.errors())


def test_a_failure_is_logged_with_the_peers_text_escaped(rig):
    rig.start_finder()
    target = start_target(rig, env={"XRLTRACE": "1"})
    failing = "echo/demo/0.1/check?fail:txt=%1B[2J%0A%FF"
    done = rig.run("call_xrl", "-w30", failing, env={"XRLTRACE": "1"})
    eventually(lambda: "served" in target.errors(), "the target's trace")
    for log in (done.stderr, target.errors()):
        assert re.search(rf"{TIME}: 102 Command failed: {re.escape(AWKWARD_ESCAPED)}\n", log)
        assert is_harmless(log)


def test_both_ends_log_the_finder_link(rig):
    finder = rig.start_finder(env={"FINDERTRACE": "1"})
    done = rig.run("call_xrl", "-w30", "nobody/demo/0.1/ping", env={"FINDERTRACE": "1"})
    for log in (done.stderr, finder.errors()):
        assert "resolve_xrl?xrl:txt=finder://nobody/demo/0.1/ping" in log
        assert re.search(rf"{TIME}: 102 Command failed: no target nobody is registered", log)
        assert is_harmless(log)
