"""xrl metrics, with promtool as the reader."""

import contextlib
import http.client
import itertools
import re
import shutil
import signal
import socket
import subprocess
import threading

import pytest

from tests.support.procfs import ip_sockets, stopped
from tests.support.rig import SOURCE_DIR, eventually, free_port
from tests.support.stand_in import (
    GET_STATUS,
    PAGED,
    READY,
    StandIn,
    method_page,
    totals,
)
from tests.support.tool_support import PING, Registrar, is_harmless, start_target, xrl_json

PROMTOOL = shutil.which("promtool") or SOURCE_DIR / "build/unpacked/usr/bin/promtool"
LABEL = re.compile(r'\w+="((?:[^"\\]|\\.)*)"')
GET = b"GET /metrics HTTP/1.1\r\nHost: x\r\n\r\n"


def parse(text):
    """Each sample's value, by its name without the prefix and its labels' values."""
    assert is_harmless(text)
    lines = [line.rsplit(" ", 1) for line in text.splitlines() if not line.startswith("#")]
    found = {
        (series.split("{")[0].removeprefix("xipc_"), *LABEL.findall(series)): float(value)
        for series, value in lines
    }
    assert len(found) == len(lines), "a series appears twice"
    return found


def checked(text):
    done = subprocess.run(
        [PROMTOOL, "check", "metrics"], input=text, capture_output=True, text=True, check=False
    )
    assert (done.returncode, done.stdout + done.stderr) == (0, "")
    return parse(text)


def metrics(rig, *args):
    done = rig.run("xrl", "metrics", *args)
    assert (done.returncode, done.stderr) == (0, "")
    return checked(done.stdout)


def family(samples, *start):
    """The samples whose keys start so, by the rest of their keys."""
    size = len(start)
    return {" ".join(key[size:]): value for key, value in samples.items() if key[:size] == start}


@pytest.fixture
def finder(rig):
    return rig.start_finder()


@pytest.fixture
def registrar(rig, finder):
    with Registrar(rig) as started:
        yield started


@pytest.fixture
def peer(rig, registrar):
    with StandIn(rig.dir / "peer") as started:
        started.answers = {"get_method_page": method_page(["m"]), "get_totals": totals()}
        registrar.register([("peer", started.path)], [GET_STATUS, *PAGED])
        yield started


def test_a_real_target_has_calls_errors_queues_and_latencies(rig, finder):
    echo = start_target(rig)
    for args in ("", "", "?fail:bool=1"):
        rig.run("call_xrl", "-w30", f"echo/demo/0.1/check{args}")
    rig.start("call_xrl", "-w0", "echo/demo/0.1/hold?batch:u32=9")
    eventually(lambda: "holding" in echo.output(), "the held call")
    samples = metrics(rig)
    check = ("echo", "0", "demo/0.1/check")
    assert family(samples, "up") == family(samples, "ready") == {"echo 0": 1, "finder 0": 1}
    assert samples[("method_calls_total", *check)] == 3
    assert samples[("method_errors_total", *check)] == 1
    assert samples[("method_duration_seconds_count", *check)] == 3
    assert samples[("method_duration_seconds_sum", *check)] > 0
    assert samples["method_queued_calls", "echo", "0", "demo/0.1/hold"] == 1
    assert samples["errors_total", "echo", "0", "served", "102"] == 1
    assert samples["connections", "echo", "0", "incoming"] >= 2
    assert ("method_calls_total", "echo", "0", "demo/0.1/ping") not in samples


def test_each_figure_goes_to_its_series(rig, peer):
    peer.answers["get_status"] = READY | {"status:u32": 2}
    samples = metrics(rig, "peer")
    assert {" ".join(key).replace(" peer 0", ""): value for key, value in samples.items()} == {
        "finder_up": 1,
        "targets_left_out": 0,
        "up": 1,
        "ready": 0,
        "methods_left_out": 0,
        "errors_total served 102": 1,
        "errors_total served other": 1,
        "errors_total made 102": 2,
        "errors_total made other": 2,
        "calls_made_total": 3,
        "pending_calls": 4,
        "unsent_bytes": 5,
        "connections incoming": 6,
        "connections outgoing": 7,
        "longest_turn_seconds": 0.008,
        "method_calls_total m": 7,
        "method_errors_total m": 8,
        "method_queued_calls m": 9,
        "method_received_bytes_total m": 10,
        "method_sent_bytes_total m": 11,
        "method_duration_seconds_bucket m 1e-06": 1,
        "method_duration_seconds_bucket m 2e-06": 2,
        "method_duration_seconds_bucket m +Inf": 3,
        "method_duration_seconds_count m": 3,
        "method_duration_seconds_sum m": 5e-6,
    }


def test_targets_that_fail_are_down_and_the_rest_still_come(rig, registrar, peer):
    stuck = start_target(rig, "stuck")
    registrar.register([("stock", peer.path)], [GET_STATUS])
    registrar.register([("gone", rig.dir / "none")], [GET_STATUS])
    registrar.register([("off", peer.path)], [GET_STATUS], enabled=False)
    peer.answers["get_totals"] = totals() | {"errors_made:u64": []}
    with stopped(stuck.pid):
        samples = metrics(rig)
    up = {name.split()[0] for name, value in family(samples, "up").items() if value}
    assert (up, len(family(samples, "up"))) == ({"finder", "stock"}, 6)
    assert [key[0] for key in samples if "stock" in key] == ["ready", "up"]


def test_a_named_target_that_is_not_there_is_down(rig, finder):
    start_target(rig)
    start_target(rig)
    expected = {"absent 0": 0, "echo 0": 1, "echo 1": 1}
    assert family(metrics(rig, "absent", "echo", "absent"), "up") == expected


def test_no_finder_is_a_failure_and_a_sample(rig):
    done = rig.run("xrl", "metrics", "rib")
    samples = checked(done.stdout)
    assert (done.returncode, samples["finder_up",], samples["up", "rib", "0"]) == (1, 0, 0)
    assert "no finder" in done.stderr


def test_a_peers_text_stays_text_and_makes_no_series_twice(rig, registrar, peer):
    forged = b'a"} 1\nxipc_up{class="forged\\'
    names = [
        forged,
        b"b\xff\x1b",
        b"same",
        b"same",
        b"x" * 200 + b"1",
        b"x" * 200 + b"2",
        b"\xff" * 99,
    ]
    peer.answers["get_method_page"] = method_page(names)
    peer.answers["get_totals"] = totals([102, 102, *range(1000, 2000)])
    classes = ['q"\\', "y" * 150 + "1", "y" * 150 + "2"]
    registrar.register([(name, peer.path) for name in classes], [GET_STATUS])
    samples = metrics(rig)
    assert list(family(samples, "method_calls_total", "peer", "0")) == [
        r"a\"} 1\\x0axipc_up{class=\"forged\\",
        r"b\\xff\\x1b",
        "same",
        "x" * 120,
        r"\\xff" * 24,
    ]
    assert samples["methods_left_out", "peer", "0"] == 2
    assert family(samples, "errors_total", "peer", "0", "served") == {"102": 2, "other": 1000}
    long = "y" * 120
    assert set(family(samples, "up")) == {
        "finder 0",
        "peer 0",
        r"q\"\\ 0",
        f"{long} 0",
        f"{long} 1",
    }


def test_a_crowd_of_one_class_leaves_room_for_the_others(rig, registrar, peer):
    registrar.register([("crowd", peer.path)] * 600, [GET_STATUS])
    samples = metrics(rig, "-w60")
    up = family(samples, "up")
    assert (len(up), sum(up.values()), samples["targets_left_out",]) == (500, 500, 102)
    assert {"finder 0", "peer 0"} <= set(up)


class Exporter:
    def __init__(self, rig, *args):
        self.port = free_port()
        self.process = rig.start("xrl", "metrics", "--listen", self.port, *args)
        eventually(lambda: "serving" in self.process.errors(), "the server")

    def connect(self):
        return socket.create_connection(("127.0.0.1", self.port), timeout=60)

    def request(self, method="GET", path="/metrics"):
        link = http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)
        with contextlib.closing(link):
            link.request(method, path)
            response = link.getresponse()
            return response, response.read().decode()

    def scrape(self):
        return parse(self.request()[1])

    def clients(self):
        return sum(a.endswith(f":{self.port:04X}") for a in ip_sockets(self.process.pid)) - 1


def test_the_server_is_on_loopback_and_ends_on_a_signal(rig, finder):
    exporter = Exporter(rig)
    assert ip_sockets(exporter.process.pid) == [f"0100007F:{exporter.port:04X}"]
    response, text = exporter.request(path="/metrics?x=1")
    assert (response.status, checked(text)["up", "finder", "0"]) == (200, 1)
    assert response.getheader("Content-Type").startswith("text/plain; version=0.0.4")
    others = [("HEAD", "/metrics"), ("GET", "/"), ("DELETE", "/metrics")]
    assert [exporter.request(*other)[0].status for other in others] == [200, 404, 405]
    with exporter.connect():
        exporter.process.send_signal(signal.SIGTERM)
        assert exporter.process.wait(20) == 0


def test_the_server_ends_cleanly_during_a_scrape(rig, finder):
    exporter = Exporter(rig, "-w2")
    with stopped(finder.pid), exporter.connect() as client:
        client.sendall(GET)
        eventually(lambda: len(ip_sockets(exporter.process.pid)) == 3, "the scrape to start")
        exporter.process.send_signal(signal.SIGINT)
        assert exporter.process.wait(20) == 0


def test_a_host_may_be_given_and_a_taken_port_is_named(rig):
    address = f"127.0.0.2:{free_port()}"
    server = rig.start("xrl", "metrics", "--listen", address)
    eventually(lambda: f"http://{address}/metrics" in server.errors(), "the server")
    done = rig.run("xrl", "metrics", "--listen", address)
    assert done.returncode == 1
    assert f"cannot listen on {address}: Address already in use" in done.stderr


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (["--listen", "127.0.0.1"], "needs a port"),
        (["--listen", "65536"], "needs a port"),
        (["--listen", ""], "needs a port"),
        (["--listen", "0", "-w0"], "needs a limit"),
        (["--listen", "0", "-F", ":x"], '":x"'),
        (["--json"], "stats prints JSON"),
    ],
)
def test_bad_usage_is_refused(rig, args, cause):
    done = rig.run("xrl", "metrics", *args)
    assert (done.returncode, cause in done.stderr) == (2, True)


def test_the_server_reports_a_lost_finder_and_recovers(rig, finder):
    start_target(rig)
    exporter = Exporter(rig)
    assert exporter.scrape()["up", "echo", "0"] == 1
    finder.kill()
    finder.wait()
    for _ in range(2):
        samples = checked(exporter.request()[1])
        assert (samples["finder_up",], family(samples, "up")) == (0, {"finder 0": 0})
    rig.start_finder()
    eventually(lambda: exporter.scrape().get(("up", "echo", "0")), "the target to be back")
    _, lost, back = exporter.process.errors().splitlines()
    assert ("no finder" in lost, back) == (True, "xrl: the finder is back")


def test_a_restart_keeps_every_instances_labels(rig, finder):
    def pings():
        calls = family(exporter.scrape(), "method_calls_total", "echo")
        return {key[0]: value for key, value in calls.items() if key.endswith("/ping")}

    exporter = Exporter(rig)
    first = start_target(rig)
    rig.run("call_xrl", "-w30", PING)
    assert pings() == {"0": 1}
    start_target(rig)
    assert pings() == {"0": 1}
    first.kill()
    eventually(lambda: len(xrl_json(rig, "list", "echo", "--no-status")) == 1, "a death")
    rig.run("call_xrl", "-w30", PING, PING)
    assert pings() == {"1": 2}
    start_target(rig)
    assert family(exporter.scrape(), "up", "echo") == {"0": 1, "1": 1}
    assert pings() == {"1": 2}


def test_names_and_bounds_that_keep_changing_make_no_more_series(rig, peer):
    old, new = ([f"{prefix}{n:03}" for n in range(400)] for prefix in "ab")
    pages = [method_page(old), method_page(new), method_page(old, bounds=[5]), method_page(old)]
    peer.answers["get_method_page"] = iter(pages)
    exporter = Exporter(rig, "peer", "-w60")
    left_out = [exporter.scrape()["methods_left_out", "peer", "0"] for _ in pages]
    assert left_out == [0, 300, 400, 0]


def test_scrapes_do_not_add_to_the_finders_errors(rig, registrar, peer):
    registrar.register([("stock", peer.path)], [GET_STATUS])
    exporter = Exporter(rig)
    _, second, third = (
        exporter.scrape()["errors_total", "finder", "0", "served", "102"] for _ in range(3)
    )
    assert second == third


def test_requests_share_a_scrape_which_holds_up_no_other_answer(rig, peer):
    def held_status():
        release.wait(60)
        yield from itertools.repeat(READY)

    release = threading.Event()
    peer.answers["get_status"] = held_status()
    exporter = Exporter(rig, "peer", "-w60")
    with contextlib.ExitStack() as stack:
        stack.callback(release.set)
        clients = [stack.enter_context(exporter.connect()) for _ in range(10)]
        for client in clients:
            client.sendall(GET)
        assert exporter.request(path="/")[0].status == 404
        release.set()
        assert {client.recv(15) for client in clients} == {b"HTTP/1.1 200 OK"}
    assert sum(b"get_status" in request for request in peer.requests) == 1


def test_idle_slow_and_deaf_clients_hold_up_nobody_and_are_dropped(rig, registrar, peer):
    # A page of megabytes, which does not fit in a socket's buffers.
    names = [f"{n:0100}" for n in range(500)]
    peer.answers["get_method_page"] = method_page(names, bounds=range(40))
    registrar.register([("peer", peer.path)] * 2, [GET_STATUS, *PAGED])
    exporter = Exporter(rig, "peer", "-w60")
    with contextlib.ExitStack() as stack:
        *_, slow, deaf = (stack.enter_context(exporter.connect()) for _ in range(200))
        slow.sendall(GET[:10])
        deaf.sendall(GET)
        assert deaf.recv(4) == b"HTTP"
        assert exporter.scrape()["up", "peer", "2"] == 1
        assert exporter.clients() <= 64
        eventually(lambda: exporter.clients() == 0, "the clients to be dropped", seconds=60)


@pytest.mark.parametrize(
    ("request_bytes", "status"),
    [
        (b"GET /" + b"x" * 8187, b"431"),
        (b"GET /metrics HTTP/1.1\r\nContent-Length: 99999999999\r\n\r\n", b"400"),
        (b"\x16\x03\x01 no HTTP\r\n\r\n", b"400"),
    ],
    ids=["long", "body", "junk"],
)
def test_a_wrong_request_is_refused(rig, finder, request_bytes, status):
    exporter = Exporter(rig)
    with exporter.connect() as client:
        client.sendall(request_bytes)
        assert client.recv(12)[-3:] == status
    assert exporter.scrape()["finder_up",] == 1
