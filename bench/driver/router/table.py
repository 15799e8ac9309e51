"""A made-up routing table, with the UPDATEs that load it and drop it."""

import socket

from ..errors import BenchError
from .bgp_messages import Prefix, announcement, withdrawal

PEER_AS = 65001
NEXT_HOP = socket.inet_aton("10.0.0.2")

# Holds every prefix of a table, and stays. Looking up a missing prefix then finds this one, where
# a failure would make the FEA log. It also makes BGP resolve the next hop beforehand: routes that
# wait for that are passed on out of order.
COVER = Prefix(socket.inet_aton("128.0.0.0"), 2)
COVER_UPDATE = announcement([COVER], [PEER_AS], NEXT_HOP)

_LENGTH = 24
MOST_PREFIXES: int = 2 ** (_LENGTH - COVER.length)
_STRIDE = 2_654_435_761  # Odd, so that no prefix comes twice.


class WrongRoutes(BenchError):
    """Some of a table's routes are not where their journey ends, or have stayed there."""

    def __init__(self, count: int, size: int, place: str, present: bool) -> None:
        state = f"did not reach the {place}" if present else f"stayed in the {place} after the drop"
        super().__init__(f"{count:,} of {size:,} routes {state}")
        self.count = count


def _scattered_prefix(number: int) -> Prefix:
    offset = number * _STRIDE % MOST_PREFIXES << (32 - _LENGTH)
    return Prefix((int.from_bytes(COVER.address, "big") + offset).to_bytes(4, "big"), _LENGTH)


def _as_path(number: int) -> list[int]:
    """Differs from one UPDATE to the next, so that BGP cannot share their attributes."""
    return [PEER_AS, 100 + number % 50, 1_000 + number % 997, 2_000 + number % 20_000]


class Table:
    """The bytes are built here, so that sending them costs a measurement next to nothing."""

    def __init__(self, size: int, per_update: int) -> None:
        self.prefixes = [_scattered_prefix(number) for number in range(size)]
        groups = [self.prefixes[first : first + per_update] for first in range(0, size, per_update)]
        self.announcements = b"".join(
            announcement(group, _as_path(number), NEXT_HOP) for number, group in enumerate(groups)
        )
        self.withdrawals = b"".join(map(withdrawal, groups))
