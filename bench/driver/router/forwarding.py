"""Reads the dummy FEA's table, which is where a route's journey ends with that."""

from collections.abc import Sequence

from ..xrl_atoms import ipv4, ipv4net
from ..xrl_caller import CallFailed, XrlCaller
from .bgp_messages import Prefix
from .table import COVER, NEXT_HOP, WrongRoutes

_LOOKUP = "fti/0.2/lookup_route_by_dest4"


class Forwarding:
    """Searches each reply for the atoms that it should hold, since decoding a million is slow."""

    def __init__(self, fea: XrlCaller) -> None:
        self._fea = fea

    def has(self, prefix: Prefix) -> bool:
        try:
            reply = self._fea.call(_LOOKUP, ipv4("dst", prefix.address))
        except CallFailed:
            return False
        return ipv4net("netmask", *prefix) in reply

    def check_all(self, prefixes: Sequence[Prefix], present: bool) -> None:
        """Asks for the newest first, so that a straggler has no time to slip in unseen."""
        newest_first = prefixes[::-1]
        questions = ([ipv4("dst", prefix.address)] for prefix in newest_first)
        replies = self._fea.call_each(_LOOKUP, questions)
        next_hop = ipv4("nexthop", NEXT_HOP)
        wrong = sum(
            next_hop not in reply
            or ipv4net("netmask", *(prefix if present else COVER)) not in reply
            for prefix, reply in zip(newest_first, replies, strict=True)
        )
        if wrong:
            raise WrongRoutes(wrong, len(prefixes), "FEA", present)
