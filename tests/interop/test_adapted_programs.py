"""XORP's own tests of its libxipc, under xipc_run."""

import re

import pytest

from tests.interop.adapted import under_xipc_run
from tests.interop.sandbox import Sandbox
from tests.interop.xorp_root import source_file
from tests.support.hosts import Network
from tests.support.rig import eventually

# These make routers, so the family matters to them.
WITH_ROUTERS = ["finder_events", "lemming", "xrl_router"]
# These use the parts of XORP's library that must go on working beside the adapter.
WITHOUT_ROUTERS = [
    "finder_messenger",
    "finder_msgs",
    "finder_tcp",
    "fp64",
    "stcp",
    "stcppf",
    "xrl",
    "xrl_args",
    "xrl_atom",
    "xrl_error",
]
RUNS = [(name, "s") for name in WITHOUT_ROUTERS]
RUNS += [(name, families) for name in WITH_ROUTERS for families in "xs"]


@pytest.fixture
def sandbox(rig, stock):
    """The programs listen on fixed ports."""
    return Sandbox(rig, Network(rig, 4))


@pytest.mark.parametrize(("name", "families"), RUNS)
def test_the_program_passes(sandbox, stock, name, families):
    result = sandbox.run(stock(f"test_{name}"), timeout=180, **under_xipc_run(families))
    assert result.returncode == 0, result.stdout + result.stderr


@pytest.mark.parametrize("name", ["finder", "finder_to"])
def test_a_program_that_may_fail_on_stock_ends_alike(sandbox, stock, name):
    before, after = (
        sandbox.run(stock(f"test_{name}"), timeout=180, **options).returncode
        for options in ({}, under_xipc_run("s"))
    )
    assert after == before


def test_the_parser_refuses_the_lines_that_are_marked_to_fail(sandbox, stock):
    data = source_file("libxipc/tests/test_xrl_parser.data")
    _heading, _, cases = data.read_text("latin-1").partition("*/")
    result = sandbox.run(stock("test_xrl_parser"), data, **under_xipc_run("s"))
    assert result.returncode == cases.count("FAIL") > 0, result.stdout + result.stderr


@pytest.mark.parametrize("families", ["x", "s"])
def test_the_sender_reaches_the_receiver(rig, stock, families):
    rig.start_finder(program=stock("xorp_finder"))
    options = under_xipc_run(families)
    # The receiver would keep its lines in a buffer until it exits.
    unbuffered = options | {"prefix": ["stdbuf", "-oL", *options["prefix"]]}
    receiver = rig.start(stock("test_xrl_receiver"), **unbuffered)
    status = "test_xrl_receiver/common/0.1/get_status"
    eventually(lambda: rig.run("call_xrl", status).returncode == 0, "the receiver to answer")

    rig.start(stock("test_xrl_sender"), "-N", 50_000, **options)
    run = eventually(lambda: re.search(r"Received (\d+) XRLs", receiver.output()), "a run to end")
    assert run[1] == "50000"
