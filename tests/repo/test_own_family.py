"""A program can bring a family of its own, with nothing but the installed tree."""

import shutil
from pathlib import Path

from tests.repo.installed import CXX, pkg_config, run

DATA = Path(__file__).with_name("data")


def test_it_carries_calls(prefix, rig, tmp_path):
    shutil.copy(DATA / "own_family.cc", tmp_path)
    flags = pkg_config(prefix, "--cflags", "--libs")
    run(CXX, "-std=c++20", "own_family.cc", *flags, "-o", "own_family", cwd=tmp_path)
    rig.start_finder(program=prefix / "bin/xorp_finder")
    result = rig.run(tmp_path / "own_family")
    assert (result.returncode, result.stdout) == (0, "sent on queue, served on queue\n"), result
