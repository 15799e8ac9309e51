"""call_xrl as a script sees it. tools/tests covers the syntax of its files in detail."""

import os
import re
import socket
import struct
import subprocess
from pathlib import Path

import pytest

from tests.support.rig import SOURCE_DIR, eventually, free_port, program_path
from tests.support.tool_support import (
    AWKWARD_ESCAPED,
    AWKWARD_IN_JSON,
    PING,
    Terminal,
    documents,
    is_harmless,
    received,
    start_target,
)

DATA = SOURCE_DIR / "tests/programs/data/call_xrl"


@pytest.fixture
def echo(rig):
    rig.start_finder()
    return start_target(rig)


def call(rig, *args, **options):
    """With a wait that a loaded machine cannot use up."""
    return rig.run("call_xrl", "-w", "30", *args, **options)


def write(rig, name, *lines):
    path = rig.dir / name
    path.parent.mkdir(exist_ok=True)
    path.write_text("".join(f"{line}\n" for line in lines))
    return path


def numbered(count, method=PING):
    return [f"{method}?n:u32={n}" for n in range(count)]


def replies(count):
    return [f"n:u32={n}" for n in range(count)]


@pytest.mark.parametrize(
    ("name", "status", "sent", "complaint"),
    [
        ("windows-line-ends", 0, ["name:txt=eth0", "name:txt=eth1"], []),
        ("comments", 0, ["name:txt=eth0"], []),
        ("yes-means-true", 0, ["enable:bool=true"], []),
        ("negative-metric", 255, [], ["negative-metric.xrls:2:", "metric:u32"]),
        ("long-prefix", 255, [], ["long-prefix.xrls:1:", "network"]),
        ("unknown-target", 255, [], ["unknown-target.xrls:1:", "no target nobody is registered"]),
        ("blank-in-text", 0, ["note:txt=coreuplink"], [":1: warning: note", "space is written +"]),
    ],
)
def test_files_that_xorp_misreads(rig, echo, name, status, sent, complaint):
    done = call(rig, "-f", DATA / f"{name}.xrls")
    assert (done.returncode, received(echo), done.stdout.splitlines()) == (status, sent, sent)
    assert all(words in done.stderr for words in complaint), done.stderr
    assert bool(done.stderr) == bool(complaint)


def test_prints_a_line_only_for_a_reply_with_values(rig, echo):
    done = call(rig, f"finder://{PING}?a:txt=x y", "echo/demo/0.1/quiet", f"{PING}?b:list=:u32=1")
    assert (done.returncode, done.stdout, done.stderr) == (0, "a:txt=x+y\nb:list=:u32=1\n", "")


def test_calls_the_finder_itself(rig, echo):
    assert call(rig, "finder/common/0.1/get_target_name").stdout == "name:txt=finder\n"


def test_a_refused_call_stops_the_file_with_3(rig, echo):
    script = write(
        rig, "a", f"{PING}?n:u32=0", "echo/demo/0.1/check?fail:bool=1", f"{PING}?n:u32=1"
    )
    done = call(rig, "-f", script)
    assert (done.returncode, done.stdout, received(echo)) == (3, "n:u32=0\n", ["n:u32=0"])
    reason = f"echo/demo/0.1/check: 102 Command failed: {AWKWARD_ESCAPED}"
    assert done.stderr == f"call_xrl: {script}:2: {reason}\n"


@pytest.mark.parametrize("window", [1, 10])
def test_keep_going_sends_every_call_and_counts_the_failures(rig, echo, window):
    refused = "echo/demo/0.1/check?fail:bool=1"
    first, *middle, last = numbered(30)
    script = write(rig, "a", first, refused, *middle, "nobody/a/0.1/b", refused, last)
    done = call(rig, "--keep-going", "--window", window, "-f", script)
    assert (done.returncode, done.stdout.splitlines()) == (3, replies(30))
    *failures, count = done.stderr.splitlines()
    assert [failure.split(":")[2] for failure in failures] == ["2", "31", "32"]
    assert count == "call_xrl: calls that failed: 3 of 33"


def test_keep_going_says_nothing_if_nothing_fails(rig, echo):
    done = call(rig, "-k", *numbered(2))
    assert (done.returncode, done.stdout.splitlines(), done.stderr) == (0, replies(2), "")


def test_keep_going_stops_at_bad_syntax_and_says_so(rig, echo):
    done = call(rig, "-k", "-f", input=f"echo/demo/0.1/check?fail:bool=1\n{PING}?n:u32=x\n{PING}\n")
    assert (done.returncode, received(echo)) == (3, [])
    assert "<stdin>:2: n:u32" in done.stderr


def test_no_finder_is_1(rig):
    done = call(rig, PING, env={"XORP_FINDER_CONNECT_TIMEOUT_MS": "0"})
    assert done.returncode == 1
    assert f"no finder at 127.0.0.1:{rig.port}" in done.stderr


def test_a_finder_that_refuses_is_2(rig):
    with socket.create_server(("127.0.0.1", 0)) as finder:
        finder.settimeout(60)
        caller = rig.start("call_xrl", "-F", f":{finder.getsockname()[1]}", PING)
        link, _ = finder.accept()
        link.settimeout(60)
        with link, link.makefile("rb") as requests:
            request = requests.read(*struct.unpack(">I", requests.read(4)))
            number = re.search(rb"SeqNo (\d+)", request)[1]
            reply = b"Finder 0.2\nMsgType r\nSeqNo %s\nMsgData 102 / closed\n" % number
            link.sendall(struct.pack(">I", len(reply)) + reply)
            assert caller.wait(60) == 2
    assert (caller.output(), caller.errors()) == ("", "call_xrl: closed\n")


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        ([], "Usage"),
        (["-Z", PING], "-Z"),
        (["nonsense"], "nonsense"),
        (["-w", "soon", PING], "soon"),
        (["-w", "-1", PING], "-w"),
        (["-r", "-1", PING], "--retries"),
        (["--window", "0", PING], "--window"),
        (["-F", "127.0.0.1:99999", PING], "99999"),
        (["--window", "0x10", PING], "not a whole number from 1 to 10000"),
        (["--window", "010001", PING], "not a whole number from 1 to 10000"),
        ([f"{PING}?name:txt"], "name:txt has no value"),
        ([f"{PING}?tags:list=:u32=1,:u32"], "tags:list has a member with no value"),
        ([DATA / "comments.xrls"], "to read that file, add -f"),
        (["-f", "missing.xrls"], "missing.xrls: No such file"),
        (["-f", "."], "folder"),
    ],
)
def test_bad_usage_is_255_and_needs_no_finder(rig, args, cause):
    done = rig.run("call_xrl", *args)
    assert (done.returncode, done.stdout) == (255, "")
    assert cause in done.stderr


def test_the_finder_flag_wins_over_the_environment(rig, echo):
    elsewhere = {"XORP_FINDER_SERVER_PORT": str(free_port())}
    done = call(rig, "-F", f"127.0.0.1:{rig.port}", f"{PING}?n:u32=0", env=elsewhere)
    assert (done.returncode, done.stdout) == (0, "n:u32=0\n")


@pytest.mark.parametrize("host", ["2130706433", "127.1", "0177.0.0.1", "0x7f.0.0.1"])
def test_an_address_is_never_read_in_a_legacy_form(rig, echo, host):
    """The resolver takes each of these for 127.0.0.1."""
    done = call(rig, "-F", host, PING)
    assert (done.returncode, received(echo)) == (255, [])
    assert f'"{host}" is not an address' in done.stderr


def test_a_port_with_a_leading_zero_is_decimal(rig):
    rig.start_finder("-p", f"0{rig.port}")
    assert call(rig, "finder/common/0.1/get_target_name").stdout == "name:txt=finder\n"


def test_no_answer_is_255(rig, echo):
    done = rig.run("call_xrl", "-w", "250ms", "echo/demo/0.1/hold?batch:u32=9")
    assert done.returncode == 255
    assert "211 Reply timed out: no reply in 250 ms" in done.stderr


def test_retries_an_unanswered_call(rig, echo):
    done = rig.run("call_xrl", "-r", "20", "-w", "500ms", "echo/demo/0.1/hold?batch:u32=2")
    assert (done.returncode, done.stdout) == (0, "batch:u32=2\n")


@pytest.mark.parametrize("window", [1, 50])
def test_retries_wait_for_a_target_and_keep_the_order(rig, window):
    rig.start_finder()
    script = write(rig, "a", *numbered(200))
    caller = rig.start(
        "call_xrl", "-r30", "-w30", "--window", window, "-f", script, env={"XRLTRACE": "1"}
    )
    eventually(lambda: "201 Resolve failed" in caller.errors(), "the first attempt")
    target = start_target(rig)
    assert caller.wait(30) == 0
    assert received(target) == caller.output().splitlines() == replies(200)


def test_every_named_file_is_checked_before_the_first_call(rig, echo):
    good, bad = write(rig, "good", PING), write(rig, "bad", PING, '#include "worse"')
    write(rig, "worse", "", "", f"{PING}?port:u32=http")
    done = call(rig, "-f", good, bad)
    assert (done.returncode, received(echo)) == (255, [])
    assert "worse:3: port:u32" in done.stderr


def test_an_argument_without_a_value_stops_the_whole_file(rig, echo):
    done = call(rig, "-f", write(rig, "a", f"{PING}?name:txt=", f"{PING}?name:txt"))
    assert (done.returncode, received(echo)) == (255, [])
    assert "a:2: name:txt has no value" in done.stderr


def test_includes_are_sought_in_the_working_folder_and_then_beside_the_file(rig, echo):
    write(rig, "both", f"{PING}?from:txt=working")
    write(rig, "sub/both", f"{PING}?from:txt=hidden")
    write(rig, "sub/beside", f"{PING}?from:txt=beside")
    write(rig, "sub/main", '#include "both"', "#include <beside>", '#include "beside" // again')
    done = call(rig, "-f", "sub/main", cwd=rig.dir)
    assert done.stdout.split() == ["from:txt=working", "from:txt=beside", "from:txt=beside"]


def test_missing_and_circular_includes_are_refused(rig):
    write(rig, "a", PING, '#include "b"')
    missing = call(rig, "-f", "a", cwd=rig.dir)
    assert missing.returncode == 255
    assert "a:2: cannot read b: No such file" in missing.stderr

    write(rig, "b", '#include "link"')
    (rig.dir / "link").symlink_to("a")
    circular = call(rig, "-f", "a", cwd=rig.dir)
    assert circular.returncode == 255
    assert "b:1: circular #include of link" in circular.stderr


def test_preprocessing_needs_no_finder(rig):
    write(rig, "part", f"{PING} ? up:BOOL = On")
    write(rig, "main", "/* top */", '#include "part"', f"{PING}?a:u32=1 \\", " & b:u32=2 # end")
    done = rig.run("call_xrl", "-E", "main", cwd=rig.dir)
    expected = f"finder://{PING}?up:bool=true\nfinder://{PING}?a:u32=1&b:u32=2\n"
    assert (done.returncode, done.stdout) == (0, expected)


def test_standard_input_takes_its_place_among_files(rig, echo):
    script = write(rig, "a", f"{PING}?from:txt=file")
    done = call(rig, "-f", script, "-", script, input=f"{PING}?from:txt=input")
    assert done.stdout.split() == ["from:txt=file", "from:txt=input", "from:txt=file"]


@pytest.mark.parametrize("window", [1, 50])
def test_a_bad_line_of_standard_input_stops_it_there(rig, echo, window):
    lines = "\n".join([*numbered(5), "oops", PING])
    done = call(rig, "--window", window, "-f", input=lines)
    assert (done.returncode, done.stdout.splitlines()) == (255, replies(5))
    assert "<stdin>:6:" in done.stderr


@pytest.mark.parametrize("window", [1, 50])
def test_replies_come_while_standard_input_is_open(rig, echo, window):
    caller = rig.start("call_xrl", "-w30", "--window", window, "-f", stdin=subprocess.PIPE)
    with caller.stdin:
        for n, line in enumerate(numbered(3)):
            os.write(caller.stdin.fileno(), f"{line}\r\n".encode())
            eventually(lambda n=n: f"n:u32={n}\n" in caller.output(), "the reply")
    assert caller.wait(30) == 0


def test_follows_a_named_pipe_from_one_writer_to_the_next(rig, echo):
    fifo = rig.dir / "fifo"
    os.mkfifo(fifo)
    reader = os.open(fifo, os.O_RDONLY | os.O_NONBLOCK)
    caller = rig.start("call_xrl", "-w30", "-i", "-f", stdin=reader)
    for n, line in enumerate(numbered(2)):
        fifo.write_text(line + "\n")
        eventually(lambda n=n: f"n:u32={n}\n" in caller.output(), "the reply")
    os.close(reader)
    assert caller.poll() is None


def test_following_ends_with_a_pipe_that_nobody_can_reopen(rig, echo):
    assert call(rig, "-i", "-f", input=f"{PING}?n:u32=0\n").stdout == "n:u32=0\n"


def test_a_window_is_filled_and_its_replies_are_put_in_order(rig, echo):
    held = ["batch:u32=1", *(f"batch:u32=10&n:u32={n}" for n in range(30))]
    script = write(rig, "a", *(f"echo/demo/0.1/hold?{args}" for args in held))
    done = call(rig, "--window", 10, "-f", script)
    assert (done.returncode, done.stdout.splitlines(), done.stderr) == (0, held, "")


def test_a_window_is_never_overfilled(rig, echo):
    lines = ["echo/demo/0.1/hold?batch:u32=1", *["echo/demo/0.1/hold?batch:u32=11"] * 30]
    done = rig.run("call_xrl", "-w", "5", "--window", 10, "-f", write(rig, "a", *lines))
    assert (done.returncode, received(echo)) == (255, ["holding"] * 11)


def test_a_failure_in_a_window_accounts_for_the_calls_after_it(rig, echo):
    lines = numbered(1000, "echo/demo/0.1/check")
    lines[1] += "&fail:bool=true"
    done = call(rig, "--window", 20, "--json", "-f", write(rig, "a", *lines))
    results = documents(done.stdout)
    assert done.returncode == 3
    assert [result["line"] for result in results] == list(range(1, 22))
    assert [result["line"] for result in results if not result["ok"]] == [2]
    assert "after the first that failed: 19\n" in done.stderr


def test_a_wrong_name_stops_a_window_at_its_line(rig, echo):
    script = write(rig, "a", *numbered(5), "echo/demo/0.1/pnig", *numbered(5))
    done = call(rig, "--window", 100, "-f", script)
    assert (done.returncode, received(echo)) == (255, replies(5))


def test_large_calls_do_not_overflow_the_widest_window(rig, echo):
    script = write(rig, "a", *[f"echo/demo/0.1/quiet?a:txt={'x' * 100_000}"] * 100)
    done = call(rig, "--window", 10000, "-f", script)
    assert (done.returncode, done.stderr) == (0, "")


def test_progress_shows_on_a_terminal_and_is_wiped(rig, echo):
    script = write(rig, "a", *["echo/demo/0.1/quiet"] * 50)
    with Terminal(rig, "call_xrl", "-w30", "--window", 10, "-f", script) as terminal:
        assert terminal.process.wait(30) == 0
        terminal.wait_for("\r\x1b[K")
        assert terminal.shown.startswith("\r1 of 50 calls (2%)")


def test_json_keeps_the_kind_of_each_value(rig, echo):
    arguments = (
        "a:u64=18446744073709551615&b:i32=-1&c:bool=no&d:fp64=0.5&e:fp64=inf&f:binary=%00%FF"
        "&g:ipv4net=192.0.2.0/24&h:list=:u32=1,:u32=2&:txt=%F0%9F%98%80&a:txt=again"
    )
    (reply,) = documents(call(rig, "--json", f"{PING}?{arguments}").stdout)
    assert (reply["target"], reply["method"], reply["ok"]) == ("echo", "demo/0.1/ping", True)
    assert reply["values"] == {
        "a": 2**64 - 1,
        "b": -1,
        "c": False,
        "d": 0.5,
        "e": "INF",
        "f": "00ff",
        "g": "192.0.2.0/24",
        "h": [1, 2],
        "#8": "\U0001f600",
        "#9": "again",
    }


def test_a_peers_text_stays_text(rig, echo):
    done = call(rig, "--json", "echo/demo/0.1/awkward", "echo/demo/0.1/check?fail:bool=1")
    reply, failure = documents(done.stdout)
    assert reply["values"] == {"text": AWKWARD_IN_JSON}
    assert failure["error"] == {"code": 102, "name": "Command failed", "note": AWKWARD_IN_JSON}
    assert is_harmless(done.stderr)


def test_output_that_cannot_be_written_is_a_failure(rig, echo):
    with open("/dev/full", "w") as full:
        done = subprocess.run(
            [program_path("call_xrl"), "-w30", f"{PING}?n:u32=0"],
            env=rig.env,
            stdout=full,
            stderr=subprocess.PIPE,
            text=True,
            check=False,
        )
    assert done.returncode == 255
    assert "No space left" in done.stderr


def test_memory_does_not_grow_with_standard_input(rig, echo):
    if re.search(rb"__[at]san_init", program_path("call_xrl").read_bytes()):
        pytest.skip("a sanitizer keeps freed memory")
    caller = rig.start("call_xrl", "-w30", "--window", 100, "-f", stdin=subprocess.PIPE)

    def peak_kb_after(lines):
        caller.stdin.write(b"echo/demo/0.1/quiet?a:u32=1\n" * lines)
        caller.stdin.write(f"{PING}?n:u32={lines}\n".encode())
        caller.stdin.flush()
        eventually(lambda: f"n:u32={lines}\n" in caller.output(), "the last reply")
        status = Path(f"/proc/{caller.pid}/status").read_text()
        return int(status.split("VmHWM:")[1].split()[0])

    with caller.stdin:
        early = peak_kb_after(10_000)
        assert peak_kb_after(100_000) < early + 1024


@pytest.mark.parametrize(
    ("start", "filler"),
    [("", "# note"), ("", "/* note */"), ("", "\\"), (f"{PING}?\\\n", "\\")],
    ids=["comments", "block_comments", "backslashes", "inside_a_call"],
)
def test_memory_does_not_grow_with_lines_that_add_nothing(rig, start, filler):
    if re.search(rb"__[at]san_init", program_path("call_xrl").read_bytes()):
        pytest.skip("a sanitizer keeps freed memory")
    caller = rig.start("call_xrl", "-E", stdin=subprocess.PIPE)

    def peak_kb_after(lines):
        end = f"n:u32={lines}\n"
        text = start + f"{' ' * 100}{filler}\n" * lines + (end if start else f"{PING}?{end}")
        caller.stdin.write(text.encode())
        caller.stdin.flush()
        eventually(lambda: end in caller.output(), "the call after them")
        status = Path(f"/proc/{caller.pid}/status").read_text()
        return int(status.split("VmHWM:")[1].split()[0])

    with caller.stdin:
        early = peak_kb_after(1000)
        assert peak_kb_after(100_000) < early + 1024


@pytest.mark.parametrize(
    ("start", "line", "count", "cause"),
    [
        ("x", "x" * 2**20, 65, "the call is longer than 64 MiB"),
        ("don't", " " * 2**20, 65, "the call is longer than 64 MiB"),
        ("x", " x" * 1000, 4001, "the call has more than 4000000 gaps and quotes"),
    ],
    ids=["text", "kept_blanks", "gaps"],
)
def test_a_call_that_never_ends_is_refused(rig, start, line, count, cause):
    text = f"{PING}?a:txt={start}\\\n" + "\\\n".join([line] * (count + 1)) + "x"
    done = rig.run("call_xrl", "-E", input=text)
    assert (done.returncode, done.stderr) == (255, f"call_xrl: <stdin>:1: {cause}\n")
