"""Finds stock XORP's programs in XORP_BUILD_DIR, which scripts/interop.sh sets."""

import functools
import os
from pathlib import Path

import pytest

from tests.rig import program_path

# CMake and SCons give some programs different names.
OTHER_NAMES = {
    "test_xrl_sender": "test_xipc_xrl_sender",
    "test_xrl_receiver": "test_xipc_xrl_receiver",
    "xorp_fea_dummy": "fea_dummy",
}


@pytest.fixture(scope="session")
def stock():
    """`stock("xorp_rib")` is the path of that program, which a rig can start."""
    if not os.environ.get("XORP_BUILD_DIR"):
        pytest.skip("XORP_BUILD_DIR is not set; run scripts/interop.sh")
    build = Path(os.environ["XORP_BUILD_DIR"]).resolve()

    @functools.cache
    def find(program):
        for name in (program, OTHER_NAMES.get(program, program)):
            for path in sorted(build.rglob(name)):
                if path.is_file() and os.access(path, os.X_OK):
                    return path
        pytest.fail(f"there is no {program} under {build}; build it with the rest of XORP")

    return find


@pytest.fixture(scope="session")
def program_of(stock):
    """`program_of(side, "xorp_finder")`, where the side is "ours" or "stock"."""
    return lambda side, program: stock(program) if side == "stock" else program_path(program)
