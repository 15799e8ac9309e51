"""How SCons takes its options."""

import os
import subprocess

import pytest

from tests.support.rig import SOURCE_DIR


@pytest.fixture
def scons(tmp_path):
    """Gives the command that compiles one file."""

    def run(*words, **variables):
        command = ["scons", "-Q", f"builddir={tmp_path}", "verbose=1", *words]
        env = os.environ | variables
        return subprocess.run(command, cwd=SOURCE_DIR, env=env, capture_output=True, text=True)

    def command_with(*options, **variables):
        configured = run(*options, "xrlgen", **variables)
        shown = run("--dry-run", tmp_path / "obj/finder/main_heap.o", **variables)
        return configured.stderr + shown.stdout.rstrip().rpartition("\n")[2]

    return command_with


def test_a_packagers_flags_come_after_ours(scons):
    words = scons("CXXFLAGS=-O1", CPPFLAGS="-DFROM_PACKAGER=1").split()
    assert "-DFROM_PACKAGER=1" in words
    assert [word for word in words if word.startswith("-O")] == ["-O2", "-O1"]


def test_options_are_remembered_until_they_are_changed_and_bad_ones_are_not(scons):
    scons("cxxflags=-DKEPT", "werror=0")
    assert "no boost/version.hpp there" in scons("boost=/nowhere")
    words = scons().split()
    assert ("-DKEPT" in words, "-Werror" in words) == (True, False)
    words = scons("CXXFLAGS=", "werror=").split()
    assert ("-DKEPT" in words, "-Werror" in words) == (False, True)


def test_a_script_can_give_options_that_are_not_remembered(scons):
    assert "-DONCE" not in scons("remember=0", "CXXFLAGS=-DONCE").split()
