"""xrl health."""

import pytest

from tests.support.procfs import stopped
from tests.support.rig import eventually
from tests.support.stand_in import GET_STATUS, READY, StandIn
from tests.support.tool_support import (
    AWKWARD_ESCAPED,
    AWKWARD_IN_JSON,
    Registrar,
    documents,
    start_target,
    xrl_json,
)


@pytest.fixture
def finder(rig):
    return rig.start_finder()


def health(rig, *args):
    done = rig.run("xrl", "health", *args)
    return done.returncode, done.stdout.splitlines()


def test_ready_targets_are_healthy(rig, finder):
    start_target(rig)
    (echo,) = xrl_json(rig, "list", "echo")
    assert health(rig) == (0, ["targets that are ready: 2 of 2"])
    assert health(rig, "echo", echo["instance"]) == (0, ["targets that are ready: 1 of 1"])
    assert xrl_json(rig, "health", "echo") == {"ok": True, "targets": [echo]}


def test_each_fault_is_named(rig, finder):
    stuck = start_target(rig, "stuck")
    start_target(rig)
    rig.run("xrl", "call", "echo", "awkward")
    with Registrar(rig) as registrar, stopped(stuck.pid):
        registrar.register([("gone", rig.dir / "none")], [GET_STATUS])
        registrar.register([("off", rig.dir / "none")], [GET_STATUS], enabled=False)
        registrar.register([("bare", rig.dir / "none")], ["demo/0.1/ping"])
        names = ("absent", "bare", "echo", "finder", "gone", "off", "stuck", "absent")
        status, (*faults, summary) = health(rig, *names)
    assert (status, summary) == (1, "targets that are ready: 1 of 7")
    assert {line.split(":")[0].split("-")[0]: line.split(": ")[1] for line in faults} == {
        "absent": "not registered",
        "bare": "it has no common/0.1/get_status",
        "echo": "not ready",
        "gone": "unreachable",
        "off": "disabled",
        "stuck": "no answer",
    }
    assert faults[1].endswith(f": not ready: {AWKWARD_ESCAPED}")


def test_every_instance_of_a_class_must_be_ready(rig, finder):
    start_target(rig)
    start_target(rig)
    rig.run("xrl", "call", "echo", "awkward")
    done = rig.run("xrl", "health", "echo", "--json")
    (report,) = documents(done.stdout)
    assert (done.returncode, report["ok"]) == (1, False)
    assert report["error"]["note"] == "targets that are ready: 1 of 2"
    assert AWKWARD_IN_JSON in [target["reason"] for target in report["targets"]]


@pytest.mark.parametrize(("names", "status"), [([], 0), (["brief"], 1)])
def test_a_target_that_leaves_meanwhile_is_missed_only_if_it_is_named(rig, finder, names, status):
    def leave():
        registrar.socket.shutdown(2)
        eventually(lambda: len(xrl_json(rig, "list", "--no-status")) == 1, "the target to leave")
        yield READY | {"status:u32": 4}

    with StandIn(rig.dir / "brief") as brief, Registrar(rig) as registrar:
        registrar.register([("brief", brief.path)], [GET_STATUS])
        brief.answers["get_status"] = leave()
        assert health(rig, "-w30", *names)[0] == status
        assert brief.requests


GET_VITALS = "xipc_health/0.1/get_vitals"


def vitals(modules=(), feeds=None):
    return {
        "modules:txt": list(modules),
        "feed_targets:txt": list(feeds or {}),
        "feed_errors:txt": list((feeds or {}).values()),
    }


def test_a_module_that_the_manager_expects_is_missed(rig, finder):
    start_target(rig)
    with StandIn(rig.dir / "manager") as manager, Registrar(rig) as registrar:
        registrar.register([("rtrmgr", manager.path)], [GET_STATUS, GET_VITALS])
        manager.answers["get_vitals"] = vitals(modules=["bgp", "echo"])
        assert health(rig) == (1, ["bgp: not registered", "targets that are ready: 3 of 4"])
        assert health(rig, "rtrmgr")[0] == 0


def test_a_broken_feed_is_named_while_its_target_lives(rig, finder):
    with StandIn(rig.dir / "rib") as rib, Registrar(rig) as registrar:
        (instance,) = registrar.register([("rib", rib.path)], [GET_STATUS, GET_VITALS])
        rib.answers["get_vitals"] = vitals(feeds={"echo": "210 Send failed\x1b"})
        assert health(rig)[0] == 0
        start_target(rig)
        fault = f"{instance}: broken feed: no routes go to echo since 210 Send failed\\x1b"
        assert health(rig, "rib") == (1, [fault, "targets that are ready: 0 of 1"])


def test_an_idle_mfea_counts_only_if_it_is_named_or_expected(rig, finder):
    with (
        StandIn(rig.dir / "mfea") as mfea,
        StandIn(rig.dir / "manager") as manager,
        Registrar(rig) as registrar,
    ):
        registrar.register([("MFEA_4", mfea.path), ("MFEA_6", mfea.path)], [GET_STATUS])
        mfea.answers["get_status"] = READY | {"status:u32": 1}
        assert health(rig) == (0, ["targets that are ready: 1 of 1"])
        assert health(rig, "MFEA_6")[0] == 1

        registrar.register([("rtrmgr", manager.path)], [GET_STATUS, GET_VITALS])
        manager.answers["get_vitals"] = vitals(modules=["MFEA_4"])
        status, (fault, _) = health(rig)
        assert (status, fault[:7], fault.endswith(": starting")) == (1, "MFEA_4-", True)


def test_a_finder_that_is_stuck_or_gone_is_unhealthy(rig, finder):
    with stopped(finder.pid):
        done = rig.run("xrl", "health", "-w", "200ms")
    assert (done.returncode, "200 ms" in done.stderr) == (1, True)
    finder.kill()
    finder.wait()
    done = rig.run("xrl", "health")
    assert (done.returncode, "no finder" in done.stderr) == (1, True)
