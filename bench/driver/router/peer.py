"""The neighbour from which the router learns its table."""

import select
import socket

from ..errors import BenchError
from ..interruptions import interruptions
from ..socket_reader import Reader
from .bgp_messages import HEADER, KEEPALIVE, OPEN, keepalive, open_message
from .table import NEXT_HOP, PEER_AS

PEER_ADDRESS = "127.0.0.2"
_PATIENCE_SECONDS = 60.0


def accept_session(listener: socket.socket) -> socket.socket:
    """Waits for BGP to connect, and returns the established session."""
    with interruptions.allowed():
        if not select.select([listener], [], [], _PATIENCE_SECONDS)[0]:
            raise BenchError(f"BGP did not connect to its peer in {_PATIENCE_SECONDS:.0f} s")
    session = listener.accept()[0]
    session.settimeout(_PATIENCE_SECONDS)
    session.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    reader = Reader(session, "BGP")
    try:
        session.sendall(open_message(PEER_AS, NEXT_HOP))
        for expected in (OPEN, KEEPALIVE):
            _, size, kind = HEADER.unpack(reader.take(HEADER.size))
            body = reader.take(size - HEADER.size)
            if kind != expected:
                raise BenchError(f"BGP sent message type {kind}, not {expected}: {body.hex()}")
        session.sendall(keepalive())
    except BaseException:
        session.close()
        raise
    return session


def send_updates(session: socket.socket, updates: bytes, seconds: float) -> None:
    """Sleeps in the kernel whenever BGP is behind, for `seconds` in all."""
    session.settimeout(seconds)
    try:
        with interruptions.allowed():
            session.sendall(updates)
    except OSError as error:
        raise BenchError(f"BGP did not take its UPDATEs: {error}") from error
