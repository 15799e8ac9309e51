"""A private finder, ours or stock XORP's."""

import re
import socket
import struct
import time
from collections.abc import Callable
from urllib.parse import unquote

from .builds import Build
from .interruptions import interruptions
from .lab import Lab
from .processes import Process

_LOOPBACK = "127.0.0.1"
_START_SECONDS = 20.0


class Finder:
    """`settings` is the environment that leads a program to this finder."""

    def __init__(self, lab: Lab, build: Build) -> None:
        with socket.create_server((_LOOPBACK, 0)) as placeholder:
            self._port: int = placeholder.getsockname()[1]
        self.settings = {
            "XORP_FINDER_SERVER_ADDRESS": _LOOPBACK,
            "XORP_FINDER_SERVER_PORT": str(self._port),
        }
        self._process = lab.start([build.program("xorp_finder")], self.settings)
        _wait_until(lambda: bool(self._ask("get_xrl_targets")), self._process)

    def stop(self) -> None:
        self._process.stop()

    def resolve(self, xrl: str) -> list[str]:
        """One XRL for each family that leads to the method; none if it is not known."""
        # XORP escapes a list's members twice, and our finder once.
        reply = unquote(unquote(self._ask(f"resolve_xrl?xrl:txt={xrl}")))
        return re.findall(r":txt=([^,\s]+)", reply)

    def wait_for(self, xrl: str, owner: Process) -> None:
        """Returns once `xrl`, a method of `owner`, resolves."""
        _wait_until(lambda: bool(self.resolve(xrl)), owner)

    def _ask(self, call: str) -> str:
        """The reply's text, or nothing if the call failed.

        Speaks the finder's protocol, since a stock build tree may have no call_xrl.
        """
        text = f"Finder 0.2\nMsgType x\nSeqNo 1\nMsgData finder://finder/finder/0.2/{call}".encode()
        try:
            with socket.create_connection((_LOOPBACK, self._port), timeout=5) as link:
                link.sendall(struct.pack("!I", len(text)) + text)
                with link.makefile("rb") as replies:
                    while length := int.from_bytes(replies.read(4), "big"):
                        message = replies.read(length)
                        if b"\nMsgType r\n" in message:
                            return message.decode() if b"\nMsgData 100 " in message else ""
        except OSError:
            pass
        return ""


def _wait_until(condition: Callable[[], bool], process: Process) -> None:
    deadline = time.monotonic() + _START_SECONDS
    while not condition():
        process.check_running()
        if time.monotonic() > deadline:
            raise process.failure(f"was not ready in {_START_SECONDS:.0f} s")
        interruptions.sleep(0.005)
