"""The benchmark driver measures what it says, fails when a run does, and leaves nothing behind."""

import contextlib
import os
import re
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("XIPC_BUILD_DIR", ROOT / "build"))
PAIR = ("xorp_finder", "test_xrl_sender", "test_xrl_receiver")
DRIVER = [sys.executable, ROOT / "bench/run.py"]


def processes_using(folder):
    """Every program that the driver starts has its socket folder in its environment."""
    found = []
    for environment in Path("/proc").glob("[0-9]*/environ"):
        with contextlib.suppress(OSError):
            if f"TMPDIR={folder}".encode() in environment.read_bytes():
                found.append(environment.parent.name)
    return found


@pytest.fixture
def start(tmp_path):
    """Starts the driver from another folder, and afterwards checks for debris."""
    drivers = []
    with tempfile.TemporaryDirectory() as scratch:  # tmp_path may be too long for a socket.

        def start_driver(*arguments, build=BUILD):
            drivers.append(
                subprocess.Popen(
                    [*DRIVER, *arguments, "--quick", "--build", build, "--output", "out"],
                    cwd=tmp_path,
                    env={**os.environ, "TMPDIR": scratch, "XORP_PF": "ignored"},
                    stdout=subprocess.PIPE,
                    stderr=subprocess.PIPE,
                    text=True,
                )
            )
            return drivers[-1]

        yield start_driver
        for driver in drivers:
            driver.kill()
        assert processes_using(scratch) == []
        assert os.listdir(scratch) == []


def finish(driver, status=0):
    output, errors = driver.communicate(timeout=240)
    assert driver.returncode == status, errors
    return errors if status else output


def build_with(tmp_path, name, script):
    """A folder of the real programs, but for one that `script` wraps."""
    folder = tmp_path / "wrapped"
    folder.mkdir()
    for program in set(PAIR) - {name}:
        (folder / program).symlink_to(BUILD / "bin" / program)
    (folder / name).write_text(f"#!/bin/sh\nreal='{BUILD}/bin/{name}'\n{script}\n")
    (folder / name).chmod(0o755)
    return folder


def test_compares_every_family_and_keeps_all_runs_but_the_first(start, tmp_path):
    output = finish(start("--families", "TCP,x,unix, pipe,s,inproc", "--runs", "5"))
    assert "Stddev" in output and "confidence" in output
    for family in "txpsi":
        rates = (tmp_path / f"out/samples/rate/{family}.txt").read_text().split()
        assert len(rates) == 4 and all(float(rate) > 0 for rate in rates)
    assert "Rounds repeated because of disturbance: 0." in output
    assert len((tmp_path / "out/samples/rounds.txt").read_text().splitlines()) == 1 + 5
    assert "- Machine: " in (tmp_path / "out/report.md").read_text()


def test_judges_tls_against_tcp_with_a_key_of_its_own(start):
    output = finish(start("--families", "t,tls"))
    assert "| tls over t " in output and "| tls over t, 1.4 kB calls" in output


def test_compares_a_plugin_that_its_path_leads_to(start, tmp_path, monkeypatch):
    assert "unknown family" in finish(start("--families", "x,mine"), status=1)
    (tmp_path / "mine.so").symlink_to(BUILD / "lib/xipc/plugins/seqpacket.so")
    monkeypatch.setenv("XIPC_PLUGIN_PATH", str(tmp_path))
    assert re.search(r"\| mine +\| +mine \|", finish(start("--families", "x,mine")))


def test_compares_two_builds(start, tmp_path):
    output = finish(start("--families", "x", "--against", BUILD, "--sender-flags=-s 2"))
    assert "other-x.txt" in output and "Over other" in output


def test_fails_when_the_calls_take_another_family(start, tmp_path):
    build = build_with(tmp_path, "test_xrl_receiver", 'XORP_PF=x exec "$real" "$@"')
    assert "went over unix, not stcp" in finish(start("--families", "t", build=build), status=1)


def test_quotes_a_sender_that_fails(start, tmp_path):
    build = build_with(tmp_path, "test_xrl_sender", "echo out of luck >&2; exit 3")
    errors = finish(start(build=build), status=1)
    assert "failed with status 3" in errors and "out of luck" in errors


def test_names_a_program_that_a_folder_lacks(start, tmp_path):
    assert "no program test_xrl_sender" in finish(start("--xorp", tmp_path), status=1)


def test_the_router_suite_needs_the_adapter(start, tmp_path):
    errors = finish(start("router", "--xorp", tmp_path, build=tmp_path), status=1)
    assert "no program xipc_run" in errors


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_leaves_nothing_behind_when_interrupted(start, stop):
    driver = start("--runs", "1000")
    assert any(line.startswith("Round 2") for line in iter(driver.stderr.readline, ""))
    driver.send_signal(stop)
    assert "Traceback" not in finish(driver, status=128 + stop)


def test_leaves_nothing_behind_whichever_line_a_signal_interrupts(tmp_path):
    done = subprocess.run(
        [sys.executable, ROOT / "tests/bench/interrupted_lab.py"],
        env={**os.environ, "TMPDIR": tmp_path, "PYTHONPATH": ROOT / "bench"},
        capture_output=True,
        text=True,
        timeout=240,
    )
    assert done.returncode == 0, done.stderr
    assert int(done.stdout) > 100


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["--families", "x,../q"], "'../q' cannot name a family"),
        (["replay"], "takes the FILE"),
        (["latency", "calls.pcapng"], "takes the FILE"),
        (["--runs", "3"], "4 or more"),
        (["--sender-flags=-N 5"], "give --calls"),
        (["sizes", "--xorp", "."], "does not take --xorp"),
        (["latency", "--families", "i"], "needs two processes"),
        (["latency", "--families", "stcp,shm,inproc"], "needs two processes"),
        (["router"], "needs --xorp DIR"),
        (["--prefixes", "5"], "does not take --prefixes"),
        (["router", "--xorp", ".", "--prefixes", "0"], "from 1 to 4194304"),
        (["router", "--xorp", ".", "--per-update", "10,1001"], "'1001' is not a whole number"),
        (["router", "--xorp", ".", "--parts", "table,ospf"], "'ospf' is none of"),
        (["router", "--xorp", ".", "--calls", "500"], "is for the part pair"),
    ],
)
def test_refuses_options_that_it_cannot_honour(start, arguments, complaint):
    assert complaint in finish(start(*arguments), status=2)


@pytest.mark.skipif(not (BUILD / "bin/bench_xipc").exists(), reason="only in a release build")
@pytest.mark.parametrize(
    ("suite", "samples"),
    [
        ("mixed", "rate/x-four.txt"),
        ("sizes", "seconds/x-unix-1048576-bytes-6-calls.txt"),
        ("latency", "p999_us/x-unix-no-polling-coroutines.txt"),
        ("styles", "rate/x-unix-callbacks-to-a-co_serve-handler.txt"),
        ("scale", "death_us/targets-100.txt"),
        ("burst", "rate/x-unix.txt"),
    ],
)
def test_a_suite_keeps_its_samples(start, tmp_path, suite, samples):
    finish(start(suite, "--families", "x"))
    values = (tmp_path / "out/samples" / samples).read_text().split()
    assert len(values) == 3 and all(float(value) > 0 for value in values)


def build_with_peers(tmp_path, **rates):
    """The real pair, and peers that only claim a rate. Their servers note each PATH in `paths`."""
    folder = build_with(tmp_path, "xorp_finder", 'exec "$real" "$@"')
    for name, rate in {"bare_socket": 1, "bare_pipe": 1, "bare_ring": 1, **rates}.items():
        (folder / f"bench_{name}").write_text(
            f'#!/bin/sh\n[ "$1" = call ] && exec echo result rate={rate}\n'
            f'mkdir "$2"; echo "$2" >>{tmp_path}/paths; echo ready; exec sleep 100\n'
        )
        (folder / f"bench_{name}").chmod(0o755)
    return folder


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="Aeron needs two CPUs")
def test_aeron_is_the_rival_of_shared_memory_alone(start, tmp_path):
    build = build_with_peers(tmp_path, zeromq=10, aeron=1000)
    output = finish(start("peers", "--families", "x,s", build=build))
    assert re.search(r"x over the best peer\W+ZeroMQ", output)
    assert re.search(r"s over Aeron IPC\W+Aeron IPC", output)
    assert "ZeroMQ, both on one CPU" in output and "Aeron IPC, both on one CPU" not in output
    paths = [Path(line) for line in (tmp_path / "paths").read_text().splitlines()]
    assert any(path.is_relative_to("/dev/shm") for path in paths)
    assert not any(path.parent.exists() for path in paths)


def test_a_missing_peer_is_left_out_with_a_note(start, tmp_path):
    output = finish(start("peers", "--families", "s", build=build_with_peers(tmp_path)))
    assert "Aeron IPC is left out: see `scripts/install_deps.sh aeron`." in output
    assert "over Aeron IPC" not in output
