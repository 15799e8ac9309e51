"""Every mix of our and stock XORP's finder, receiver and sender."""

import re

import pytest

from tests.support.rig import eventually

SIDES = ["ours", "stock"]
CALLS = 2000
FAMILY_NAMES = {"x": "unix", "t": "stcp"}
GET_STATUS = "finder://test_xrl_receiver/common/0.1/get_status"


def start_receiver(rig, program_of, side, families):
    # The stock receiver would keep its lines in a buffer until it exits.
    prefix = ["stdbuf", "-oL"] if side == "stock" else []
    program = program_of(side, "test_xrl_receiver")
    receiver = rig.start(program, env={"XORP_PF": families}, prefix=prefix)
    call_xrl = program_of("stock", "call_xrl")
    eventually(lambda: rig.run(call_xrl, GET_STATUS).returncode == 0, "the receiver to answer")
    return receiver


def complaints_of(process):
    """Stock programs log each TCP socket that they bind."""
    return [line for line in process.errors().splitlines() if "Bound socket" not in line]


def first_run_of(receiver):
    """How many calls the receiver counted."""
    line = eventually(lambda: re.search(r"Received (\d+) XRLs", receiver.output()), "a run to end")
    return int(line[1])


@pytest.mark.parametrize("family", FAMILY_NAMES)
@pytest.mark.parametrize("sender_side", SIDES, ids="{}_sender".format)
@pytest.mark.parametrize("receiver_side", SIDES, ids="{}_receiver".format)
@pytest.mark.parametrize("finder_side", SIDES, ids="{}_finder".format)
def test_every_call_arrives(rig, program_of, finder_side, receiver_side, sender_side, family):
    finder = rig.start_finder(program=program_of(finder_side, "xorp_finder"))
    receiver = start_receiver(rig, program_of, receiver_side, family)
    runs = ["--runs", 1] if sender_side == "ours" else []
    program = program_of(sender_side, "test_xrl_sender")
    sender = rig.start(program, "-N", CALLS, *runs, env={"XORP_PF": family})

    assert first_run_of(receiver) == CALLS
    if sender_side == "ours":
        assert sender.wait(20) == 0, sender.errors()
        assert f"family = {FAMILY_NAMES[family]}\n" in sender.output()
    assert complaints_of(sender) == []
    assert (finder.poll(), receiver.poll()) == (None, None)


@pytest.mark.parametrize("style", [0, 2], ids=["no_arguments", "nine_types"])
@pytest.mark.parametrize(("sender_side", "receiver_side"), [SIDES, SIDES[::-1]])
def test_the_other_styles_cross_over(rig, program_of, sender_side, receiver_side, style):
    rig.start_finder()
    receiver = start_receiver(rig, program_of, receiver_side, "x")
    sender = rig.start(program_of(sender_side, "test_xrl_sender"), "-N", CALLS, "-s", style)

    assert first_run_of(receiver) == CALLS
    assert complaints_of(sender) == []


@pytest.mark.parametrize("family", ["s", "p"])
@pytest.mark.parametrize("finder_side", SIDES, ids="{}_finder".format)
def test_stock_callers_quietly_reach_our_own_families(rig, stock, program_of, finder_side, family):
    rig.start_finder(program=program_of(finder_side, "xorp_finder"))
    receiver = start_receiver(rig, program_of, "ours", family)

    call = rig.run(stock("call_xrl"), GET_STATUS)
    assert (call.returncode, call.stderr) == (0, "")
    assert call.stdout.startswith("status:u32=3&")

    sender = rig.start(stock("test_xrl_sender"), "-N", CALLS)
    assert first_run_of(receiver) == CALLS
    assert complaints_of(sender) == []
    assert receiver.errors() == ""
