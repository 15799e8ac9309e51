"""XORP's BGP, RIB and FEA, configured as a router with one interface and one peer."""

import contextlib
import socket
import time
from collections.abc import Callable, Iterator
from typing import cast

from ..errors import BenchError
from ..finder import Finder
from ..inspection import check_adapted, runs_on_libxipc
from ..interruptions import interruptions
from ..lab import Lab
from ..network_namespace import add_link, enter_network_namespace
from ..processes import Process
from ..xrl_atoms import boolean, ipv4, txt, u32, unpack_payload
from ..xrl_caller import XrlCaller
from .bgp_messages import Prefix
from .forwarding import Forwarding
from .kernel_table import KernelTable
from .peer import PEER_ADDRESS, accept_session, send_updates
from .sides import Side
from .table import COVER, COVER_UPDATE, NEXT_HOP, PEER_AS

# By target, in the order in which they start.
PROGRAMS = {"fea": "xorp_fea", "rib": "xorp_rib", "bgp": "xorp_bgp"}

_OWN_AS = 65000
_LOOPBACK = "127.0.0.1"
_INTERFACE = "dc0"
_ADDRESS = socket.inet_aton("10.0.0.1")
_SUBNET = Prefix(socket.inet_aton("10.0.0.0"), 24)
_PROC_NOT_READY, _PROC_READY = 2, 3  # BGP is "not ready" until it has been configured.
_START_SECONDS = 60.0
# A wait looks again after this share of its length so far, which bounds its error and its cost.
_POLL_SHARE, _SHORTEST_POLL_SECONDS = 0.01, 0.005


class Router:
    """Runs only inside `running`."""

    def __init__(self, lab: Lab, side: Side, cleanup: contextlib.ExitStack) -> None:
        self._lab = lab
        self._side = side
        self._cleanup = cleanup
        self._finder = Finder(lab, side.xorp)
        cleanup.callback(self._finder.stop)
        self.daemons: dict[str, Process] = {}
        self._callers = {target: XrlCaller(self._finder, target) for target in PROGRAMS}
        cleanup.callback(self.hang_up)
        self.forwarding: KernelTable | Forwarding = (
            KernelTable() if side.has_real_fea else Forwarding(self._callers["fea"])
        )

    @classmethod
    @contextlib.contextmanager
    def running(cls, lab: Lab, side: Side) -> Iterator["Router"]:
        """Yields once a first route has gone from the peer to the end of its journey.

        The driver moves into a new network for it, so an earlier router can no longer be called.
        """
        enter_network_namespace()
        if side.has_real_fea:
            add_link(_INTERFACE)
        with contextlib.ExitStack() as cleanup:
            router = cls(lab, side, cleanup)
            try:
                router._start()
                yield router
            except (BenchError, OSError):
                router.check_running()  # A daemon's last words say more than a closed socket.
                raise

    @property
    def finder_settings(self) -> dict[str, str]:
        return self._finder.settings

    def send(self, updates: bytes, arrived: Callable[[], bool], seconds: float) -> None:
        """Gives BGP the updates, and waits until they have `arrived`."""
        send_updates(self.session, updates, seconds)
        self._wait_for("the last UPDATE to arrive", arrived, seconds)

    def check_running(self) -> None:
        for daemon in self.daemons.values():
            daemon.check_running()

    def check_side(self) -> None:
        """Fails unless the daemons run, and pass routes on, as their side says."""
        if self._side.launcher:
            check_adapted(self._finder, "bgp", "rib", self._side.family)
            check_adapted(self._finder, "rib", "fea", self._side.family)
        elif any(runs_on_libxipc(self._finder, target) for target in PROGRAMS):
            raise BenchError("a daemon that should be stock runs on libxipc")

    def hang_up(self) -> None:
        """Closes the driver's own XRL connections. The BGP session stays."""
        for caller in self._callers.values():
            caller.close()

    def _start(self) -> None:
        settings = {
            **self._finder.settings,
            **self._lab.family_settings(self._side.family),
            # Its own, so that no router has to sweep up the sockets of those before it.
            "XIPC_RUNTIME_DIR": str(self._lab.new_folder()),
        }
        for target, name in PROGRAMS.items():
            is_dummy = target == "fea" and not self._side.has_real_fea
            program = self._side.xorp.program("xorp_fea_dummy" if is_dummy else name)
            daemon = self._lab.start([program], settings, launcher=self._side.launcher)
            self._cleanup.callback(daemon.stop)
            self.daemons[target] = daemon
            self._finder.wait_for(f"finder://{target}/common/0.1/get_status", daemon)
        self._add_interface()
        self._wait_for("the connected route", self._rib_has_subnet)
        self._wait_for("BGP to find the RIB", self._bgp_has_started)
        self.session = self._cleanup.enter_context(self._add_peer())
        send_updates(self.session, COVER_UPDATE, _START_SECONDS)
        self._wait_for("the first route", lambda: self.forwarding.has(COVER))

    def _wait_for(
        self, what: str, condition: Callable[[], bool], seconds: float = _START_SECONDS
    ) -> None:
        start = time.monotonic()
        while not condition():
            self.check_running()
            waited = time.monotonic() - start
            if waited > seconds:
                raise BenchError(f"waited {seconds:.0f} s in vain for {what}")
            interruptions.sleep(max(_SHORTEST_POLL_SECONDS, _POLL_SHARE * waited))

    def _rib_has_subnet(self) -> bool:
        question = (ipv4("addr", NEXT_HOP), boolean("unicast", True), boolean("multicast", False))
        reply = self._callers["rib"].call("rib/0.1/lookup_route_by_dest4", *question)
        return ipv4("nexthop", bytes(4)) not in reply

    def _bgp_has_started(self) -> bool:
        status = unpack_payload(self._callers["bgp"].call("common/0.1/get_status"))["status"]
        return status in (_PROC_NOT_READY, _PROC_READY)

    def _add_interface(self) -> None:
        fea = self._callers["fea"]
        started = unpack_payload(fea.call("ifmgr/0.1/start_transaction"))
        transaction = u32("tid", cast(int, started["tid"]))
        interface = (transaction, txt("ifname", _INTERFACE))
        vif = (*interface, txt("vif", _INTERFACE))
        address = (*vif, ipv4("address", _ADDRESS))
        enabled = boolean("enabled", True)
        fea.call("ifmgr/0.1/create_interface", *interface)
        fea.call("ifmgr/0.1/set_interface_enabled", *interface, enabled)
        fea.call("ifmgr/0.1/create_vif", *vif)
        fea.call("ifmgr/0.1/set_vif_enabled", *vif, enabled)
        fea.call("ifmgr/0.1/create_address4", *address)
        fea.call("ifmgr/0.1/set_prefix4", *address, u32("prefix_len", _SUBNET.length))
        fea.call("ifmgr/0.1/set_address_enabled4", *address, enabled)
        fea.call("ifmgr/0.1/commit_transaction", transaction)

    def _add_peer(self) -> socket.socket:
        bgp = self._callers["bgp"]
        bgp.call(
            "bgp/0.3/local_config",
            txt("as", str(_OWN_AS)),
            ipv4("id", _ADDRESS),
            boolean("use_4byte_asnums", False),
        )
        with socket.create_server((_LOOPBACK, 0)) as placeholder:
            own_port = placeholder.getsockname()[1]
        with socket.create_server((PEER_ADDRESS, 0)) as listener:
            peer = (
                txt("local_ip", _LOOPBACK),
                u32("local_port", own_port),
                txt("peer_ip", PEER_ADDRESS),
                u32("peer_port", listener.getsockname()[1]),
            )
            details = (txt("as", str(PEER_AS)), ipv4("next_hop", _ADDRESS), u32("holdtime", 0))
            unicast = (txt("parameter", "MultiProtocol.IPv4.Unicast"), boolean("toggle", True))
            bgp.call("bgp/0.3/add_peer", txt("local_dev", ""), *peer, *details)
            bgp.call("bgp/0.3/set_parameter", *peer, *unicast)
            bgp.call("bgp/0.3/enable_peer", *peer)
            return accept_session(listener)
