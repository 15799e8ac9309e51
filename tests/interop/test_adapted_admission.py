"""What the users of its host can do to a router under xipc_run."""

import os
import signal

import pytest

from tests.interop.adapted import XIPC_RUN
from tests.interop.managed_router import PATIENCE, ManagedRouter
from tests.interop.router_configs import configuration, exported
from tests.support.hosts import Network
from tests.support.puppet import Puppet
from tests.support.rig import BUILD_DIR, eventually
from tests.support.users import Users, finder_answers, uid_of

ROUTES = set(exported(1, "bgp"))
REFUSAL = f"uid {uid_of('stranger')} is not admitted"
SHOW_ROUTES = "show route table ipv4 unicast static"
ADD_ROUTE = (
    "rib/rib/0.1/add_route4?protocol:txt=static&unicast:bool=true&multicast:bool=false"
    "&network:ipv4net=10.66.0.0/16&nexthop:ipv4=10.1.0.2&metric:u32=1&policytags:list=:u32=0"
)


class SharedRouter(ManagedRouter):
    def __init__(self, rig, stock, xorp_root):
        self.network = Network(rig, 4)
        super().__init__(rig, self.network, stock, xorp_root)
        self.add_stub_link("wire")
        self.add_stub_link("lan")
        self.users = Users(rig, self, self)
        self.shared_launcher = self.users.build / XIPC_RUN.relative_to(BUILD_DIR)
        self.dir.chmod(0o755)
        # xorpsh and the manager meet in these, and pytest keeps XORP's root to itself.
        self.set_up("chmod", "1777", "/tmp", "/var/tmp")
        self.set_up("mkdir", self.users.dir / "xorp")
        self.set_up("mount", "--bind", xorp_root, self.users.dir / "xorp")
        self.set_up("chmod", "755", self.users.dir / "xorp")
        self.env["XORP_ROOT"] = str(self.users.dir / "xorp")

    def boot_with_routes(self, *options):
        self.boot(configuration(1, ["bgp"]), *options)
        self.wait_until_configured()
        self.wait_for(lambda: set(self.kernel_routes()) >= ROUTES, "its routes")

    def xorpsh_as(self, user, *commands, adapted):
        launcher = [self.shared_launcher] if adapted else []
        words = [word for command in commands for word in ("-c", command)]
        # XORP opens standard error again for its log, so that must be a pipe of the user's own.
        own_pipe = ["bash", "-o", "pipefail", "-c", '"$@" 2>&1 | cat', "bash"]
        login = self.users.login(user, *own_pipe, *launcher)
        return login.run(self._stock("xorpsh"), "-e", *words, timeout=PATIENCE)

    def finder_ports(self):
        return self.run("/bin/sh", "-c", "ss -Hltn").stdout.count(":19999 ")


@pytest.fixture
def router(rig, stock, xorp_root):
    return SharedRouter(rig, stock, xorp_root)


@pytest.mark.parametrize("family", ["x", "t"])
def test_a_stranger_cannot_end_the_manager_take_a_name_or_add_a_route(router, family):
    router.env["XORP_PF"] = family
    router.boot_with_routes()
    daemons = router.daemons()
    stranger = router.users.login("stranger")

    assert REFUSAL in stranger.run("xrl", "call", "finder", "shutdown").stderr
    assert REFUSAL in stranger.run("call_xrl", "-w20", ADD_ROUTE).stderr
    impostor = Puppet(stranger, "rib")
    eventually(lambda: REFUSAL in impostor.process.errors(), "the refusal")
    assert REFUSAL in router.log()

    assert router.run("xrl", "list").stdout.count("rib-") == 1
    assert router.daemons() == daemons
    assert set(router.kernel_routes()) == ROUTES
    assert router.users.login("member").run("call_xrl", "-w20", ADD_ROUTE).returncode == 0
    router.wait_for(lambda: "10.66.0.0/16" in router.kernel_routes(), "a member's route")


@pytest.mark.parametrize("family", ["x", "t"])
def test_xorpsh_works_for_root_and_members_and_tells_a_stranger_why_not(router, family):
    router.env["XORP_PF"] = family
    router.boot_with_routes()
    for number, (user, adapted) in enumerate(
        (user, adapted) for user in ("root", "member") for adapted in (False, True)
    ):
        shown = router.xorpsh_as(user, SHOW_ROUTES, "show interfaces", adapted=adapted)
        assert min(ROUTES) in shown.stdout, (user, adapted, shown.stdout)
        assert "wire/wire: Flags" in shown.stdout, (user, adapted, shown.stdout)
        route = f"10.9.{number}.0/24"
        change = f"set protocols static route {route} next-hop 10.1.0.2"
        router.xorpsh_as(user, "configure", change, "commit", adapted=adapted)
        router.wait_for(lambda route=route: route in router.kernel_routes(), f"{user}'s route")

    for adapted in (False, True):
        refused = router.xorpsh_as("stranger", SHOW_ROUTES, adapted=adapted)
        assert (refused.returncode, REFUSAL in refused.stdout) == (1, True), refused.stdout


def test_the_programs_behind_the_other_show_commands_work_for_a_member(router, stock):
    router.env["XORP_PF"] = "x"
    router.boot(configuration(1, ["ospf", "rip", "bgp"]))
    router.wait_until_configured()
    programs = {
        "rib_show_distances ribin ipv4 unicast": "Administrative distance",
        "print_peers show bgp peers": "Peer 1: local",
        "print_routes -4 -u": "Status Codes",
        "rip_show_stats rip": "Status: enabled",
    }
    for command, expected in programs.items():
        name, *words = command.split()
        for launcher in ([], [router.shared_launcher]):
            shown = router.users.login("member", *launcher).run(stock(name), *words)
            # On a busy machine, stock print_routes often aborts in XORP's heap of timers.
            assert expected in shown.stdout or (not launcher and "Heap::pop_obj" in shown.stderr), (
                shown
            )


def test_an_adapted_daemon_does_not_believe_a_strangers_finder(router, stock):
    impostor = router.users.login("stranger").start_finder()
    daemon = router.start(stock("xorp_rib"), prefix=router.launcher)
    daemon.wait(PATIENCE)
    assert f"is not trusted: {REFUSAL}" in daemon.errors()
    assert "register_finder_client" not in impostor.errors()


def test_a_killed_manager_leaves_its_port_free_and_no_stranger_gains_by_that(router):
    router.boot_with_routes()
    os.kill(router.daemons()["xorp_rtrmgr"], signal.SIGKILL)
    eventually(lambda: router.finder_ports() == 0, "the port to be free")
    assert "xorp_rib" in router.daemons()

    impostor = router.users.login("stranger").start_finder()
    assert "is not trusted" in router.run("xrl", "list").stderr
    assert "register_finder_client" not in impostor.errors()
    assert set(router.kernel_routes()) == ROUTES


def test_the_managers_options_say_where_it_listens_and_which_hosts_it_admits(rig, router):
    hosts = {}
    for number in (2, 3, 9):
        host = router.network.add_host()
        router.network.hub.ip(
            f"link add to{number} netns {router.pid} type veth peer name end netns {host.pid}"
        )
        for end, name, last in ((router, f"to{number}", 1), (host, "end", 2)):
            end.ip(f"address add 198.51.{number}.{last}/24 dev {name}")
            end.ip(f"link set {name} up")
        hosts[number] = Users(rig, host)
    listening = [word for number in hosts for word in ("-i", f"198.51.{number}.1")]
    router.boot(configuration(1, []), *listening, "-a", "198.51.2.2", "-n", "198.51.3.0/24")
    router.wait_until_configured()

    def is_served(users, user, number):
        with users.connect(user, f"198.51.{number}.1", 19999) as client:
            return finder_answers(client)

    assert [is_served(hosts[number], "stranger", number) for number in hosts] == [True, True, False]
    assert is_served(router.users, "member", 3)
    assert not is_served(router.users, "stranger", 3)


@pytest.mark.parametrize("address", ["unix:{}/finder", "::1"], ids=["socket", "ipv6"])
def test_the_manager_listens_only_where_the_variable_says(rig, router, address):
    router.env["XORP_FINDER_SERVER_ADDRESS"] = address.format(rig.runtime_dir)
    with router.users.listen("stranger", "127.0.0.1", 19999):
        router.boot_with_routes()
    assert router.finder_ports() == (address == "::1")
    assert "XORP_FINDER_SERVER_ADDRESS" not in router.log()
    assert min(ROUTES) in router.xorpsh_as("member", SHOW_ROUTES, adapted=True).stdout
    assert "add it to the group xorp" in router.users.login("stranger").run("xrl", "list").stderr
