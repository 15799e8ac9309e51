"""`replay` plays what `xrl capture` has recorded, and says what is wrong with another file."""

import gzip
import signal
import struct
import subprocess
import sys

import pytest

from tests.support.puppet import Puppet
from tests.support.rig import BUILD_DIR, SOURCE_DIR, eventually

pytestmark = pytest.mark.skipif(
    not (BUILD_DIR / "bin/bench_xipc").exists(), reason="only in a release build"
)


@pytest.fixture
def live(rig):
    """A running router, and a capture of both ends of its calls."""
    rig.start_finder()
    caller, target = (Puppet(rig, name).ready() for name in ("caller", "target"))
    path = rig.dir / "calls.pcapng"
    capture = rig.start("xrl", "capture", "-o", path, "caller", "target")
    eventually(lambda: capture.errors().count("watching") == 2, "the capture to begin")
    for call in (
        "echo?word:txt=a",
        "echo?n:u32=1",
        "inflate?size:u32=70000",
        "fail?note:txt=no",
        "inflate?size:u32=300000",
        "nothing",
    ):
        caller.call(f"target/puppet/0.1/{call}")
    caller.hold(target)
    capture.send_signal(signal.SIGINT)
    assert capture.wait(20) == 0
    return target, path


def replay(rig, path, families="x"):
    arguments = ["replay", "--quick", path, "--families", families, "--build", BUILD_DIR]
    return rig.run(
        sys.executable, SOURCE_DIR / "bench/run.py", *arguments, "--output", rig.dir / "out"
    )


def test_plays_each_call_once_and_never_to_the_live_router(rig, live):
    target, path = live
    result = replay(rig, path, "t,s,seqpacket")
    assert result.returncode == 0, result.stderr
    assert "Calls in the capture: 5. Methods: 4. Targets: 1." in result.stdout
    assert "Left out: 1 calls whose values were not recorded." in result.stdout
    assert "confidence" in result.stdout.partition("Medians of")[2]
    assert len((rig.dir / "out/samples/rate/seqpacket.txt").read_text().split()) == 3
    assert len(target.events("holding")) == 1


def test_takes_the_file_as_other_programs_save_it(rig, live):
    data = live[1].read_bytes()
    edited = rig.dir / "edited"
    subprocess.run(["editcap", "-a", "1:a comment", live[1], edited], check=True)
    saved = [
        (edited.read_bytes(), 5),
        (gzip.compress(data), 5),
        (data + data, 10),
        (data + data[:20], 5),
    ]
    for contents, calls in saved:
        edited.write_bytes(contents)
        result = replay(rig, edited)
        assert f"Calls in the capture: {calls}." in result.stdout, result.stderr
    assert "ends in the middle of a block" in result.stdout


def test_says_what_is_wrong_with_a_file(rig, live):
    data = live[1].read_bytes()
    section = data[: struct.unpack_from("I", data, 4)[0]]
    bad = rig.dir / "bad"
    for contents, cause in [
        (b"", "is empty"),
        (b"finder://rib/rib/0.1/add_route4\n", "is not pcapng"),
        (b"\xd4\xc3\xb2\xa1" + bytes(20), "is pcap"),
        (section, "holds no packets"),
        (section + bytes(40), f"is damaged at byte {len(section)}"),
        (data.replace(b"xrl_capture", b"another_one"), "no records of `xrl capture`"),
        (data.replace(b"\xc8\0\7watched", b"\xc8\xff\7watched"), "is damaged in packet 1"),
        (gzip.compress(data)[:-20], "cannot be unpacked"),
    ]:
        bad.write_bytes(contents)
        result = replay(rig, bad)
        assert (result.returncode, cause in result.stderr) == (1, True), result.stderr
        assert str(bad) in result.stderr
    assert "No such file" in replay(rig, rig.dir / "missing").stderr
