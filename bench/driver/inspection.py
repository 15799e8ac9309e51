"""Asks a target how its calls travel. Only one that runs on libxipc can answer."""

import contextlib
import itertools
from typing import cast

from .errors import BenchError
from .families import check_family
from .finder import Finder
from .xrl_atoms import u64, unpack_payload
from .xrl_caller import XrlCaller

_METHOD = "xipc_inspect/0.1/get_connection_page"


def runs_on_libxipc(finder: Finder, target: str) -> bool:
    return bool(finder.resolve(f"finder://{target}/{_METHOD}"))


def check_adapted(finder: Finder, caller: str, target: str, family: str) -> None:
    """Fails unless both run on libxipc, and the caller's busiest connection is of that family."""
    _outgoing_connections(finder, target)
    connections = _outgoing_connections(finder, caller)
    if not connections:
        raise BenchError(f"{caller} has made no call through libxipc")
    check_family(family, max(connections)[1])


def _outgoing_connections(finder: Finder, target: str) -> list[tuple[int, str]]:
    """The number of calls, and the family, of each of the first hundred."""
    if not runs_on_libxipc(finder, target):
        raise BenchError(f"{target} is not adapted: it lacks libxipc's inspection interface")
    with contextlib.closing(XrlCaller(finder, target)) as caller:
        columns = unpack_payload(caller.call(_METHOD, u64("after", 0)))
    calls, outgoing = (cast(list[int], columns[name]) for name in ("calls", "outgoing"))
    rows = zip(calls, cast(list[str], columns["families"]), strict=True)
    return list(itertools.compress(rows, outgoing))
