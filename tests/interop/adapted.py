"""How to run a XORP program on libxipc, and how to tell that it does."""

from pathlib import Path

from tests.support.rig import program_path
from tests.support.tool_support import xrl_json

XIPC_RUN = program_path("xipc_run")


def under_xipc_run(families):
    """Options for a rig's `start` and `run`."""
    return {"prefix": [XIPC_RUN], "env": {"XORP_PF": families}}


def has_adapter(pid):
    return "/libxipc_adapter.so" in Path(f"/proc/{pid}/maps").read_text()


def describes_itself(rig, target):
    """No stock daemon does. A loaded adapter alone does not show that it carries the calls."""
    return rig.run("call_xrl", "-w30", f"{target}/xipc_inspect/0.1/describe").returncode == 0


def outgoing_connections(rig, caller):
    return [row for row in xrl_json(rig, "stats", caller)["connections"] if row["outgoing"]]


def outgoing_families(rig, caller):
    return {row["family"] for row in outgoing_connections(rig, caller)}
