"""The BGP-4 messages of a peer that only offers IPv4 routes (RFC 4271)."""

import struct
from collections.abc import Iterable, Sequence
from typing import NamedTuple

OPEN, UPDATE, NOTIFICATION, KEEPALIVE = 1, 2, 3, 4
HEADER = struct.Struct("!16sHB")
MOST_PER_UPDATE = 1_000  # So many /24s still fit a message's 4,096 bytes.

_VERSION = 4
_NO_HOLD_TIME = 0
_CAPABILITIES, _MULTIPROTOCOL, _IPV4, _UNICAST = 2, 1, 1, 1
_TRANSITIVE = 0x40
_ORIGIN, _AS_PATH, _NEXT_HOP = 1, 2, 3
_ORIGIN_IGP, _AS_SEQUENCE = 0, 2


class Prefix(NamedTuple):
    address: bytes
    length: int


def _message(kind: int, body: bytes = b"") -> bytes:
    return HEADER.pack(b"\xff" * 16, HEADER.size + len(body), kind) + body


def _tagged(tag: int, value: bytes) -> bytes:
    return bytes([tag, len(value)]) + value


def _sized(value: bytes) -> bytes:
    return struct.pack("!H", len(value)) + value


def _packed(prefixes: Iterable[Prefix]) -> bytes:
    return b"".join(bytes([length]) + address[: (length + 7) // 8] for address, length in prefixes)


def open_message(own_as: int, identifier: bytes) -> bytes:
    """Asks for no hold time, so that neither end owes keepalives."""
    capability = _tagged(_MULTIPROTOCOL, struct.pack("!HxB", _IPV4, _UNICAST))
    options = _tagged(_CAPABILITIES, capability)
    fixed = struct.pack("!BHH4sB", _VERSION, own_as, _NO_HOLD_TIME, identifier, len(options))
    return _message(OPEN, fixed + options)


def keepalive() -> bytes:
    return _message(KEEPALIVE)


def announcement(prefixes: Iterable[Prefix], as_path: Sequence[int], next_hop: bytes) -> bytes:
    values = {
        _ORIGIN: bytes([_ORIGIN_IGP]),
        _AS_PATH: struct.pack(f"!BB{len(as_path)}H", _AS_SEQUENCE, len(as_path), *as_path),
        _NEXT_HOP: next_hop,
    }
    attributes = b"".join(bytes([_TRANSITIVE]) + _tagged(*item) for item in values.items())
    return _message(UPDATE, _sized(b"") + _sized(attributes) + _packed(prefixes))


def withdrawal(prefixes: Iterable[Prefix]) -> bytes:
    return _message(UPDATE, _sized(_packed(prefixes)) + _sized(b""))
