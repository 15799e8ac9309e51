"""A whole router: xorp_rtrmgr and the real FEA, in a sandbox."""

import os
import re
import signal
from pathlib import Path

from tests.interop.adapted import XIPC_RUN
from tests.interop.sandbox import Sandbox
from tests.support.hosts import Network
from tests.support.rig import eventually

PATIENCE = 120


class ManagedRouter(Sandbox):
    def __init__(self, rig, network, stock, xorp_root, adapted=True):
        super().__init__(rig, network, visible=[xorp_root])
        self._stock = stock
        self.launcher = [XIPC_RUN] if adapted else []
        self._log = self.dir / "manager.log"
        self._log.touch()
        self.env |= {"XORP_ROOT": str(xorp_root), "XORP_PF": "s" if adapted else "x"}

        # Only members of this group may configure. A user namespace maps no id but 0.
        (self.dir / "group").write_text("root:x:0:\nxorp:x:0:root\n")
        self.set_up("mount", "--bind", self.dir / "group", "/etc/group")
        # The manager may read these for entropy.
        if Path("/etc/shadow").exists():
            self.set_up("mount", "--bind", "/dev/null", "/etc/shadow")
        if Path("/etc/ssh").exists():
            self.set_up("mount", "-t", "tmpfs", "hidden", "/etc/ssh")

    def add_stub_link(self, name):
        """A link that is up and leads nowhere."""
        self.ip(f"link add name {name} up type veth peer name {name}_end")
        self.ip(f"link set {name}_end up")

    def boot(self, configuration, *options):
        path = self.dir / "router.conf"
        path.write_text(configuration)
        arguments = [*options, "-l", self._log, "-b", path]
        self.manager = self.start(self._stock("xorp_rtrmgr"), *arguments, prefix=self.launcher)

    def log(self):
        return self._log.read_text(errors="replace") + self.manager.errors()

    def wait_for(self, probe, what):
        def holds():
            assert not self.manager.poll(), f"the manager ended with {self.manager.returncode}"
            return probe()

        try:
            return eventually(holds, what, PATIENCE)
        except AssertionError:
            print(self.log())
            raise

    def wait_until_configured(self):
        self.wait_for(lambda: "No more tasks to run" in self.log(), "the first commit")

    def xorpsh(self, *commands, options=(), **more):
        arguments = [word for command in commands for word in ("-c", command)]
        return self.run(self._stock("xorpsh"), *options, *arguments, prefix=self.launcher, **more)

    def daemons(self):
        """The pid of the manager and of each module, by program."""
        return {name: pid for pid, name in self.processes().items() if name.startswith("xorp_")}

    def kernel_routes(self):
        """The gateway of each of the kernel's routes that has one."""
        table = self.run("/bin/sh", "-c", "ip -4 route").stdout
        return dict(re.findall(r"^(\S+) via (\S+)", table, re.MULTILINE))

    def terminate(self):
        os.kill(self.daemons()["xorp_rtrmgr"], signal.SIGTERM)

    def deaths_by_signal(self):
        """Each is a module's program and the signal, as the manager logged them."""
        return set(re.findall(r'(xorp_\w+)": terminated with signal (\d+)', self.log()))


def new_router(rig, stock, xorp_root, adapted=True):
    router = ManagedRouter(rig, Network(rig, 4), stock, xorp_root, adapted)
    router.add_stub_link("wire")
    router.add_stub_link("lan")
    return router
