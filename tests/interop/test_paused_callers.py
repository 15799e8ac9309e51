"""A stock caller hangs up on an answer that it did not ask for, or on an unanswered keepalive."""

import pytest

from tests.support.doc_code import compile_like_the_build
from tests.support.rig import BUILD_DIR, SOURCE_DIR, eventually

CALLS = 2000
# The stock sender opens with 40 calls: empty ones in style 0, and ones of 1.4 kB in style 2.
LOADS = {
    "many_calls": (0, {"XIPC_MAX_HELD_CALLS": "60"}),
    "large_calls": (2, {"XIPC_MAX_HELD_BYTES": "90000"}),
}


@pytest.fixture(scope="module")
def deferring_receiver(stock, tmp_path_factory):
    program = tmp_path_factory.mktemp("receiver") / "deferring_receiver"
    library = BUILD_DIR / "lib"
    source = SOURCE_DIR / "tests/interop/data/deferring_receiver.cc"
    compile_like_the_build(source, f"-L{library}", f"-Wl,-rpath,{library}", "-lxipc", "-o", program)
    return program


@pytest.mark.parametrize("family", ["x", "t"])
@pytest.mark.parametrize("load", LOADS)
def test_a_paused_stock_caller_has_every_call_answered(
    rig, stock, deferring_receiver, load, family
):
    style, limits = LOADS[load]
    env = {"XORP_PF": family, "XORP_SENDER_KEEPALIVE_TIME": "1"}
    rig.start_finder()
    receiver = rig.start(deferring_receiver, env=env | limits)
    eventually(lambda: "ready" in receiver.output(), "the receiver to register")
    sender = rig.start(stock("test_xrl_sender"), "-N", CALLS, "-s", style, env=env)

    def complaints():
        return [line for line in sender.errors().splitlines() if "Bound socket" not in line]

    eventually(lambda: "Received" in receiver.output() or complaints(), "a run to end")
    assert complaints() == []
    assert f"Received {CALLS} XRLs" in receiver.output()
    assert "is paused" in receiver.errors()
