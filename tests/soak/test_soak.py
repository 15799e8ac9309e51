"""The soak must notice what it looks for. .ci/run runs the soak itself."""

import random
import re
from collections import Counter
from contextlib import closing
from types import SimpleNamespace

import pytest

from tests.soak import cast, checks, plan
from tests.soak.process import Process, SoakError, Stream, Usage
from tests.soak.roles import FINDER, Roles
from tests.support.puppet import Puppet
from tests.support.rig import BUILD_DIR, SOURCE_DIR, eventually


def test_a_seed_decides_the_faults():
    first, again, other = (
        plan.plan_round(random.Random(seed), Roles(), 20, 50, False) for seed in (1, 1, 2)
    )
    assert first == again != other


@pytest.mark.parametrize(("seconds", "spare_finder"), [(600, False), (45, True)])
def test_a_round_has_the_faults_asked_for_and_each_is_undone(seconds, spare_finder):
    faults = 1500
    roles = plan.roles_for(faults / seconds)
    steps = plan.plan_round(random.Random(1), roles, seconds, faults, spare_finder)
    assert len(steps) == 2 * faults
    assert steps[-1].time <= seconds
    for role in roles.all:
        actions = [step.action for step in steps if step.role is role]
        pairs = set(zip(actions[::2], actions[1::2], strict=True))
        may_die = not role.steady and not (spare_finder and role is FINDER)
        deaths = {("kill", "start"), ("terminate", "start")} if may_die else set()
        assert pairs == {("stop", "resume")} | deaths


def test_the_target_reports_damaged_repeated_and_reordered_calls(rig):
    rig.start_finder()
    target = rig.start("soak_target", "target", "partner")
    caller = Puppet(rig, "caller").ready()
    eventually(lambda: caller.call("target/common/0.1/get_status").code == 100, "the target")
    for number in (1, 3, 2, 3):
        args = f"stream:u32=7&number:u32={number}&checksum:u64=0&payload:binary=x"
        assert caller.call(f"target/soak/0.1/answer_now?{args}").code == 100
    found = Counter(re.findall(r"violation (\w+): call (\d)", target.output()))
    assert found == Counter(
        [("damaged", number) for number in "1323"] + [("reordered", "2"), ("repeated", "3")]
    )


@pytest.fixture
def players(tmp_path_factory, monkeypatch):
    monkeypatch.setattr(cast, "_PATIENCE_SECONDS", 0.1)
    with closing(cast.Cast(BUILD_DIR, tmp_path_factory.mktemp("s"), Roles())) as new_cast:
        yield new_cast


def test_a_reported_violation_fails_the_run(tmp_path):
    process = Process(FINDER, ["/bin/echo", "violation hung: call 9"], {}, tmp_path / "log")
    process.child.wait()
    with pytest.raises(SoakError, match="hung: call 9"):
        process.read_reports()


def test_a_sanitizers_report_fails_the_run_whatever_the_status(tmp_path):
    command = ["/bin/sh", "-c", "echo 'ERROR: AddressSanitizer: heap-use-after-free' >&2"]
    process = Process(FINDER, command, {}, tmp_path / "log")
    with pytest.raises(SoakError, match="heap-use-after-free"):
        process.check_exit({process.child.wait()})


def test_a_202_for_an_offered_method_fails_the_run_unless_a_port_may_have_changed_hands():
    caller = SimpleNamespace(unknown_methods=[("mortal1_stcp", "202")])
    players = SimpleNamespace(everyone=[caller], roles=Roles())
    checks.check_offered_methods_were_known(players)
    caller.unknown_methods = [("steady_stcp", "202")]
    with pytest.raises(SoakError, match="that steady_stcp offers"):
        checks.check_offered_methods_were_known(players)


def test_a_process_that_dies_by_itself_fails_the_run(players):
    players.apply("start", FINDER)
    players.current[FINDER].child.kill()
    players.current[FINDER].child.wait()
    with pytest.raises(SoakError, match="finder exited with status -9"):
        players.check()


@pytest.mark.parametrize("grown", [Usage(11, 2, 2000), Usage(10, 3, 2000), Usage(10, 2, 4000)])
def test_growth_fails_the_run(players, monkeypatch, grown):
    players.apply("start", FINDER)
    ledger = checks.Ledger()
    monkeypatch.setattr(Process, "is_sanitized", lambda _: False)
    monkeypatch.setattr(Process, "usage", lambda _: Usage(10, 2, 2000))
    ledger.take_stock(players, [FINDER])
    ledger.take_stock(players, [FINDER])
    monkeypatch.setattr(Process, "usage", lambda _: grown)
    with pytest.raises(SoakError, match="has grown"):
        ledger.take_stock(players, [FINDER])


def test_a_call_with_no_outcome_fails_the_run():
    caller = SimpleNamespace(streams={"target": Stream("unix", 3, Counter({100: 1, 210: 1}))})
    with pytest.raises(SoakError, match="without an error"):
        checks.check_every_call_ended(caller)


@pytest.mark.parametrize("script", ["soak.sh", "fuzz.sh", "asan_programs.sh"])
def test_the_scripts_explain_themselves_and_refuse_a_bad_time(rig, script):
    path = SOURCE_DIR / "scripts" / script
    assert "seconds" in rig.run(path, "--help").stdout.lower()
    refused = rig.run(path, "soon", "--build", BUILD_DIR)
    assert refused.returncode == 2
    assert "whole number" in refused.stderr
