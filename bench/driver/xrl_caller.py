"""Calls a target's methods from the driver itself, so that asking starts no process."""

import itertools
import socket
import struct
from collections.abc import Iterable, Iterator, Sequence
from urllib.parse import urlsplit

from .errors import BenchError
from .finder import Finder
from .socket_reader import Reader
from .xrl_atoms import pack_payload, txt

_HEADER = struct.Struct("!6sIxBIII")
_MAGIC = b"STCP\1\1"
_REQUEST, _RESPONSE = 2, 3
_OKAY = 100
_IN_FLIGHT = 100  # As many as XORP's own callers allow themselves.
_PATIENCE_SECONDS = 60.0


class CallFailed(BenchError):
    """The finder does not know the method, or the target answered with an error."""


class XrlCaller:
    """Connects at its first call, and again at the first after `close`."""

    def __init__(self, finder: Finder, target: str) -> None:
        self._finder = finder
        self._target = target
        self._resolved: dict[str, str] = {}
        self._connection: tuple[socket.socket, Reader] | None = None
        self._sequence = itertools.count(1)

    def call(self, method: str, *atoms: bytes) -> bytes:
        """`method` is interface/version/name. Returns the reply's payload."""
        return next(self.call_each(method, [atoms]))

    def call_each(self, method: str, arguments: Iterable[Sequence[bytes]]) -> Iterator[bytes]:
        """Pipelines the calls. The method must answer them in order."""
        xrl = self._resolve(method)
        link, reader = self._connection = self._connection or self._connect(xrl)
        command = txt("", xrl)
        payloads = (pack_payload(command, *atoms) for atoms in arguments)
        while batch := [*itertools.islice(payloads, _IN_FLIGHT)]:
            link.sendall(b"".join(map(self._request, batch)))
            # All are read before any is judged, so that a failure leaves none for the next call.
            for code, note, payload in [_read_response(reader) for _ in batch]:
                if code != _OKAY:
                    raise CallFailed(f"{self._target}/{method} failed: {code} {note}")
                yield payload

    def close(self) -> None:
        if self._connection:
            self._connection[0].close()
        self._connection = None

    def _request(self, payload: bytes) -> bytes:
        header = _HEADER.pack(_MAGIC, next(self._sequence), _REQUEST, _OKAY, 0, len(payload))
        return header + payload

    def _resolve(self, method: str) -> str:
        if method not in self._resolved:
            found = self._finder.resolve(f"finder://{self._target}/{method}")
            usable = [xrl for xrl in found if xrl.startswith(("unix://", "stcp://"))]
            if not usable:
                raise CallFailed(f"the finder knows no socket for {self._target}/{method}")
            self._resolved[method] = usable[0]
        return self._resolved[method]

    def _connect(self, xrl: str) -> tuple[socket.socket, Reader]:
        parts = urlsplit(xrl)
        is_unix = parts.scheme == "unix"
        link = socket.socket(socket.AF_UNIX if is_unix else socket.AF_INET)
        link.settimeout(_PATIENCE_SECONDS)
        try:
            link.connect(
                parts.netloc.replace(":", "/") if is_unix else (parts.hostname, parts.port)
            )
        except OSError as error:
            link.close()
            raise BenchError(f"cannot connect to {self._target}: {error}") from error
        return link, Reader(link, self._target)


def _read_response(reader: Reader) -> tuple[int, str, bytes]:
    while True:
        _, _, kind, code, note_size, size = _HEADER.unpack(reader.take(_HEADER.size))
        body = reader.take(note_size + size)
        if kind == _RESPONSE:
            return code, body[:note_size].decode(errors="replace"), body[note_size:]
