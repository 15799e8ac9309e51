"""The README's example."""

import pytest


@pytest.mark.parametrize("family", ["x", "t", "s"])
def test_it_greets_and_leaves_nothing_behind(rig, family):
    rig.start_finder()
    hello = rig.run("hello", env={"XORP_PF": family})
    assert (hello.returncode, hello.stdout, hello.stderr) == (0, "Hello, world!\n", "")
    assert rig.sockets() == []


def test_with_no_finder_it_says_where_it_looked(rig):
    hello = rig.run("hello", env={"XORP_FINDER_CONNECT_TIMEOUT_MS": "100"})
    assert (hello.returncode, hello.stdout) == (1, "")
    assert f"127.0.0.1:{rig.port}" in hello.stderr.splitlines()[-1]
