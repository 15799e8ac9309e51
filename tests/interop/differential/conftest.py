"""Runs sites side by side, since a router spends most of a scenario waiting."""

import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import pytest

from tests.interop.differential.router_site import Site
from tests.support.rig import Rig


@dataclass(frozen=True)
class Outcome:
    faults: set[str]
    log: str


class Runner:
    def __init__(self, pool, stock, xorp_root):
        self._pool = pool
        self._stock = stock
        self._xorp_root = xorp_root

    def start(self, scenario, adapted):
        """Returns a future for the Outcome of `scenario(site)`."""
        return self._pool.submit(self._run, scenario, adapted)

    def _run(self, scenario, adapted):
        with Rig() as rig:
            site = Site(rig, self._stock, self._xorp_root, adapted)
            scenario(site)
            faults = site.faults()
            return Outcome(faults, site.router.log() if faults else "")


@pytest.fixture(scope="module")
def runner(stock, xorp_root):
    jobs = int(os.environ.get("XIPC_INTEROP_JOBS") or 16 * len(os.sched_getaffinity(0)))
    pool = ThreadPoolExecutor(jobs)
    yield Runner(pool, stock, xorp_root)
    pool.shutdown(cancel_futures=True)
