"""xipc_run and its selector, with two tiny libraries in the place of XORP's and of the adapter."""

import os
import shutil
import subprocess
import sys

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
  if (getenv("XORP_PF")) puts(getenv("XORP_PF"));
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


def build_daemon(folder, ipc_id=f"0x{IPC_ID}", core_id=f"0x{CORE_ID}", flags=()):
    core = 'void run(void) __asm__("_ZN9EventLoop3runEv"); void run(void) {}'
    return compile_c(
        folder / "daemon",
        WHO + DAEMON,
        library(folder / "libipc.so", answering("stock"), ipc_id),
        library(folder / "libcore.so", core, core_id),
        *flags,
    )


def xipc_run(prefix, *words, **variables):
    command = [prefix / "bin/xipc_run", *words]
    env = {name: value for name, value in os.environ.items() if name != "XORP_PF"} | variables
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


def runs_as_stock(result, reason):
    assert (result.returncode, result.stdout.splitlines()[0]) == (3, "stock")
    (line,) = result.stderr.splitlines()
    assert line.startswith("xipc_run: ") and "daemon runs as stock, since " in line
    assert reason in line
    assert "libxipc_adapter" not in result.stdout


@pytest.mark.parametrize("ids", [{"ipc_id": "0x33"}, {"core_id": "sha1"}, {"ipc_id": "none"}])
def test_another_build_runs_as_stock(tmp_path, prefix, adapter, ids):
    runs_as_stock(xipc_run(prefix, build_daemon(tmp_path, **ids)), "no adapter for its build")


def _need_a_lost_library(adapter):
    lost = library(adapter.parent / "liblost.so", "int lost;", "sha1")
    compile_c(adapter, answering("adapted"), "-shared", "-fPIC", "-Wl,--no-as-needed", lost)
    lost.unlink()


DAMAGES = {
    "not a library": lambda adapter: adapter.write_text("text"),
    "cut short": lambda adapter: os.truncate(adapter, 4096),
    "a lost library": _need_a_lost_library,
}


@pytest.mark.parametrize("damage", DAMAGES)
def test_with_a_damaged_adapter_it_runs_as_stock(tmp_path, prefix, adapter, damage):
    DAMAGES[damage](adapter)
    runs_as_stock(xipc_run(prefix, build_daemon(tmp_path)), "the adapter does not load")


def test_without_the_selector_it_runs_as_stock(tmp_path, prefix, adapter):
    (prefix / "lib/xipc/libxipc_selector.so").unlink()
    runs_as_stock(xipc_run(prefix, build_daemon(tmp_path)), "libxipc_selector.so")


@pytest.mark.parametrize(
    ("given", "seen"),
    [("s", "x,s"), ("x,s", "x,s"), ("t", "t"), ("shm, TCP", "t,shm, TCP"), ("tls", "x,tls")],
)
def test_the_families_start_with_one_that_stock_knows(tmp_path, prefix, given, seen):
    assert xipc_run(prefix, "printenv", "XORP_PF", XORP_PF=given).stdout == f"{seen}\n"
    set_later = xipc_run(prefix, "env", f"XORP_PF={given}", build_daemon(tmp_path))
    assert set_later.stdout.splitlines()[-1] == seen


@pytest.mark.parametrize("is_preloaded", [False, True], ids=["linked", "preloaded"])
def test_a_program_with_address_sanitizer_is_adapted(tmp_path, prefix, adapter, is_preloaded):
    runtime = subprocess.check_output(["cc", "-print-file-name=libasan.so"], text=True).strip()
    if not os.path.isabs(runtime) or "variant=" in os.environ.get("XIPC_BUILD_OPTIONS", ""):
        pytest.skip("this needs GCC's libasan, and an xipc_run with no sanitizer of its own")
    daemon = build_daemon(tmp_path, flags=[] if is_preloaded else ["-fsanitize=address"])
    preloads = {"LD_PRELOAD": runtime} if is_preloaded else {}
    result = xipc_run(prefix, daemon, ASAN_OPTIONS="detect_leaks=0", **preloads)
    assert (result.stdout.splitlines()[:1], result.stderr) == (["adapted"], "")


@pytest.mark.parametrize(
    "opening",
    ["os.open(path, os.O_RDONLY)", "os.open(path, os.O_RDONLY); os.unlink(path)"],
    ids=["in place", "deleted"],
)
def test_a_program_started_by_its_descriptor_is_adapted(tmp_path, prefix, adapter, opening):
    code = (
        f"import os, sys; path = sys.argv[1]; file = {opening}; os.execve(file, ['d'], os.environ)"
    )
    result = xipc_run(prefix, sys.executable, "-c", code, build_daemon(tmp_path))
    assert (result.stdout.splitlines()[::2], result.stderr) == (["adapted", "d"], "")


def test_an_interpreter_is_adapted_and_gets_its_script_once(tmp_path, prefix, adapter):
    script = tmp_path / "script"
    script.write_text(f"#!{build_daemon(tmp_path)}\n")
    script.chmod(0o755)
    verdict, _, *words = xipc_run(prefix, script).stdout.splitlines()
    assert (verdict, words) == ("adapted", [str(tmp_path / "daemon"), str(script)])


def test_under_valgrind_it_stays_there_and_says_how_to_have_both(tmp_path, prefix, adapter):
    # This is how a program can tell that valgrind runs it.
    mark = library(tmp_path / "vgpreload_core-test.so", "int mark;", "sha1")
    command = ["sh", "-c", 'LD_PRELOAD=$1:$LD_PRELOAD exec "$0"', build_daemon(tmp_path), mark]
    runs_as_stock(xipc_run(prefix, *command), "VALGRIND_OPTS=--trace-children=yes")
    traced = xipc_run(prefix, *command, VALGRIND_OPTS="--trace-children=yes")
    assert traced.stdout.startswith("adapted\n")


def test_check_tells_beforehand_and_runs_nothing(tmp_path, prefix, adapter):
    def check(program):
        result = xipc_run(prefix, "--check", program, PATH=f"{tmp_path}:{os.defpath}")
        (line,) = result.stdout.splitlines()
        return result.returncode, line

    build_daemon(tmp_path)
    assert check("daemon") == (0, f"daemon would run on libxipc, with {adapter}")
    script = tmp_path / "script"
    script.write_text("#!/bin/sh\necho it ran\n")
    script.chmod(0o755)
    compile_c(tmp_path / "static", 'int puts(); int main() { puts("it ran"); }', "-static")
    adapter.unlink()
    for program, reason in [
        ("daemon", "no adapter for its build"),
        ("env", "does not load XORP's libraries"),
        ("script", "not a dynamically linked program"),
        ("static", "not a dynamically linked program"),
    ]:
        status, line = check(program)
        assert status == 1 and line.startswith(f"{program} would not run on libxipc"), line
        assert reason in line


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
def test_check_knows_that_a_set_user_id_program_stays_stock(tmp_path, prefix, adapter):
    daemon = build_daemon(tmp_path)
    os.chown(daemon, 65534, -1)
    daemon.chmod(0o4755)
    result = xipc_run(prefix, "--check", daemon)
    assert (result.returncode, "set-user-id" in result.stdout) == (1, True)


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        ([], 125, "name a command"),
        (["--check", "no-such"], 127, "there is no program no-such"),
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
    assert result.returncode == 0
    assert "with blank/lib/xipc/libxipc_selector.so cannot be preloaded" in result.stderr
