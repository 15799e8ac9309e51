"""In each scenario, a router under xipc_run has no fault that a stock one does not have."""

import os

import pytest

from tests.interop.differential import scenarios

HARMLESS = scenarios.HARMLESS | (
    scenarios.LONG_AND_HARMLESS if os.environ.get("XIPC_INTEROP_LONG") else {}
)
SCENARIOS = HARMLESS | scenarios.OTHERS
NO_BOOT = "it did not boot"
# XORP's daemons have races as they end, so one run does not show every fault that stock has.
MORE_STOCK_RUNS = 8


def after_a_boot(scenario):
    def run(site):
        site.boot(scenarios.EVERYTHING, scenarios.BGP_ROUTES)
        # Stock can lose its first routes, and would then be no measure for what follows.
        if not site.has_routes():
            site.peer.command("restart all")
            site.wait(site.has_routes, 90)
        if site.faults():
            site.noted_faults.add(NO_BOOT)
        else:
            scenario(site)

    return run


def excused_by(stock_outcomes):
    return set().union(*(run.faults for run in stock_outcomes if NO_BOOT not in run.faults))


@pytest.fixture(scope="module")
def outcomes(request, runner):
    """Starts all the scenarios that were selected, on stock and adapted."""
    selected = [item for item in request.session.items if item.module is request.module]
    names = [item.callspec.params["name"] for item in selected]
    return {
        name: [runner.start(after_a_boot(SCENARIOS[name]), adapted) for adapted in (False, True)]
        for name in names
    }


@pytest.mark.parametrize("name", SCENARIOS)
def test_the_adapted_router_does_as_well_as_stock(runner, outcomes, name):
    stock, adapted = (future.result() for future in outcomes[name])
    print(f"stock: {sorted(stock.faults)}\nadapted: {sorted(adapted.faults)}")
    worse = adapted.faults if name in HARMLESS else adapted.faults - excused_by([stock])
    if worse and name not in HARMLESS:
        again = [runner.start(after_a_boot(SCENARIOS[name]), False) for _ in range(MORE_STOCK_RUNS)]
        worse -= excused_by(future.result() for future in again)
        print(f"stock again: {[sorted(future.result().faults) for future in again]}")
    assert worse == set(), adapted.log
