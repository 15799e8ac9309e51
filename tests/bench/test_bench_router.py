"""The pieces of the router suite that need no XORP: its BGP peer, its checks and its report."""

import contextlib
import ipaddress
import os
import resource
import socket
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

from bench.driver.builds import Build
from bench.driver.disturbance import Disturbance
from bench.driver.errors import BenchError
from bench.driver.finder import Finder
from bench.driver.inspection import check_adapted
from bench.driver.lab import Lab
from bench.driver.report import Report
from bench.driver.rounds import Results, Round
from bench.driver.router import bgp_messages as bgp
from bench.driver.router.forwarding import Forwarding
from bench.driver.router.peer import accept_session
from bench.driver.router.sides import Side
from bench.driver.router.table import COVER, NEXT_HOP, Table
from bench.driver.router.table_part import show_table_results, work_name
from bench.driver.xrl_atoms import ipv4, ipv4net, pack_payload, txt, u32, unpack_payload
from bench.driver.xrl_caller import CallFailed, XrlCaller
from tests.support.rig import BUILD_DIR, SOURCE_DIR, eventually

MARKER = "ff" * 16
PREFIXES = [bgp.Prefix(bytes([192, 0, 2, 0]), 24), bgp.Prefix(bytes([10, 128, 0, 0]), 9)]
ADDRESS = bytes([10, 0, 0, 2])


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        (bgp.keepalive(), "0013 04"),
        (bgp.open_message(65001, ADDRESS), "0025 01 04 fde9 0000 0a000002 08 0206 0104 00010001"),
        (
            bgp.announcement(PREFIXES, [65001, 7], ADDRESS),
            "0032 02 0000 0014 40010100 400206 0202fde90007 400304 0a000002 18c00002 090a80",
        ),
        (bgp.withdrawal(PREFIXES), "001e 02 0007 18c00002 090a80 0000"),
    ],
    ids=["keepalive", "open", "announcement", "withdrawal"],
)
def test_encodes_a_bgp_message(message, expected):
    assert message == bytes.fromhex(MARKER + expected)


def bodies(stream):
    while stream:
        size = int.from_bytes(stream[16:18], "big")
        assert 19 < size <= 4096
        yield stream[19:size]
        stream = stream[size:]


@pytest.mark.parametrize(("per_update", "updates"), [(1, 2005), (10, 201), (1000, 3)])
def test_a_table_announces_and_withdraws_each_prefix_once(per_update, updates):
    table = Table(2005, per_update)
    networks = {ipaddress.ip_network(prefix) for prefix in table.prefixes}
    assert len(networks) == 2005
    assert all(network.subnet_of(ipaddress.ip_network(COVER)) for network in networks)

    announced = [body[4 + body[3] :] for body in bodies(table.announcements)]
    assert len(announced) == updates
    assert announced == [body[2:-2] for body in bodies(table.withdrawals)]
    assert b"".join(announced) == b"".join(b"\x18" + p.address[:3] for p in table.prefixes)


@contextlib.contextmanager
def router_that_says(data):
    with (
        socket.create_server(("127.0.0.1", 0)) as listener,
        socket.create_connection(listener.getsockname(), 20) as router,
    ):
        router.sendall(data)
        router.shutdown(socket.SHUT_WR)
        yield listener, router


def test_the_peer_opens_a_session():
    with router_that_says(bgp.open_message(65000, ADDRESS) + bgp.keepalive()) as (listener, router):
        accept_session(listener).close()
        with router.makefile("rb") as heard:
            assert heard.read() == bgp.open_message(65001, NEXT_HOP) + bgp.keepalive()


@pytest.mark.parametrize(
    ("said", "complaint"),
    [(MARKER + "0015 03 0202", "type 3, not 1: 0202"), (MARKER, "closed the connection")],
)
def test_the_peer_reports_a_refusal(said, complaint):
    with (
        router_that_says(bytes.fromhex(said)) as (listener, _),
        pytest.raises(BenchError, match=complaint),
    ):
        accept_session(listener)


class FakeFea:
    def __init__(self, prefixes, next_hop=NEXT_HOP):
        self._by_question = {ipv4("dst", prefix.address): prefix for prefix in prefixes}
        self._next_hop = next_hop

    def call(self, _method, question):
        found = self._by_question.get(question, COVER)
        return pack_payload(ipv4net("netmask", *found), ipv4("nexthop", self._next_hop))

    def call_each(self, method, questions):
        return (self.call(method, *question) for question in questions)


def test_notices_one_route_that_is_lost_or_left_behind():
    prefixes = Table(50, 10).prefixes
    Forwarding(FakeFea(prefixes)).check_all(prefixes, present=True)
    Forwarding(FakeFea([])).check_all(prefixes, present=False)

    lossy = Forwarding(FakeFea(prefixes[:20] + prefixes[21:]))
    assert lossy.has(prefixes[-1]) and not lossy.has(prefixes[20])
    with pytest.raises(BenchError, match="^1 of 50 routes did not reach"):
        lossy.check_all(prefixes, present=True)
    with pytest.raises(BenchError, match="^1 of 50 routes stayed"):
        Forwarding(FakeFea([prefixes[20]])).check_all(prefixes, present=False)
    with pytest.raises(BenchError, match="^50 of 50 routes did not reach"):
        Forwarding(FakeFea(prefixes, next_hop=bytes(4))).check_all(prefixes, present=True)


def test_refuses_a_reply_that_is_cut_short():
    payload = pack_payload(u32("tid", 7), txt("name", "fea"))
    assert unpack_payload(payload) == {"tid": 7, "name": "fea"}
    with pytest.raises(BenchError, match="middle of an atom"):
        unpack_payload(payload[:-1])


@pytest.fixture
def receiver():
    """`receiver(family)` starts one, and returns its lab, finder and settings."""
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)  # A lab raises them for good.
    with Lab() as lab:

        def start(family):
            finder = Finder(lab, Build(BUILD_DIR / "bin"))
            settings = {**finder.settings, "XORP_PF": family}
            process = lab.start([BUILD_DIR / "bin/test_xrl_receiver"], settings)
            finder.wait_for("finder://test_xrl_receiver/test_xrls/0.1/add_xrl0", process)
            return lab, finder, settings

        yield start
    resource.setrlimit(resource.RLIMIT_NOFILE, limits)


@pytest.mark.parametrize("family", "txs")
def test_pipelines_calls_and_goes_on_after_a_failure(receiver, family):
    _, finder, _ = receiver(family)
    with contextlib.closing(XrlCaller(finder, "test_xrl_receiver")) as caller:
        with pytest.raises(CallFailed, match="failed: 101"):
            list(caller.call_each("test_xrls/0.1/add_xrl1", [[u32("data1", 1)]] * 5))
        with pytest.raises(CallFailed, match="knows no socket"):
            caller.call("test_xrls/0.1/no_such_method")
        replies = list(caller.call_each("common/0.1/get_status", [[]] * 250))
    assert [set(unpack_payload(reply)) for reply in replies] == [{"status", "reason"}] * 250


def complaint_about(finder, *question):
    try:
        check_adapted(finder, *question)
    except BenchError as error:
        return str(error)
    return None


def test_tells_whether_calls_go_through_libxipc_on_the_family(receiver):
    lab, finder, settings = receiver("s")
    lab.start([BUILD_DIR / "bin/test_xrl_sender", "-m", "1", "-N", "1000000000"], settings)
    sender, target = "test_xrl_sender", "test_xrl_receiver"
    eventually(lambda: not complaint_about(finder, sender, target, "s"), "the sender to call")
    assert "went over shm, not unix" in complaint_about(finder, sender, target, "x")
    assert "has made no call" in complaint_about(finder, target, sender, "s")
    assert "rib is not adapted" in complaint_about(finder, sender, "rib", "s")


def in_new_network(code):
    """Runs the code in a process that has entered one, and returns the words that it prints."""
    start = "from bench.driver.network_namespace import *\nenter_network_namespace()\n"
    command = [sys.executable, "-c", start + textwrap.dedent(code)]
    done = subprocess.run(command, cwd=SOURCE_DIR, capture_output=True, text=True, timeout=60)
    if "cannot make a network namespace" in done.stderr or "cannot make a link" in done.stderr:
        pytest.skip("namespaces with links cannot be made here")
    assert done.returncode == 0, done.stderr
    return done.stdout.split()


def test_the_namespace_has_a_working_loopback_of_its_own():
    namespace, user = in_new_network("""
        import os, socket
        server = socket.create_server(('127.0.0.2', 0))
        socket.create_connection(server.getsockname(), 20)
        print(os.readlink('/proc/self/ns/net'), os.geteuid())
    """)
    assert namespace != os.readlink("/proc/self/ns/net") and int(user) == 0


def test_reads_and_watches_the_kernels_table():
    assert in_new_network("""
        import ipaddress, subprocess
        from bench.driver.router.kernel_table import *
        from bench.driver.router.table import Table

        def add(prefix):
            network = str(ipaddress.ip_network(prefix))
            subprocess.run(["ip", "route", "add", network, "via", "10.0.0.2"], check=True)

        def verdict(prefixes, present):
            try:
                KernelTable.check_all(prefixes, present)
            except BenchError as error:
                return str(error).split()[0]
            return "right"

        add_link("dc0")
        subprocess.run("ip address add 10.0.0.1/24 dev dc0".split(), check=True)
        prefixes, news = Table(3, 1).prefixes, RouteNews(20)
        for prefix in (COVER, prefixes[1]):
            add(prefix)
        news.wait_for(prefixes[1])
        print(*map(KernelTable.has, prefixes), lost_notifications())
        print(verdict(prefixes[1:2], True), verdict(prefixes, True), verdict(prefixes, False))
    """) == ["False", "True", "False", "0", "right", "2", "1"]


def report_on(folder, size, per_update):
    """Stock takes 6 s. On x that is cut to a third, and on s to two thirds, with more memory."""
    xorp, launcher = Build(folder), Path("xipc_run")
    sides = [Side(xorp, "x"), Side(xorp, "x", launcher), Side(xorp, "s", launcher)]
    results = Results(repeats=0)
    for noise in (-0.01, 0, 0.01):
        results.rounds.append(Round(Disturbance(1, 0, 0, 2), kept=True))
        for side, seconds, peak in zip(sides, (6, 2, 4), (100, 80, 125), strict=True):
            sample = {f"{part}_seconds": seconds / 2 for part in ("load", "drop")}
            sample |= {
                f"{daemon}_cpu_seconds": (seconds + 3) / 3 for daemon in ("bgp", "rib", "fea")
            }
            sample |= {"seconds": seconds + noise, "cpu_seconds": seconds + 3 + noise}
            other = {"peak_mib": peak, "lost_notifications": 0, "wrong_routes": 0}
            results.add(side.case(work_name(per_update)), sample | other)
    report = Report(folder, "Title", {})
    report.keep(results)
    show_table_results(report, sides, size, {per_update: results})
    return (folder / "report.md").read_text()


@pytest.mark.parametrize(
    ("size", "per_update", "goals"),
    [
        (100_000, 10, ["3x 1.9x yes", "1.80x 1.6x yes", "1.50x 1.9x NO", "1.29x 1.6x NO"]),
        (100_000, 1, ["3x 1.2x yes", "1.80x 1x yes", "1.50x 1.2x yes", "1.29x 1x yes"]),
        (1_000_000, 10, ["3x 1x yes", "1.80x 1x yes", "1.50x 1x yes", "1.29x 1x yes"]),
    ],
)
def test_reports_verdicts_for_time_and_cpu_and_the_goals_that_apply(
    tmp_path, size, per_update, goals
):
    text = report_on(tmp_path, size, per_update)
    assert text.count("Difference at 95.0% confidence") == 4
    shown = {}
    for line in text.splitlines():
        if " at least " in line:
            label, _, measured, wanted, met = (cell.split() for cell in line.strip("|").split("|"))
            shown[label[1].strip(","), label[-1]] = " ".join([*measured, wanted[-1], *met])
    assert [shown[family, name] for family in "xs" for name in ("time", "CPU")] == goals
    assert (shown["x", "memory"], shown["s", "memory"]) == ("1.25x 1x yes", "0.80x 1x NO")
