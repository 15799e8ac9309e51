"""Reads the kernel's table, which is where a route's journey ends with the real FEA."""

import socket
import struct
from collections.abc import Sequence
from pathlib import Path

from ..errors import BenchError
from .bgp_messages import Prefix
from .table import COVER, NEXT_HOP, WrongRoutes

_NEW_ROUTE, _GET_ROUTE = 24, 26
_REQUEST, _MATCH_IN_TABLE, _DESTINATION = 0x1, 0x2000, 1
_IPV4_ROUTE_GROUP = 0x40
# A netlink header, a route's header, and its destination as the one attribute.
_QUESTION = struct.Struct("=IHH8x BB6xI HH4s")
_ANSWER = struct.Struct("=4xH10x xB")
_LARGEST_MESSAGE = 8192


def _netlink() -> socket.socket:
    return socket.socket(socket.AF_NETLINK, socket.SOCK_RAW, socket.NETLINK_ROUTE)


def _tells_of(message: bytes, prefix: Prefix) -> bool:
    destination = struct.pack("=HH4s", 8, _DESTINATION, prefix.address)
    return _ANSWER.unpack_from(message) == (_NEW_ROUTE, prefix.length) and destination in message


def _rows(name: str) -> list[list[str]]:
    lines = Path("/proc/self/net", name).read_text(encoding="ascii").splitlines()
    return [line.split() for line in lines[1:]]


def _as_shown(address: bytes) -> str:
    return f"{struct.unpack('=I', address)[0]:08X}"


def lost_notifications() -> int:
    """Those that the kernel has dropped in this network, because their reader was behind."""
    return sum(int(row[8]) for row in _rows("netlink"))


class KernelTable:
    """That of the network namespace which the driver is in."""

    @staticmethod
    def has(prefix: Prefix) -> bool:
        """Asks as `ip route get fibmatch` does. Nothing is sent to the address."""
        route = (socket.AF_INET, 32, _MATCH_IN_TABLE, 8, _DESTINATION, prefix.address)
        with _netlink() as kernel:
            kernel.send(_QUESTION.pack(_QUESTION.size, _GET_ROUTE, _REQUEST, *route))
            return _tells_of(kernel.recv(_LARGEST_MESSAGE), prefix)

    @staticmethod
    def check_all(prefixes: Sequence[Prefix], present: bool) -> None:
        next_hop = _as_shown(NEXT_HOP)
        routed = {
            (row[1], int(row[7], 16).bit_count()) for row in _rows("route") if row[2] == next_hop
        }
        if (_as_shown(COVER.address), COVER.length) not in routed:
            raise BenchError("the kernel has lost the first route")
        wrong = sum(((_as_shown(p.address), p.length) in routed) != present for p in prefixes)
        if wrong:
            raise WrongRoutes(wrong, len(prefixes), "kernel", present)


class RouteNews:
    """Hears of each route that the kernel gets from now on."""

    def __init__(self, seconds: float) -> None:
        self._kernel = _netlink()
        self._kernel.bind((0, _IPV4_ROUTE_GROUP))
        self._kernel.settimeout(seconds)

    def wait_for(self, prefix: Prefix) -> None:
        try:
            while not _tells_of(self._kernel.recv(_LARGEST_MESSAGE), prefix):
                pass
        except TimeoutError as error:
            raise BenchError("a route did not reach the kernel") from error

    def close(self) -> None:
        self._kernel.close()
