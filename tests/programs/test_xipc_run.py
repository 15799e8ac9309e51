"""xipc_run and its selector, with two tiny libraries in the place of XORP's and of the adapter."""

import os
import shutil
import subprocess

import pytest

from tests.support.rig import BUILD_DIR

IPC_ID, CORE_ID = "11" * 20, "22" * 20
WHO = 'const char* who(void) __asm__("_ZN9XrlRouter8finalizeEv");\n'
DAEMON = """
#include <stdio.h>
#include <stdlib.h>
void run(void) __asm__("_ZN9EventLoop3runEv");
int main(int argc, char** argv) {
  run();
  printf("%s\\n%s\\n", who(), getenv("LD_PRELOAD"));
  for (int i = 0; i < argc; ++i) puts(argv[i]);
  return 3;
}
"""


def compile_c(target, source, *flags):
    target.parent.mkdir(parents=True, exist_ok=True)
    subprocess.run(
        ["cc", "-xc", "-", "-xnone", "-o", target, *flags], input=source.encode(), check=True
    )
    return target


def library(target, source, build_id):
    return compile_c(target, source, "-shared", "-fPIC", f"-Wl,--build-id={build_id}")


def answering(name):
    return f'{WHO}const char* who(void) {{ return "{name}"; }}'


@pytest.fixture
def prefix(tmp_path):
    return shutil.copytree(BUILD_DIR / "tests/launcher", tmp_path / "prefix")


@pytest.fixture
def adapter(prefix):
    path = prefix / f"lib/xipc/xorp-{IPC_ID[:16]}-{CORE_ID[:16]}/libxipc_adapter.so"
    return library(path, answering("adapted"), "sha1")


def build_daemon(folder, ipc_id=f"0x{IPC_ID}", core_id=f"0x{CORE_ID}"):
    core = 'void run(void) __asm__("_ZN9EventLoop3runEv"); void run(void) {}'
    return compile_c(
        folder / "daemon",
        WHO + DAEMON,
        library(folder / "libipc.so", answering("stock"), ipc_id),
        library(folder / "libcore.so", core, core_id),
    )


def xipc_run(prefix, *words, **variables):
    command = [prefix / "bin/xipc_run", *words]
    env = os.environ | variables
    return subprocess.run(command, env=env, capture_output=True, text=True, timeout=60)


def test_a_program_of_xorps_gets_the_adapter_and_its_own_words(tmp_path, prefix, adapter):
    build_daemon(tmp_path)
    words = ["daemon", "--help", "", "two words", "--"]
    result = xipc_run(prefix, *words, PATH=str(tmp_path))
    selector = str(prefix / "lib/xipc/libxipc_selector.so")
    assert (result.returncode, result.stderr) == (3, "")
    assert result.stdout.splitlines() == ["adapted", selector, *words]


def test_a_shell_runs_as_before_and_its_children_are_adapted(tmp_path, prefix, adapter):
    script = 'grep -c libxipc_adapter /proc/$$/maps; "$0" | head -n 1'
    result = xipc_run(prefix, "--", "sh", "-c", script, build_daemon(tmp_path), LD_BIND_NOW="1")
    assert (result.stdout, result.stderr) == ("0\nadapted\n", "")


def test_other_preloads_stay_and_a_second_xipc_run_adds_nothing(tmp_path, prefix, adapter):
    if "variant=asan" in os.environ.get("XIPC_BUILD_OPTIONS", ""):
        pytest.skip("a sanitized xipc_run refuses to run behind a preloaded library")
    other = library(tmp_path / "other.so", "int other;", "sha1")
    result = xipc_run(
        prefix, prefix / "bin/xipc_run", build_daemon(tmp_path), LD_PRELOAD=str(other)
    )
    selector = prefix / "lib/xipc/libxipc_selector.so"
    assert result.stdout.splitlines()[:2] == ["adapted", f"{other}:{selector}"]


@pytest.mark.parametrize("ids", [{"ipc_id": "0x33"}, {"core_id": "sha1"}, {"ipc_id": "none"}])
def test_another_build_is_refused_before_it_does_anything(tmp_path, prefix, adapter, ids):
    result = xipc_run(prefix, build_daemon(tmp_path, **ids))
    assert (result.returncode, result.stdout) == (126, "")
    assert result.stderr.startswith("xipc_run: daemon is from another XORP build")


def test_a_damaged_adapter_is_not_passed_over(tmp_path, prefix, adapter):
    adapter.write_text("not a library")
    result = xipc_run(prefix, build_daemon(tmp_path))
    assert (result.returncode, result.stdout) == (126, "")
    assert "libxipc_adapter.so did not load" in result.stderr


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        ([], 125, "name a command"),
        (["--wrong", "true"], 125, "--wrong"),
        (["/dev/null"], 126, "cannot run /dev/null: Permission denied"),
        (["no\x1bsuch"], 127, "cannot run no\\x1bsuch: No such file"),
    ],
)
def test_a_mistake_gets_its_cause(prefix, words, status, message):
    result = xipc_run(prefix, *words)
    assert result.returncode == status
    assert message in result.stderr


def test_a_folder_that_cannot_be_preloaded_from_is_named(tmp_path, prefix):
    result = xipc_run(prefix.rename(tmp_path / "with blank"), "true")
    assert result.returncode == 125
    assert "with blank/lib/xipc/libxipc_selector.so cannot be preloaded" in result.stderr
