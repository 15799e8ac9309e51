"""How xrl stats and top read counters: in pages, from older targets, and from wrong ones."""

import contextlib
import itertools
import re
import time

import pytest

from tests.support.stand_in import (
    PAGED,
    StandIn,
    connection_page,
    method_page,
)
from tests.support.tool_support import PING, Registrar, documents, start_target, xrl_json


@contextlib.contextmanager
def offering(rig, methods):
    rig.start_finder()
    with StandIn(rig.dir / "peer") as peer, Registrar(rig) as registrar:
        registrar.register([("peer", peer.path)], methods)
        peer.answers = {
            "get_method_page": method_page(["a"]),
            "get_connection_page": connection_page([1]),
        }
        yield peer


@pytest.fixture
def peer(rig):
    with offering(rig, PAGED) as started:
        yield started


def test_stats_joins_the_pages(rig, peer):
    peer.answers["get_method_page"] = iter([method_page(["a", "b"], True), method_page(["c"])])
    peer.answers["get_connection_page"] = iter([connection_page([4], True), connection_page([])])
    stats = xrl_json(rig, "stats", "peer")
    assert [row["method"] for row in stats["methods"]] == ["a", "b", "c"]
    assert [row["id"] for row in stats["connections"]] == [4]
    assert peer.requests[1].endswith(b"after\0\0\0\1b")
    assert peer.requests[3].endswith(b"after" + (4).to_bytes(8, "big"))


def test_stats_of_the_finder_covers_900_clients(rig):
    rig.start_finder()
    with contextlib.ExitStack() as stack:
        for n in range(900):
            stack.enter_context(Registrar(rig)).register([(f"c{n}", rig.dir / "none")], [])
        links = xrl_json(rig, "stats", "finder", "-w", "60")["connections"]
    assert len({link["id"] for link in links}) == len(links) >= 901


def test_stats_gives_percentiles(rig, peer):
    peer.answers["get_method_page"] = method_page(["a"], bounds=(1000, 2000), counts=[80, 20, 0])
    (method,) = xrl_json(rig, "stats", "peer")["methods"]
    assert (method["p50_us"], method["p99_us"]) == (0.625, 1.95)
    headings, row = rig.run("xrl", "stats", "peer").stdout.splitlines()[:2]
    assert (headings.split()[-2:], row.split()[-4:]) == (
        ["P50", "P99"],
        ["0.625", "us", "1.95", "us"],
    )


def test_a_real_targets_calls_are_timed(rig):
    rig.start_finder()
    start_target(rig)
    rig.run("call_xrl", "-w30", PING)
    methods = {row["method"]: row for row in xrl_json(rig, "stats", "echo", "--all")["methods"]}
    assert 0 < methods["demo/0.1/ping"]["p50_us"] <= methods["demo/0.1/ping"]["p99_us"]
    assert methods["demo/0.1/quiet"]["p50_us"] is None


def test_tops_percentiles_are_of_the_calls_since_the_last_refresh(rig, peer):
    readings = ([900, 0, 0], [900, 100, 0], [900, 100, 0])
    peer.answers["get_method_page"] = (method_page(["a"], counts=counts) for counts in readings)
    done = rig.run("xrl", "top", "peer", "-n2", "-d1ms", "--json")
    (busy,), (idle,) = (refresh["methods"] for refresh in documents(done.stdout))
    assert busy["recent"] == {"p50_us": 1.5, "p99_us": 1.99}
    assert idle["recent"] == {"p50_us": None, "p99_us": None}
    assert busy["p50_us"] == idle["p50_us"] < 1

    peer.answers["get_method_page"] = (method_page(["a"], counts=counts) for counts in readings)
    assert re.search(r" 1\.5 us +1\.99 us\n", rig.run("xrl", "top", "peer", "-n1", "-d1ms").stdout)


def test_a_target_without_counters_is_asked_for_them_only_once(rig, peer):
    peer.answers["get_method_page"] = 202
    assert len(documents(rig.run("xrl", "top", "-n3", "-d1ms", "--json").stdout)) == 3
    assert sum(b"get_method_page" in request for request in peer.requests) == 1


@pytest.mark.parametrize(
    ("method", "answer", "cause"),
    [
        ("get_method_page", method_page(["a"], more=True), "do not advance"),
        ("get_method_page", method_page([], more=True), "do not advance"),
        ("get_connection_page", connection_page([3], more=True), "do not advance"),
        ("get_connection_page", connection_page([], more=True), "do not advance"),
        ("get_method_page", method_page(["a"]) | {"errors:u64": []}, "differ in length"),
        ("get_method_page", method_page(["a"]) | {"latency_sums:u64": []}, "differ in length"),
        ("get_method_page", method_page(["a"], counts=[1, 1]), "differ in length"),
        ("get_connection_page", connection_page([1]) | {"ids:u64": [1, 2]}, "differ in length"),
        ("get_method_page", method_page(["a"], bounds=(5, 5)), "latency bounds"),
        ("get_method_page", method_page(["a"], bounds=range(41)), "latency bounds"),
        ("get_method_page", method_page(["a"], bounds=[2**64 - 1]), "latency bounds"),
    ],
)
def test_wrong_counters_are_refused(rig, peer, method, answer, cause):
    peer.answers[method] = answer
    done = rig.run("xrl", "stats", "peer", "-w0")
    assert (done.returncode, done.stdout) == (1, "")
    assert cause in done.stderr


def endless_pages(name_size):
    return (method_page([f"{n:09}".ljust(name_size, "x")], True) for n in itertools.count())


def test_endless_pages_end_at_a_size(rig, peer):
    peer.answers["get_method_page"] = endless_pages(100_000)
    done = rig.run("xrl", "stats", "peer", "-w0")
    assert (done.returncode, "more than 16 MiB" in done.stderr) == (1, True)


def test_endless_pages_end_in_time_and_top_shows_the_other_targets(rig, peer):
    def slow_pages():
        for page in endless_pages(0):
            time.sleep(0.01)
            yield page

    peer.answers["get_method_page"] = slow_pages()
    assert "no full answer in 2 s" in rig.run("xrl", "stats", "peer", "-w2").stderr
    peer.answers["get_method_page"] = method_page(["a"], more=True)
    refresh = xrl_json(rig, "top", "-n1", "-d1ms")
    assert (refresh["targets"], refresh["silent"]) == (1, ["peer"])
