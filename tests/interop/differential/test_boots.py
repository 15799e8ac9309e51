"""A router under xipc_run boots every time, and ends up with its programs and routes."""

import contextlib
import os
import subprocess

import pytest

from tests.interop.differential.features import FEATURES

BOOTS = 100 if os.environ.get("XIPC_INTEROP_LONG") else 5


@contextlib.contextmanager
def busy_machine():
    """Two processes spin for each CPU, until this ends or an hour has passed."""
    command = ["timeout", "3600", "sh", "-c", "while :; do :; done"]
    spinners = [subprocess.Popen(command) for _ in range(2 * len(os.sched_getaffinity(0)))]
    try:
        yield
    finally:
        for spinner in spinners:
            spinner.terminate()
            spinner.wait()


@pytest.fixture(scope="module", params=["quiet", "busy"])
def outcomes(request, runner):
    """Boots all the configurations that were selected for this load, on stock and adapted."""
    selected = [item for item in request.session.items if item.module is request.module]
    choices = [item.callspec.params for item in selected]
    features = [choice["feature"] for choice in choices if choice["outcomes"] == request.param]

    def start(feature):
        return [runner.start(lambda site: site.boot([feature]), side) for side in (False, True)]

    with busy_machine() if request.param == "busy" else contextlib.nullcontext():
        yield {feature: [start(feature) for _ in range(BOOTS)] for feature in features}


@pytest.mark.parametrize("feature", FEATURES)
def test_no_boot_fails(outcomes, feature):
    stock, adapted = (
        [outcome for future in side if (outcome := future.result()).faults]
        for side in zip(*outcomes[feature], strict=True)
    )
    print(f"failed boots in {BOOTS}: stock {len(stock)}, adapted {len(adapted)}")
    assert [outcome.faults for outcome in adapted] == [], adapted[0].log
