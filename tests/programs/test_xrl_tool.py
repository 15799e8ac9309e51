"""The commands of xrl, against libxipc's finder and targets."""

import os
import re
import signal
import subprocess

import pytest

from tests.support.rig import SOURCE_DIR, eventually, program_path
from tests.support.tool_support import (
    AWKWARD_ESCAPED,
    AWKWARD_IN_JSON,
    PING,
    Registrar,
    Terminal,
    documents,
    events,
    is_harmless,
    received,
    start_target,
    xrl_json,
)

SET = ("call", "echo", "demo/set")


@pytest.fixture
def echo(rig):
    rig.start_finder()
    return start_target(rig)


def rows(text):
    return [re.split(r" {2,}", line.strip()) for line in text.splitlines()]


def test_no_finder_is_told_without_a_wait(rig):
    done = rig.run("xrl", "list", "--json", timeout=20)
    assert done.returncode == 1
    assert f"no finder at 127.0.0.1:{rig.port}" in done.stderr
    assert documents(done.stdout)[0]["error"]["code"] == 200


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        ([], "Usage"),
        (["lsit"], "did you mean list?"),
        (["describe"], "target is required"),
        (["ping", "a", "-c", "0"], "--count"),
        (["top", "-d", "0"], "interval"),
        (["list", "-w", "1 day"], "not a time"),
    ],
)
def test_bad_usage_is_2(rig, args, cause):
    done = rig.run("xrl", *args)
    assert done.returncode == 2
    assert cause in done.stderr
    assert not done.stdout


@pytest.mark.parametrize(
    ("args", "status", "code", "cause"),
    [
        (["--json"], 2, 101, "a command is required"),
        (["lsit", "--json"], 2, 101, "did you mean list?"),
        (["--json", "describe"], 2, 101, "target is required"),
        (["list", "--\x1b[2J", "--json"], 2, 101, "--\x1b[2J"),
        (["ping", "a", "-c", "0", "--json"], 2, 101, "--count"),
        (["list", "-w", "1 day", "--json"], 2, 101, "not a time"),
        (["list", "-F", ":port", "--json"], 2, 101, "port"),
        (["call", "echo", "pnig", "--json"], 2, 101, "did you mean ping?"),
        (["watch", "no good", "--json"], 2, 101, "no good"),
        (["stats", "ehco", "--json"], 1, 201, "did you mean echo?"),
    ],
)
def test_with_json_every_error_is_json(rig, echo, args, status, code, cause):
    done = rig.run("xrl", *args)
    (document,) = documents(done.stdout)
    assert (done.returncode, document["ok"], document["error"]["code"]) == (status, False, code)
    assert cause in document["error"]["note"]
    assert done.stderr.startswith("xrl: ")


def test_an_error_is_told_though_its_json_cannot_be_written(rig):
    into_full_disk = ("sh", "-c", 'exec "$@" >/dev/full', "sh")
    done = rig.run("xrl", "--json", "list", "--" + "x" * 5000, prefix=into_full_disk)
    assert done.returncode == 2
    assert "try --help" in done.stderr


def test_list_shows_class_status_and_families(rig, echo):
    start_target(rig, "other", env={"XORP_PF": "t"})
    table = rows(rig.run("xrl", "list").stdout)
    assert [row[:3] for row in table] == [
        ["CLASS", "STATUS", "FAMILIES"],
        ["echo", "ready", "unix"],
        ["finder", "ready", "-"],
        ["other", "ready", "stcp"],
    ]
    (other,) = xrl_json(rig, "list", "other")
    assert (other["instance"], other["families"]) == (table[3][3], ["stcp"])


def test_list_tells_disabled_unreachable_and_stuck_targets(rig, echo):
    echo.send_signal(signal.SIGSTOP)
    with Registrar(rig) as registrar:
        registrar.register([("gone", rig.dir / "none")], ["common/0.1/get_status"])
        registrar.register([("off", rig.dir / "none")], ["common/0.1/get_status"], enabled=False)
        registrar.register([("bare", rig.dir / "none")], ["demo/0.1/ping"])
        listed = xrl_json(rig, "list", "-w", "5")
    assert {target["class"]: target["status"] for target in listed} == {
        "bare": None,
        "echo": "no answer",
        "finder": "ready",
        "gone": "unreachable",
        "off": "disabled",
    }


@pytest.mark.parametrize("command", ["list", "describe", "ping", "stats", "top"])
def test_a_mistyped_target_gets_a_suggestion(rig, echo, command):
    done = rig.run("xrl", command, "ehco")
    assert done.returncode == 1
    assert "no target ehco is registered; did you mean echo?" in done.stderr


def test_describe_shows_signatures_by_interface(rig, echo):
    text = rig.run("xrl", "describe", "echo").stdout
    assert text.startswith("common/0.1\n  get_status() -> status:u32, reason:txt\n")
    assert "\n  set(name:txt, metric:u32, up:bool, tags:list<u32>) -> name:txt\n" in text
    methods = {method["name"]: method for method in xrl_json(rig, "describe", "finder")["methods"]}
    assert methods["finder/0.2/resolve_xrl"]["arguments"] == [{"name": "xrl", "type": "txt"}]


def test_a_target_that_describes_itself_takes_only_docs_from_a_file(rig, echo):
    (rig.dir / "echo.xrls").write_text("/** Sets it. */\nfinder://echo/demo/0.1/set?stale:u32\n")
    text = rig.run("xrl", "describe", "echo", "--xrls", rig.dir).stdout
    assert "tags:list<u32>) -> name:txt\n      Sets it.\n" in text


def test_call_sends_declared_types_in_declared_order(rig, echo):
    done = rig.run("xrl", *SET, "tags=1,2", "up=yes", "name=a&b=c+d %", "metric=7")
    assert received(echo) == [
        "name:txt=a%26b%3Dc%2Bd+%25&metric:u32=7&up:bool=true&tags:list=:u32=1,:u32=2"
    ]
    assert done.stdout == "name: a&b=c+d %\nmetric: 7\nup: true\ntags:\n  - 1\n  - 2\n"


def test_call_takes_written_types_where_there_is_no_signature(rig, echo):
    reply = xrl_json(rig, "call", "echo", "ping", "a:ipv6=::1", "b:list<txt>=x,y")
    assert (reply["method"], reply["values"]) == ("demo/0.1/ping", {"a": "::1", "b": ["x", "y"]})


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (["call", "echo", "pnig"], "did you mean ping?"),
        (["call", "echo", "set", "z=1"], "demo/0.1/set or other/0.1/set"),
        ([*SET, "metirc=1"], "did you mean metric?"),
        ([*SET, "name=a", "up=1"], "no value is given for metric:u32, tags:list<u32>"),
        ([*SET, "name=a", "up=1", "tags=", "metric=-1"], 'metric:u32: "-1"'),
    ],
)
def test_call_refuses_a_mistake_and_sends_nothing(rig, echo, args, cause):
    done = rig.run("xrl", *args)
    assert (done.returncode, received(echo)) == (2, [])
    assert cause in done.stderr


def table(rig, *words):
    done = rig.run("xrl", "call", "--table", "echo", "ping", *words)
    assert done.returncode == 0, done.stderr
    return done.stdout.splitlines()


def test_a_table_has_a_column_for_each_list_and_other_values_above(rig, echo):
    nets = "net:list<ipv4net>=192.0.2.0/24,198.51.100.0/24"
    assert table(rig, nets, "total:u32=2", "metric:list<u32>=1,200", "note:list<txt>=uplink,") == [
        "total: 2",
        "",
        "NET              METRIC  NOTE",
        "192.0.2.0/24          1  uplink",
        "198.51.100.0/24     200  -",
    ]


def test_only_lists_of_one_length_share_a_table(rig, echo):
    words = ("a:list<txt>=x,y", "b:list<txt>=z", "c:list<fp64>=0.5,2", "d:list=", "e:list=")
    assert table(rig, *words) == ["A    C", "x  0.5", "y    2", "", "B", "z", "", "D  E"]
    assert table(rig, "up:bool=yes") == ["up: true"]
    assert table(rig) == []


def test_a_tables_text_is_whole_and_harmless_and_pads_no_other_row(rig, echo):
    long = "x" * 5000
    lines = table(rig, f"a:list<txt>={long},\x1b[2J\n", "b:list<txt>=1,2")
    assert lines == ["A            B", f"{long}  1", r"\x1b[2J\x0a  2"]


def test_a_peers_text_stays_text(rig, echo):
    assert rig.run("xrl", "call", "echo", "awkward").stdout == f"text: {AWKWARD_ESCAPED}\n"
    assert rig.run("xrl", "list", "echo").stdout.endswith(f"  {AWKWARD_ESCAPED}\n")
    assert xrl_json(rig, "list", "echo")[0]["reason"] == AWKWARD_IN_JSON
    failed = rig.run("xrl", "call", "echo", "check", "fail:bool=1", "--json")
    assert failed.returncode == 1
    assert is_harmless(failed.stderr)
    assert documents(failed.stdout)[0]["error"]["note"] == AWKWARD_IN_JSON


@pytest.mark.parametrize("names", [[], ["echo", "late"]])
def test_watch_reports_the_living_and_then_each_change(rig, echo, names):
    watcher = rig.start("xrl", "watch", "--json", *names)
    eventually(lambda: events(watcher), "the first birth")
    start_target(rig, "other")
    late = start_target(rig, "late")
    eventually(lambda: ("birth", "late") in events(watcher), "a birth")
    late.kill()
    eventually(lambda: ("death", "late") in events(watcher), "a death")
    others = [] if names else [("birth", "other")]
    assert events(watcher) == [("birth", "echo"), *others, ("birth", "late"), ("death", "late")]

    watcher.send_signal(signal.SIGINT)
    assert watcher.wait(20) == 0
    assert not [name for name in rig.sockets() if name.startswith("xrl.xrl.")]


def test_watch_outlasts_the_finder(rig):
    finder = rig.start_finder()
    start_target(rig)
    watcher = rig.start("xrl", "watch")
    eventually(lambda: re.search(r"^\S+Z  birth  echo  echo-\S+$", watcher.output()), "a birth")
    finder.kill()
    finder.wait()
    rig.start_finder()
    start_target(rig, "late")
    eventually(lambda: "birth  late" in watcher.output(), "a birth under the new finder")


@pytest.mark.parametrize(("letter", "family"), [("x", "unix"), ("t", "stcp")])
def test_ping_gives_percentiles_and_the_family(rig, letter, family):
    rig.start_finder()
    start_target(rig, env={"XORP_PF": letter})
    report = xrl_json(rig, "ping", "echo", "-c", "20")
    times = [report[f"{name}_us"] for name in ("min", "p50", "p90", "p99", "max")]
    assert (report["family"], report["calls"]) == (family, 20)
    assert times == sorted(times)
    assert times[0] > 0
    assert f"echo over {family}: 3 round trips" in rig.run("xrl", "ping", "echo", "-c3").stdout


def start_traffic(rig, echo):
    """Five calls to check, of which two fail, and one that stays queued."""
    for args in ("", "", "", "?fail:bool=1", "?fail:bool=1"):
        rig.run("call_xrl", "-w30", f"echo/demo/0.1/check{args}")
    caller = rig.start("call_xrl", "-w0", "echo/demo/0.1/hold?batch:u32=9")
    eventually(lambda: "holding" in echo.output(), "the held call")
    return caller


def test_stats_counts_by_method_and_by_connection(rig, echo):
    caller = start_traffic(rig, echo)
    stats = xrl_json(rig, "stats", "echo")
    methods = {row["method"]: row for row in stats["methods"]}
    counts = {name: (row["calls"], row["errors"], row["queued"]) for name, row in methods.items()}
    assert (counts["demo/0.1/check"], counts["demo/0.1/hold"]) == ((5, 2, 0), (1, 0, 1))
    assert "demo/0.1/ping" not in methods
    (link,) = (row for row in stats["connections"] if row["peer"] == f"pid {caller.pid} (call_xrl)")
    assert (link["family"], link["queued"], link["outgoing"]) == ("unix", 1, False)
    assert link["bytes_in"] > 0

    table = [row[:4] for row in rows(rig.run("xrl", "stats", "echo", "--all").stdout)]
    assert ["demo/0.1/check", "5", "2", "0"] in table
    assert ["demo/0.1/ping", "0", "0", "0"] in table


def test_top_gives_rates_with_the_busiest_first(rig, echo):
    start_traffic(rig, echo)
    top = rig.start("xrl", "top", "echo", "--json", "-d", "100ms")
    eventually(lambda: "\n" in top.output(), "the first refresh")
    rig.run("call_xrl", "-w30", PING)

    def busy_refresh():
        refreshes = documents(top.output().rpartition("\n")[0])
        return [r["methods"] for r in refreshes if r["methods"][0]["per_second"]["calls"] > 0]

    ping, hold, check = eventually(busy_refresh, "a rate")[0]
    assert (ping["method"], hold["queued"], check["calls"]) == ("demo/0.1/ping", 1, 5)
    assert 0 < ping["per_second"]["calls"] <= 10
    assert check["per_second"]["calls"] == 0


def test_top_prints_plain_frames_into_a_pipe(rig, echo):
    done = rig.run("xrl", "top", "-n", "2", "-d", "10ms")
    assert (done.returncode, done.stdout.count("targets: 2 ")) == (0, 2)
    assert is_harmless(done.stdout)


@pytest.mark.parametrize("key", [b"q", b"\x03"])
def test_top_refreshes_a_terminal_and_gives_it_back(rig, echo, key):
    with Terminal(rig, "xrl", "top", "-d", "100ms") as terminal:
        terminal.wait_for("CONNECTION")
        assert not terminal.echoes()
        rig.run("call_xrl", "-w30", PING)
        terminal.wait_for("  ping  ")
        os.write(terminal.keyboard, key)
        terminal.wait_for("\x1b[?1049l")
        assert terminal.process.wait(20) == 0
        assert terminal.echoes()


def complete(rig, line):
    """Calls the completion function as Bash does."""
    script = 'source "$0"; _xrl xrl "$1"; for w in "${COMPREPLY[@]}"; do echo "$w"; done'
    line = f"{program_path('xrl')} {line}"
    done = subprocess.run(
        ["bash", "-c", script, SOURCE_DIR / "tools/xrl/xrl.bash", re.split("[ =:']", line)[-1]],
        env=rig.env | {"COMP_LINE": line, "COMP_POINT": str(len(line))},
        cwd=rig.dir,
        capture_output=True,
        text=True,
        check=True,
    )
    assert not done.stderr
    return done.stdout.split()


def test_bash_completes_commands_targets_methods_and_arguments(rig, echo):
    expected = {
        "de": ["describe"],
        "he": ["health"],
        "metrics --listen 9 echo f": ["finder"],
        "top --i": ["--interval"],
        "ping ": ["echo", "finder"],
        "ping echo ": [],
        f"-F 127.0.0.1:{rig.port} call --json e": ["echo"],
        "call echo get_v": ["get_version"],
        "call echo other/": ["other/0.1/set"],
        "call echo demo/set name=x ": ["metric=", "tags=", "up="],
        "call echo demo/set up=": ["false", "true"],
        "call nobody ": [],
        'call "ec"h\\o  \'get_v': ["get_version"],
        "call echo demo/set 'name=a up=' ": ["metric=", "tags=", "up="],
        "-F :$XORP_FINDER_SERVER_PORT ping e": ["echo"],
        '-F ":${XORP_FINDER_SERVER_PORT}" ping e': ["echo"],
    }
    assert {line: complete(rig, line) for line in expected} == expected


def test_bash_is_never_offered_shell_syntax(rig, echo):
    start_target(rig, "e$(>made)")
    assert complete(rig, "ping e") == ["echo"]
    assert complete(rig, 'call "$(>made)" `>made` ${a[$(>made)]} ') == []
    assert not (rig.dir / "made").exists()


def test_a_count_with_a_leading_zero_is_decimal(rig, echo):
    assert xrl_json(rig, "ping", "echo", "-c", "010")["calls"] == 10
