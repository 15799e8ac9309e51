"""The benchmark driver notices a busy machine, and repeats rounds without favouring a result."""

import itertools
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from bench.driver.disturbance import Reading, own_cpu_seconds
from bench.driver.processes import cpu_seconds
from bench.driver.report import Report
from bench.driver.rounds import Plain, alternate

ROOT = Path(__file__).resolve().parents[2]
START = Reading(clock=0, cpus=2, processes=0, interrupts=0, idle=0, steal=0, ours=0)
HOG_SECONDS = 0.5
BURN = f"import time\nwhile time.process_time() < {HOG_SECONDS}: pass\n"
WAIT = "print(flush=True)\ninput()\n"


def after(clock=1.0, **totals):
    return replace(START, clock=clock, **totals)


CALM = after(processes=2, ours=2)


def stolen(seconds):
    return after(processes=2 - seconds, ours=2 - seconds, steal=seconds)


@pytest.mark.parametrize(
    ("end", "disturbed"),
    [
        pytest.param(CALM, False, id="only ours"),
        pytest.param(stolen(0.3), True, id="steal"),
        pytest.param(stolen(0.03), False, id="a little steal"),
        pytest.param(after(processes=2, ours=1.5), True, id="another process"),
        pytest.param(after(processes=1.2, interrupts=0.8, ours=1.2), False, id="softirqs apart"),
        pytest.param(after(processes=1.2, interrupts=0.8, ours=2), False, id="softirqs in ours"),
        pytest.param(after(processes=0.9, idle=1.9, ours=0.1), False, id="in step with the tick"),
        pytest.param(after(0.02, processes=0.03, steal=0.01), False, id="rounding in a short one"),
        pytest.param(after(), False, id="a kernel that counts nothing"),
    ],
)
def test_judges_a_round(end, disturbed):
    assert end.since(START).too_much == disturbed
    assert end.since(START).others >= 0


def test_reads_only_the_cpus_that_it_may_use():
    stat = (
        "cpu  301 30 60 900 9 3 6 91 50 0\n"
        "cpu0 100 10 20 300 3 1 2 30 50 0\n"
        "cpu1 200 20 40 600 6 2 4 60 0 0\n"
        "intr 1 2\n"
    )

    def totals(cpus):
        reading = Reading.parse(stat, cpus, clock=0, ours=0)
        return reading.processes, reading.interrupts, reading.idle, reading.steal

    assert totals({1}) == pytest.approx((2.6, 0.06, 6.06, 0.6))
    assert totals({0, 1}) == pytest.approx((3.91, 0.09, 9.09, 0.91))


def run_rounds(ends, runs, most_repeats):
    """Case a gives the round's number and b its negative, so no choice by result suits both."""
    readings = iter([reading for end in ends for reading in (START, end)])
    up, down = itertools.count(1), itertools.count(-1, -1)
    cases = {"a": Plain(lambda: {"rate": next(up)}), "b": Plain(lambda: {"rate": next(down)})}
    results = alternate(cases, runs, most_repeats, lambda: next(readings))
    assert next(readings, None) is None
    assert results.values["b", "rate"] == [-number for number in results.values["a", "rate"]]
    return results


@pytest.mark.parametrize(
    ("steals", "most_repeats", "kept"),
    [
        pytest.param([0, 0, 0, 0], 3, [2, 3, 4], id="calm"),
        pytest.param([1, 0, 0, 0], 3, [2, 3, 4], id="the first is not made up for"),
        pytest.param([0, 0, 1, 0, 1, 0], 3, [2, 4, 6], id="until enough are calm"),
        pytest.param([0, 0.2, 0.9, 0.3, 0.8, 0.4, 0.7], 3, [2, 4, 6], id="bounded"),
        pytest.param([1, 1, 1, 1], 0, [2, 3, 4], id="no repeats allowed"),
    ],
)
def test_keeps_the_calmest_rounds(steals, most_repeats, kept):
    results = run_rounds(map(stolen, steals), 4, most_repeats)
    assert results.values["a", "rate"] == kept
    assert results.repeats == len(steals) - 4


def report_on(folder, ends):
    report = Report(folder, "Title", {})
    report.keep(run_rounds(ends, 4, 1))
    report.ministat(["a", "b"])
    return (folder / "report.md").read_text()


def test_reports_a_repeat_and_saves_every_round(tmp_path):
    text = report_on(tmp_path, [CALM, after(processes=1.8, ours=1, steal=0.2), CALM, CALM, CALM])
    assert "repeated because of disturbance: 1." in text and "WARNING" not in text
    rows = [line.split() for line in (tmp_path / "samples/rounds.txt").read_text().splitlines()]
    assert rows[2] == ["2", "1.000", "0.200", "0.800", "yes", "no"]
    assert [row[-1] for row in rows] == ["kept", "no", "no", "yes", "yes", "yes"]


def test_warns_under_the_verdict_if_the_machine_stayed_busy(tmp_path):
    text = report_on(tmp_path, [CALM, stolen(0.6), stolen(0.9), CALM, CALM])
    assert "steal time was 20% of a CPU" in text
    assert "too busy to judge. 1 of the 3 rounds" in text.rpartition("```")[2]


def python(code):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    return subprocess.Popen([sys.executable, "-c", code], cwd=ROOT, text=True, **pipes)


def run_child(code):
    return f"import subprocess, sys\nsubprocess.run([sys.executable, '-c', {code!r}])\n"


@pytest.mark.parametrize(
    "code",
    [BURN + WAIT, run_child(BURN + WAIT), run_child(BURN) + WAIT],
    ids=["child", "grandchild", "reaped grandchild"],
)
def test_a_descendant_counts_as_ours_once_alive_or_reaped(code):
    start = own_cpu_seconds()
    with python(code) as child:
        child.stdout.readline()
        alive = own_cpu_seconds() - start
        child.communicate("\n")
    reaped = own_cpu_seconds() - start
    assert alive > 0.9 * HOG_SECONDS
    assert 0 <= reaped - alive < 0.5 * HOG_SECONDS


def test_sees_a_hog_that_is_not_its_descendant():
    observe = (
        "from bench.driver.disturbance import take_reading\n"
        f"start = take_reading()\n{WAIT}"
        "seen = take_reading().since(start)\n"
        "print(seen.others + seen.steal)\n"
    )
    with python(observe) as observer:
        observer.stdout.readline()
        with python(BURN + WAIT) as hog:
            hog.stdout.readline()
            assert cpu_seconds(hog.pid) >= HOG_SECONDS
            hog.communicate("\n")
        assert float(observer.communicate("\n")[0]) > 0.6 * HOG_SECONDS
