"""xipc_run with programs that are not XORP's, and with another build of XORP."""

import re
import struct
from pathlib import Path

import pytest

from tests.interop.adapted import XIPC_RUN, describes_itself, has_adapter, under_xipc_run
from tests.support.rig import eventually
from tests.support.tool_support import xrl_json

# An ELF note's type, NT_GNU_BUILD_ID, and its owner. The id follows.
BUILD_ID_HEADER = struct.pack("=I", 3) + b"GNU\0"


@pytest.mark.parametrize("binding", [{}, {"LD_BIND_NOW": "1"}], ids=["lazy", "at_once"])
def test_a_shell_runs_as_before(rig, stock, binding):
    rig.env |= binding
    # Also shows any descriptor or signal handler that the adapter would add.
    script = 'tr a-z A-Z; echo "$1" >&2; ls /proc/self/fd; grep ^Sig[BIC] /proc/self/status; exit 7'
    before, after = (
        rig.run("/bin/sh", "-c", script, "sh", "two words", input="text\n", **options)
        for options in ({}, under_xipc_run("s"))
    )
    assert (after.returncode, after.stdout, after.stderr) == (7, before.stdout, "two words\n")
    assert after.stdout.startswith("TEXT\n")


def test_a_daemon_that_a_shell_starts_is_adapted(rig, stock):
    rig.start_finder()
    # The rig kills only the shell, so the daemon is made to die with it.
    script = 'setpriv --pdeathsig KILL "$0" & echo $!; wait'
    shell = rig.start("/bin/sh", "-c", script, stock("xorp_fea_dummy"), **under_xipc_run("s"))
    eventually(lambda: describes_itself(rig, "fea"), "the FEA to describe itself")
    assert has_adapter(shell.output().split()[0])


def test_another_build_of_xorp_runs_as_stock(rig, stock):
    rig.start_finder()
    loaded = rig.run(stock("xorp_fea_dummy"), env={"LD_TRACE_LOADED_OBJECTS": "1"}).stdout
    name, path = re.search(r"(lib(?:xipc|xorp_ipc)\.so\S*) => (\S+)", loaded).groups()
    library = bytearray(Path(path).read_bytes())
    if BUILD_ID_HEADER not in library:
        pytest.skip(f"{path} has no build id")
    copy = rig.dir / "other" / name
    copy.parent.mkdir()
    # The copy cannot find its neighbours by itself.
    neighbours = {str(Path(found).parent) for found in re.findall(r"=> (/\S+)", loaded)}
    rig.env["LD_LIBRARY_PATH"] = ":".join([str(copy.parent), *sorted(neighbours)])

    # The same build in another place is no other build.
    copy.write_bytes(library)
    call = "finder://finder/common/0.1/get_target_name"
    same = rig.run(stock("call_xrl"), "-w", 30, call, **under_xipc_run("s"))
    assert same.returncode == 0, same.stderr

    library[library.index(BUILD_ID_HEADER) + len(BUILD_ID_HEADER)] ^= 0xFF
    copy.write_bytes(library)
    check = rig.run(XIPC_RUN, "--check", stock("xorp_fea_dummy"))
    assert (check.returncode, "no adapter for its build" in check.stdout) == (1, True)
    other = rig.start(stock("xorp_fea_dummy"), **under_xipc_run("s"))
    eventually(lambda: rig.run("xrl", "health", "fea").returncode == 0, "the FEA to be ready")
    assert not has_adapter(other.pid)
    told = rig.run(stock("call_xrl"), "-w", 30, call, **under_xipc_run("s"))
    assert (told.returncode, told.stdout) == (0, same.stdout)
    assert told.stderr.startswith("xipc_run: call_xrl runs as stock")


def test_with_no_xorp_pf_a_daemon_listens_where_a_stock_one_does(rig, stock):
    rig.start_finder()
    rig.start(stock("xorp_fea_dummy"))
    rig.start(stock("xorp_rib"), prefix=[XIPC_RUN])

    def families():
        rows = xrl_json(rig, "list", "--no-status")
        found = {row["class"]: row["families"] for row in rows if row["enabled"]}
        return {"fea", "rib"} <= set(found) and (found["fea"], found["rib"])

    of_stock, of_adapted = eventually(families, "both to register")
    assert of_adapted == of_stock


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("XORP_FINDER_CONNECT_TIMEOUT_MS", "soon"),
        ("XORP_FINDER_CLIENT_ADDRESS", "192.0.2.77"),
        ("XORP_FINDER_SERVER_ADDRESS", "unix:"),
        ("XORP_SENDER_KEEPALIVE_TIME", "-1"),
    ],
)
def test_a_bad_value_in_one_of_xorps_variables_is_logged_and_passed_over(rig, stock, name, value):
    rig.start_finder(program=stock("xorp_finder"), prefix=[XIPC_RUN], env={name: value})
    fea = rig.start(stock("xorp_fea_dummy"), prefix=[XIPC_RUN], env={name: value, "XORP_PF": "t"})
    eventually(lambda: describes_itself(rig, "fea"), "the FEA to describe itself")
    assert f"{name} is ignored" in fea.errors()
