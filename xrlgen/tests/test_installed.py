"""The program in the place where `scons install` puts it."""

import re
import shutil
import subprocess

from tests.support.rig import BUILD_DIR, SOURCE_DIR, program_path


def test_the_installed_interfaces_are_searched_last(tmp_path):
    shutil.copytree(SOURCE_DIR / "interfaces", tmp_path / "prefix/share/xipc/xif")
    (tmp_path / "prefix/bin").mkdir()
    shutil.copy(program_path("xrlgen"), tmp_path / "prefix/bin")
    (tmp_path / "link").symlink_to("prefix/bin/xrlgen")
    (tmp_path / "t.tgt").write_text('#include "common.xif"\ntarget t implements common/0.1;\n')
    (tmp_path / "own").mkdir()
    (tmp_path / "own/common.xif").write_text("interface common/0.1 { mine; }\n")

    def listing(*options):
        subprocess.run(["./link", "--xrls", *options, "t.tgt"], cwd=tmp_path, check=True)
        return (tmp_path / "t.xrls").read_text()

    assert "t/common/0.1/get_status" in listing()
    assert "t/common/0.1/mine" in listing("-I", "own")


def test_the_version_is_the_librarys():
    header = (BUILD_DIR / "gen/libxipc/version.hh").read_text()
    printed = subprocess.check_output([program_path("xrlgen"), "--version"], text=True)
    assert printed.splitlines() == re.findall(r'#define XIPC_VERSION "(.*)"', header)
