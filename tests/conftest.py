import signal

import pytest

from tests.repo.prefix import prefix  # noqa: F401
from tests.support.rig import Rig

# Each worker would install the tree again, or start every router of the differential suite.
MADE_BY_ONE_WORKER = ("prefix", "runner")

# The programs under test would inherit what nohup or a shell's `&` ignores, and leave it so.
for number in (signal.SIGINT, signal.SIGHUP):
    if signal.getsignal(number) == signal.SIG_IGN:
        signal.signal(number, lambda *_: None)


@pytest.fixture
def rig():
    with Rig() as new_rig:
        yield new_rig


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """The users of a costly fixture share a worker. Those of the installed tree go first."""
    items.sort(key=lambda item: "prefix" not in item.fixturenames)
    for item in items:
        for name in MADE_BY_ONE_WORKER:
            if name in item.fixturenames:
                item.add_marker(pytest.mark.xdist_group(name))
