"""Reads from a socket in a way that a signal may interrupt."""

import socket

from .errors import BenchError
from .interruptions import interruptions


class Reader:
    """Waits no longer than the socket's timeout."""

    def __init__(self, link: socket.socket, peer: str) -> None:
        self._link = link
        self._peer = peer
        self._unread = bytearray()

    def take(self, size: int) -> bytes:
        while len(self._unread) < size:
            try:
                with interruptions.allowed():
                    more = self._link.recv(65536)
            except OSError as error:
                raise BenchError(f"cannot read from {self._peer}: {error}") from error
            if not more:
                raise BenchError(f"{self._peer} closed the connection")
            self._unread += more
        data = bytes(self._unread[:size])
        del self._unread[:size]
        return data
