"""XORP's daemons without the manager. The dummy FEA leaves this machine's routes alone."""

from tests.interop.adapted import under_xipc_run
from tests.support.feeding import NEXTHOP
from tests.support.rig import eventually

NO_ROUTE = "0.0.0.0"
_TABLE = "protocol:txt=static&unicast:bool=true&multicast:bool=false"
TEST_ADDRESS = "10.5.0.1"
TEST_ROUTE = (
    f"rib/rib/0.1/add_route4?{_TABLE}&network:ipv4net=10.5.0.0/16&nexthop:ipv4={NEXTHOP}"
    "&metric:u32=1&policytags:list=:u32=0"
)


class DummyRouter:
    """A RIB beside the dummy FEA, with one interface on 192.0.2.0/24 and 2001:db8::/64."""

    def __init__(self, rig, stock, adapted=(), families="x"):
        """`adapted` names the targets, and "call_xrl", that run under xipc_run on `families`."""
        self.rig = rig
        self.stock = stock
        self._options = {name: under_xipc_run(families) for name in adapted}
        self.fea = self.start(stock("xorp_fea_dummy"), "fea")
        self.rib = self.start(stock("xorp_rib"), "rib")

    def ask(self, *xrls):
        calls = (f"finder://{xrl}" for xrl in xrls)
        return self.rig.run(self.stock("call_xrl"), *calls, **self._options_of("call_xrl"))

    def call(self, *xrls):
        result = self.ask(*xrls)
        assert result.returncode == 0, result.stdout + result.stderr
        return [line.partition("=")[2] for line in result.stdout.splitlines()]

    def start(self, program, target):
        def is_ready():
            assert daemon.poll() is None, daemon.errors()
            return self.ask(f"{target}/common/0.1/get_status").stdout.startswith("status:u32=3&")

        daemon = self.rig.start(program, **self._options_of(target))
        eventually(is_ready, f"{target} to reach status 3", seconds=60)
        return daemon

    def add_interface(self):
        """In the FEA, from which this RIB and any later one learn it."""
        [number] = self.call("fea/ifmgr/0.1/start_transaction")
        interface = f"tid:u32={number}&ifname:txt=eth0"
        vif = f"{interface}&vif:txt=eth0"
        steps = [
            f"create_interface?{interface}",
            f"set_interface_enabled?{interface}&enabled:bool=true",
            f"create_vif?{vif}",
            f"set_vif_enabled?{vif}&enabled:bool=true",
        ]
        for version, address, length in [(4, "192.0.2.254", 24), (6, "2001:db8::fe", 64)]:
            where = f"{vif}&address:ipv{version}={address}"
            steps += [
                f"create_address{version}?{where}",
                f"set_prefix{version}?{where}&prefix_len:u32={length}",
                f"set_address_enabled{version}?{where}&enabled:bool=true",
            ]
        steps.append(f"commit_transaction?tid:u32={number}")
        self.call(*(f"fea/ifmgr/0.1/{step}" for step in steps))
        eventually(
            lambda: not {NO_ROUTE, "::"} & set(self.look_up(NEXTHOP, "2001:db8::1")),
            "the RIB to learn the interface",
        )

    def look_up(self, *addresses):
        def xrl(address):
            version = 6 if ":" in address else 4
            arguments = f"addr:ipv{version}={address}&unicast:bool=true&multicast:bool=false"
            return f"rib/rib/0.1/lookup_route_by_dest{version}?{arguments}"

        return self.call(*map(xrl, addresses))

    def forwards(self, address):
        """Whether the FEA has a route to it."""
        return self.ask(f"fea/fti/0.2/lookup_route_by_dest4?dst:ipv4={address}").returncode == 0

    def add_rib_table(self):
        """Makes the table that TEST_ROUTE is for."""
        self.call(
            f"rib/rib/0.1/add_igp_table4?{_TABLE}&target_class:txt=fea&target_instance:txt=fea"
        )

    def _options_of(self, name):
        return self._options.get(name, {"env": {"XORP_PF": "x"}})
