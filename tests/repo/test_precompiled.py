"""Precompiled headers that outlive the times of their files, as those from ccache do."""

import os
import shutil
import subprocess

import pytest

from tests.support.rig import SOURCE_DIR


@pytest.mark.parametrize("compiler", ["g++", "clang++-19"])
def test_a_precompiled_header_serves_after_its_source_is_written_again(compiler, tmp_path):
    if not shutil.which(compiler):
        pytest.skip(f"{compiler} is not installed")

    def build(target):
        command = ["scons", "-s", f"builddir={tmp_path}", f"CXX={compiler}", tmp_path / target]
        done = subprocess.run(command, cwd=SOURCE_DIR, capture_output=True, text=True)
        assert (done.returncode, done.stderr) == (0, "")

    build("gen/precompiled/programs.hh.gch")
    header = tmp_path / "gen/precompiled/programs.hh"
    an_hour_before = header.stat().st_mtime - 3600
    os.utime(header, (an_hour_before, an_hour_before))
    build("obj/finder/main_heap.o")
