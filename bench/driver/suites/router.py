"""XORP's own programs, stock against the same ones under xipc_run."""

from ..context import Context, Suite
from ..errors import BenchError
from ..network_namespace import enter_network_namespace
from ..router import lone_part, pair_part, quiet_part, table_part
from ..router.sides import choose_sides

PARTS = {
    "table": table_part.run,
    "lone": lone_part.run,
    "pair": pair_part.run,
    "quiet": quiet_part.run,
}
DEFAULT_PARTS = ("table", "lone")
PART_OPTIONS = {"prefixes": "table", "per-update": "table", "calls": "pair", "pin": "pair"}


def _run(context: Context) -> None:
    sides = choose_sides(context)
    parts = context.parts or DEFAULT_PARTS
    if context.fea == "dummy" and "lone" in parts:
        raise BenchError("the part lone needs the real FEA; leave it out with --parts")
    enter_network_namespace()
    for part in parts:
        PARTS[part](context, sides)


SUITE = Suite(
    "stock XORP's daemons, with and without xipc_run",
    _run,
    runs=10,
    families="xs",
    options=("families", "xorp", "parts", "fea", *PART_OPTIONS),
    scons_targets=("xipc_run",),
    adapts_xorp=True,
)
