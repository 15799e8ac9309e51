"""One router and its neighbour, with what should be true of the router and how far it is."""

import contextlib
import os
import re
import signal
import time
from pathlib import Path

from tests.interop.differential import bird, routes
from tests.interop.differential.features import FEATURES, configuration_of, programs_of
from tests.interop.managed_router import ManagedRouter
from tests.support.hosts import Network

BOOT_SECONDS = 240
_ENDINGS = re.compile(r'(xorp_\w+)": (?:exited with )?(exit status \d+|terminated with signal \d+)')


class Site:
    """A scenario acts on it, and changes the `wanted_` members to what would be ideal then."""

    def __init__(self, rig, stock, xorp_root, adapted):
        network = Network(rig, 4)
        self.router = ManagedRouter(rig, network, stock, xorp_root, adapted)
        self.router.env.pop("XORP_PF")
        self.peer = bird.Bird(rig, network)
        ends = [f"name wire netns {host.pid}" for host in (self.router, self.peer)]
        network.hub.ip(f"link add {ends[0]} type veth peer {ends[1]}")
        self.peer.ip("address add 192.0.2.2/24 dev wire")
        self.peer.ip("address add 2001:db8::2/64 dev wire nodad")
        self.router.set_up(
            "sysctl", "-q", "net.ipv6.conf.wire.accept_dad=0", "net.ipv4.ip_forward=0"
        )
        for host in (self.router, self.peer):
            host.ip("link set wire up")
        self.router.add_stub_link("lan")

        self.wanted_routes = {protocol: set() for protocol in routes.BLOCKS}
        self.wanted_programs = set()
        self.wanted_endings = set()
        self.noted_faults = set()
        self._sizes = {}
        self._announced = {}
        self._generation = 0

    def boot(self, features, bgp_routes=10):
        self.wanted_programs = programs_of(features)
        self.wanted_routes["static"] = {0} if "static" in features else set()
        self._sizes = {name: 10 for name in bird.PROTOCOLS if name in features}
        if "bgp4" in features:
            self._sizes["bgp4"] = bgp_routes
        self.change_routes()
        self.router.boot(configuration_of(features))

        def has_logged(text):
            return self.router.manager.poll() is not None or text in self.router.log()

        self.wait(lambda: has_logged("No more tasks to run"), BOOT_SECONDS)
        # Routes in a transaction that has failed are never sent again.
        self.wait(lambda: self.has_routes() or has_logged("Failed to commit transaction"), 90)
        if not has_logged("No more tasks to run"):
            self.noted_faults.add("its first commit did not end")
        for switch in filter(None, (FEATURES[name].switch for name in features)):
            if self.router.run("/bin/cat", f"/proc/sys/net/{switch}").stdout != "1\n":
                self.noted_faults.add(f"{switch} is off")

    def change_routes(self):
        """The peer withdraws half of each protocol's routes, and announces as many new ones."""
        for protocol, size in self._sizes.items():
            first = self._generation * size // 2
            self._announced[protocol] = set(range(first, first + size))
        self._generation += 1
        self.wanted_routes |= self._announced
        if self._announced:
            self.peer.announce(self._announced)

    def want_no_routes_of(self, *protocols):
        self.wanted_routes |= {protocol: set() for protocol in protocols}

    def send(self, program, number):
        os.kill(self.router.daemons()[program], number)

    @contextlib.contextmanager
    def stopped(self, program):
        pid = self.router.daemons()[program]
        os.kill(pid, signal.SIGSTOP)
        try:
            yield
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGCONT)
            # nsenter stops whenever its child does.
            self.router.manager.send_signal(signal.SIGCONT)

    def commit(self, *commands):
        done = self.router.xorpsh("configure", *commands, "commit", timeout=BOOT_SECONDS)
        if done.returncode != 0 or "ERROR" in done.stdout or "Commit Failed" in done.stdout:
            self.noted_faults.add(f"a commit failed: {commands[0]}")

    @staticmethod
    def wait(condition, seconds):
        """It looks seldom, since many sites share the machine."""
        deadline = time.monotonic() + seconds
        while not condition() and time.monotonic() < deadline:
            time.sleep(1)

    def settle(self, seconds=90):
        """Gives the router that long to become ideal, and keeps what it falls short by."""
        self.wait(lambda: self.has_routes() and not self._wrong_programs(), seconds)
        self.noted_faults |= self.faults()

    def kernel_routes(self):
        return routes.in_kernel(self.router.pid)

    def faults(self):
        """How the kernel's table, the living programs and the ends of the others are not ideal."""
        table = self.kernel_routes()
        wrong_routes = {
            f"the kernel's {protocol} routes are wrong"
            for protocol, wanted in self.wanted_routes.items()
            if table[protocol] != wanted
        }
        bad_ends = {f"{name}: {end}" for name, end in self._endings() - self.wanted_endings}
        return self.noted_faults | wrong_routes | self._wrong_programs() | bad_ends

    def has_routes(self):
        return self.kernel_routes() == self.wanted_routes

    def _wrong_programs(self):
        living = {
            name
            for folder in Path(f"/proc/{self.router.pid}/root/proc").glob("[0-9]*")
            if (name := _program_in(folder)).startswith("xorp_")
        }
        gone = {f"{name} has gone" for name in self.wanted_programs - living}
        return gone | {f"{name} lives on" for name in living - self.wanted_programs}

    def _endings(self):
        endings = set(_ENDINGS.findall(self.router.log()))
        if status := self.router.manager.poll():
            end = f"exit status {status}" if status > 0 else f"terminated with signal {-status}"
            endings.add(("xorp_rtrmgr", end))
        return endings


def _program_in(folder):
    try:
        return (folder / "exe").readlink().name
    except OSError:
        return ""
