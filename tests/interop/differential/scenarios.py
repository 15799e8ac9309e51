"""What befalls a router that runs every protocol. Each scenario is a function of its site."""

import contextlib
import signal
import time

from tests.interop.differential.features import FEATURES, KERNEL_ROUTES_MULTICAST, programs_of

EVERYTHING = [name for name in FEATURES if name != "multicast" or KERNEL_ROUTES_MULTICAST]
PROGRAMS = sorted(programs_of(EVERYTHING))
BGP_ROUTES = 2000

_PROTOCOLS_OF = {
    "xorp_bgp": ["bgp4", "bgp6"],
    "xorp_ospfv2": ["ospf"],
    "xorp_rip": ["rip"],
    "xorp_static_routes": ["static"],
}


def stop(site, program, seconds):
    """It is stopped in the middle of one change, misses a second, and is back for a third."""
    site.change_routes()
    with site.stopped(program):
        site.change_routes()
        time.sleep(seconds)
    site.settle(150)
    site.change_routes()
    site.settle(60)


def end(site, program, number):
    site.change_routes()
    site.send(program, number)
    site.change_routes()
    site.wanted_programs.remove(program)
    site.wanted_endings.add((program, f"terminated with signal {number:d}"))
    site.want_no_routes_of(*_PROTOCOLS_OF.get(program, []))
    # The manager stops the whole router when it is told to, or when a module is killed.
    if (program == "xorp_rtrmgr") == (number == signal.SIGTERM):
        site.wanted_programs.clear()
        site.want_no_routes_of(*site.wanted_routes)
    site.settle()


def end_bgp_while_the_rib_is_stopped(site):
    """BGP then ends with calls in flight, whose callbacks must not run."""
    with site.stopped("xorp_rib"):
        site.change_routes()
        time.sleep(2)
        site.send("xorp_bgp", signal.SIGTERM)
        time.sleep(2)
    site.wanted_programs.remove("xorp_bgp")
    site.want_no_routes_of("bgp4", "bgp6")
    site.settle()


def flap_link(site):
    for seconds_down in (0.1, 3, 12):
        site.peer.ip("link set wire down")
        site.change_routes()
        time.sleep(seconds_down)
        site.peer.ip("link set wire up")
        site.peer.ip("address replace 2001:db8::2/64 dev wire nodad")
        time.sleep(1)
    site.settle(150)


def flap_sessions(site):
    """Each session ends while its routes are still on their way."""
    for _ in range(5):
        site.peer.command("restart all")
        site.wait(lambda: len(site.kernel_routes()["bgp4"]) < BGP_ROUTES, 10)
        site.wait(lambda: site.kernel_routes()["bgp4"], 60)
        site.change_routes()
    site.settle(150)


@contextlib.contextmanager
def _without(site, program):
    """The routes of that program's protocols must leave, and come back afterwards."""
    before = dict(site.wanted_routes)
    site.wanted_programs.remove(program)
    site.want_no_routes_of(*_PROTOCOLS_OF[program])
    site.settle()
    yield
    site.wanted_programs.add(program)
    site.wanted_routes = before
    site.settle(150)


def delete_and_add(site, section, program):
    saved = site.router.dir / "saved.conf"
    site.router.xorpsh("configure", f"save {saved}")
    for _ in range(2):
        site.change_routes()
        site.commit(f"delete protocols {section}")
        with _without(site, program):
            site.commit(f"load {saved}")


def _named(name, function, *arguments):
    return name, lambda site: function(site, *arguments)


def _stops(seconds):
    return dict(_named(f"stop-{name}-{seconds}s", stop, name, seconds) for name in PROGRAMS)


# In these no process is ended, so an adapted router must come through with no fault at all.
HARMLESS = _stops(25)
LONG_AND_HARMLESS = _stops(140)

OTHERS = dict(
    [
        *(
            _named(f"{number.name}-{name}", end, name, number)
            for number in (signal.SIGTERM, signal.SIGKILL)
            for name in PROGRAMS
        ),
        _named("SIGTERM-xorp_bgp-with-the-rib-stopped", end_bgp_while_the_rib_is_stopped),
        _named("flap-link", flap_link),
        _named("flap-sessions", flap_sessions),
        _named("commit-static", delete_and_add, "static", "xorp_static_routes"),
        _named("commit-bgp", delete_and_add, "bgp", "xorp_bgp"),
        _named("commit-ospf", delete_and_add, "ospf4", "xorp_ospfv2"),
        _named("commit-rip", delete_and_add, "rip", "xorp_rip"),
    ]
)
