"""An adapted FEA that is called after it has freed its data plane."""

import json
import os
import signal
import subprocess

import pytest

from tests.interop.managed_router import new_router
from tests.interop.router_configs import configuration
from tests.support.rig import eventually

CONNECTION_LOST, TIMED_OUT = 210, 211
START = "redist_transaction4/0.1/start_transaction"
LATE_CALLS = {
    "commit": "redist_transaction4/0.1/commit_transaction?tid:u32={tid}",
    "lookup": "fti/0.2/lookup_route_by_dest4?dst:ipv4=127.0.0.1",
}


class Caller:
    def __init__(self, router, patience):
        words = ["--json", "-k", "-w", patience, "-f"]
        self._process = router.start("call_xrl", *words, stdin=subprocess.PIPE)
        self._sent = 0

    def send(self, method):
        self._process.stdin.write(f"fea/{method}\n".encode())
        self._process.stdin.flush()
        self._sent += 1

    def reply(self):
        lines = eventually(lambda: self._process.output().splitlines()[self._sent - 1 :], "a reply")
        return json.loads(lines[0])

    def call(self, method):
        self.send(method)
        return self.reply()


@pytest.mark.parametrize("kind", LATE_CALLS)
@pytest.mark.parametrize("told_by", ["signal", "call"])
def test_a_late_call_waits_until_the_fea_has_gone(rig, stock, xorp_root, told_by, kind):
    router = new_router(rig, stock, xorp_root)
    router.boot(configuration(1, []))
    router.wait_until_configured()
    pids = router.daemons()
    patient, hasty = Caller(router, "0"), Caller(router, "3")

    def new_call():
        return LATE_CALLS[kind].format(**patient.call(START)["values"])

    # These resolve the methods while the finder answers. A shutdown that is refused ends nothing.
    assert not patient.call("common/0.1/shutdown?wrong:u32=0")["ok"]
    assert hasty.call("common/0.1/get_status")["ok"]
    patient.call(new_call())
    hasty.call(new_call())
    late_calls = new_call(), new_call()

    # The FEA cannot finish before its finder answers.
    os.kill(pids["xorp_rtrmgr"], signal.SIGSTOP)
    if told_by == "signal":
        os.kill(pids["xorp_fea"], signal.SIGTERM)
    else:
        assert patient.call("common/0.1/shutdown")["ok"]
    patient.send(late_calls[0])
    assert hasty.call(late_calls[1])["error"]["code"] == TIMED_OUT
    assert hasty.call("common/0.1/get_status")["ok"]

    os.kill(pids["xorp_rtrmgr"], signal.SIGCONT)
    assert patient.reply()["error"]["code"] == CONNECTION_LOST
