"""XORP's daemons count on exactly one death for each process, under either finder."""

import socket
import struct
from urllib.parse import unquote

import pytest

from tests.interop.dummy_router import NO_ROUTE, TEST_ADDRESS, TEST_ROUTE, DummyRouter
from tests.support.feeding import NEXTHOP
from tests.support.puppet import Puppet
from tests.support.rig import eventually


class BareClient:
    """A disabled instance that is only a finder link, so that nothing hides a repeated event."""

    def __init__(self, rig, class_name):
        self.name = f"{class_name}-{'0' * 32}@127.0.0.1"
        self.events = []
        self._socket = socket.create_connection(("127.0.0.1", rig.port), timeout=20)
        self._input = self._socket.makefile("rb")
        self._count = 0
        self.ask(
            f"finder/0.2/register_finder_client?instance_name:txt={self.name}"
            f"&class_name:txt={class_name}&singleton:bool=false&in_cookie:txt="
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._input.close()
        self._socket.close()

    def ask(self, call):
        self._count += 1
        self._send("x", self._count, f"finder://finder/{call}")
        while (reply := self._take_message()) is None:
            pass
        assert reply.startswith("100 "), reply
        return reply

    def watch(self, *classes):
        for event in ("birth", "death"):
            xrl = f"finder://{self.name}/finder_event_observer/0.1/xrl_target_{event}"
            self.ask(
                f"finder/0.2/add_xrl?xrl:txt={xrl}&protocol_name:txt=unix&protocol_args:txt=:none"
            )
        self.ask(
            f"finder/0.2/set_finder_client_enabled?instance_name:txt={self.name}&enabled:bool=true"
        )
        for name in classes:
            self.ask(
                "finder_event_notifier/0.1/register_class_event_interest"
                f"?requester_instance:txt={self.name}&class_name:txt={name}"
            )

    def wait_for(self, event):
        while event not in self.events:
            self._take_message()

    def _send(self, kind, number, data):
        text = f"Finder 0.2\nMsgType {kind}\nSeqNo {number}\nMsgData {data}".encode()
        self._socket.sendall(struct.pack(">I", len(text)) + text)

    def _take_message(self):
        """Returns a reply, or answers a call."""
        text = self._input.read(*struct.unpack(">I", self._input.read(4))).decode()
        _, kind, number, data = (line.partition(" ")[2] for line in text.split("\n", 3))
        if kind == "r":
            return data
        values = ""
        if "dispatch_tunneled_xrl" in data:
            class_name = unquote(data).partition("target_class:txt=")[2].partition("&")[0]
            self.events.append(("birth" if "xrl_target_birth" in data else "death", class_name))
            values = "xrl_error:u32=100&xrl_error_note:txt="
        self._send("r", number, f"100 / \n{values}")
        return None


@pytest.fixture(params=["ours", "stock"], ids="{}_finder".format)
def finder(request, rig, program_of):
    return rig.start_finder(program=program_of(request.param, "xorp_finder"))


def test_the_rib_drops_the_routes_of_a_process_that_was_never_enabled(rig, stock, finder):
    router = DummyRouter(rig, stock)
    router.add_interface()
    with BareClient(rig, "hidden") as owner:
        router.call(
            "rib/rib/0.1/add_igp_table4?protocol:txt=static&unicast:bool=true&multicast:bool=false"
            f"&target_class:txt=hidden&target_instance:txt={owner.name}",
            TEST_ROUTE,
        )
        assert router.look_up(TEST_ADDRESS) == [NEXTHOP]
    eventually(lambda: router.look_up(TEST_ADDRESS) == [NO_ROUTE], "the route to go")
    assert router.rib.poll() is None, router.rib.errors()


@pytest.mark.parametrize("family", ["x", "t"])
def test_a_shutdown_with_a_caller_connected_is_one_death(rig, finder, family):
    caller, leaver = Puppet(rig, "caller").ready(), Puppet(rig, "leaver", family).ready()
    with BareClient(rig, "watcher") as watcher:
        watcher.watch("leaver", "marker")
        watcher.wait_for(("birth", "leaver"))
        # The reply that it owes keeps it from leaving at once.
        caller.hold(leaver)
        assert caller.call("leaver/common/0.1/shutdown").code == 100
        watcher.wait_for(("death", "leaver"))

        leaver.kill()
        eventually(lambda: "leaver" not in watcher.ask("finder/0.2/get_xrl_targets"), "it to go")
        Puppet(rig, "marker").ready()
        watcher.wait_for(("birth", "marker"))
    assert watcher.events == [("birth", "leaver"), ("death", "leaver"), ("birth", "marker")]
