"""Finds stock XORP's programs in XORP_BUILD_DIR, which scripts/interop.sh sets."""

import functools
import os
import re
from pathlib import Path

import pytest

from tests.interop.xorp_root import assemble_root
from tests.support.rig import program_path


def cmake_name(program):
    """The tests use the names that SCons gives."""
    if program == "xorp_fea_dummy":
        return "fea_dummy"
    return re.sub("^test_", "test_xipc_", program)


@pytest.fixture(scope="session")
def stock():
    """`stock("xorp_rib")` is the path of that program, which a rig can start."""
    if not os.environ.get("XORP_BUILD_DIR"):
        pytest.skip("XORP_BUILD_DIR is not set; run scripts/interop.sh")
    build = Path(os.environ["XORP_BUILD_DIR"]).resolve()

    @functools.cache
    def find(program):
        for name in (cmake_name(program), program):
            for path in sorted(build.rglob(name)):
                if path.is_file() and os.access(path, os.X_OK):
                    return path
        pytest.fail(f"there is no {program} under {build}; build it with the rest of XORP")

    return find


@pytest.fixture(scope="session")
def program_of(stock):
    """`program_of(side, "xorp_finder")`, where the side is "ours" or "stock"."""
    return lambda side, program: stock(program) if side == "stock" else program_path(program)


@pytest.fixture(scope="session")
def xorp_root(stock, tmp_path_factory):
    """A folder for XORP_ROOT, which the manager and xorpsh need."""
    return assemble_root(tmp_path_factory.mktemp("xorp_root"), stock)
