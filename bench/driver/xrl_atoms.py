"""XRL atoms on the wire, of the few types that the driver sends or reads."""

import struct
from collections.abc import Iterator

from .errors import BenchError

Value = int | str | list["Value"]

_U32, _IPV4, _IPV4NET, _TXT, _LIST, _BOOL, _BINARY, _I64, _U64 = 2, 3, 4, 8, 9, 10, 11, 12, 13
_INTEGER_SIZES = {_BOOL: 1, _U32: 4, _I64: 8, _U64: 8}
_HAS_NAME, _HAS_VALUE = 0x80, 0x40
_PAYLOAD_MARK = 0xCC


def _atom(kind: int, name: str, value: bytes) -> bytes:
    if not name:
        return bytes([kind | _HAS_VALUE]) + value
    return struct.pack("!BH", kind | _HAS_NAME | _HAS_VALUE, len(name)) + name.encode() + value


def boolean(name: str, value: bool) -> bytes:
    return _atom(_BOOL, name, bytes([value]))


def u32(name: str, value: int) -> bytes:
    return _atom(_U32, name, struct.pack("!I", value))


def u64(name: str, value: int) -> bytes:
    return _atom(_U64, name, struct.pack("!Q", value))


def txt(name: str, value: str) -> bytes:
    data = value.encode()
    return _atom(_TXT, name, struct.pack("!I", len(data)) + data)


def binary(name: str, data: bytes) -> bytes:
    return _atom(_BINARY, name, struct.pack("!I", len(data)) + data)


def ipv4(name: str, address: bytes) -> bytes:
    return _atom(_IPV4, name, address)


def ipv4net(name: str, address: bytes, length: int) -> bytes:
    return _atom(_IPV4NET, name, address + bytes([length]))


def pack_payload(*atoms: bytes) -> bytes:
    return struct.pack("!I", _PAYLOAD_MARK << 24 | len(atoms)) + b"".join(atoms)


def unpack_payload(payload: bytes) -> dict[str, Value]:
    """Reads whole numbers, booleans, texts and lists of those."""
    return split_payload(payload)[0]


def split_payload(payload: bytes) -> tuple[dict[str, Value], bytes]:
    """As unpack_payload, with the bytes that follow."""
    position = 1

    def take(size: int) -> bytes:
        nonlocal position
        position += size
        if position > len(payload):
            raise BenchError("a reply ends in the middle of an atom")
        return payload[position - size : position]

    def number(size: int) -> int:
        return int.from_bytes(take(size), "big")

    def atoms(count: int) -> Iterator[tuple[str, Value]]:
        for _ in range(count):
            header = number(1)
            name = take(number(2)).decode() if header & _HAS_NAME else ""
            kind = header & ~(_HAS_NAME | _HAS_VALUE)
            if kind in _INTEGER_SIZES:
                yield name, number(_INTEGER_SIZES[kind])
            elif kind == _TXT:
                yield name, take(number(4)).decode(errors="replace")
            elif kind == _LIST:
                yield name, [value for _, value in atoms(number(4))]
            else:
                raise BenchError(f"a reply holds an atom of type {kind}, which is not expected")

    values = dict(atoms(number(3)))
    return values, payload[position:]
