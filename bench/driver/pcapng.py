"""Finds the packets in a pcapng file, however Wireshark or mergecap has saved it."""

import gzip
import struct
import zlib
from collections.abc import Iterator
from pathlib import Path

from .errors import BenchError

LARGEST_FILE = 256 << 20

_SECTION_MARK = b"\x0a\x0d\x0d\x0a"
_BYTE_ORDERS = {b"\x4d\x3c\x2b\x1a": "<", b"\x1a\x2b\x3c\x4d": ">"}
_CLASSIC_MARKS = (b"\xa1\xb2", b"\xd4\xc3", b"\x4d\x3c")
_PACKET_BLOCK = 6
_BLOCK_FRAME = 12  # Its type, and its size at both ends.
_PACKET_HEADER = 28


class PacketFile:
    """Errors say what is wrong with the file, and leave out its name."""

    def __init__(self, path: Path) -> None:
        self.is_cut_short = False
        with path.open("rb") as file:
            is_packed = file.peek(2).startswith(b"\x1f\x8b")
            try:
                self._data = (gzip.GzipFile(fileobj=file) if is_packed else file).read(
                    LARGEST_FILE + 1
                )
            except (EOFError, zlib.error, gzip.BadGzipFile) as error:
                raise BenchError(f"cannot be unpacked: {error}") from error
        if len(self._data) > LARGEST_FILE:
            raise BenchError(f"is over {LARGEST_FILE >> 20} MiB; `editcap -c` splits it")
        if not self._data:
            raise BenchError("is empty")
        if self._data.startswith(_CLASSIC_MARKS):
            raise BenchError("is pcap; `editcap -F pcapng` converts it")
        if not self._data.startswith(_SECTION_MARK):
            raise BenchError("is not pcapng, as `xrl capture` writes it")

    def packets(self) -> Iterator[tuple[bytes, bool]]:
        """Each with whether it is whole. A last block that is cut short sets `is_cut_short`."""
        data, order, start = self._data, "", 0
        while len(data) - start >= _BLOCK_FRAME:
            if data.startswith(_SECTION_MARK, start):
                order = _BYTE_ORDERS.get(data[start + 8 : start + 12], "")
            kind, size = struct.unpack_from(f"{order}II", data, start)
            end = start + size
            if order and end > len(data):
                break
            least = _PACKET_HEADER + 4 if kind == _PACKET_BLOCK else _BLOCK_FRAME
            if not order or size < least or data[end - 4 : end] != data[start + 4 : start + 8]:
                raise BenchError(f"is damaged at byte {start}")
            if kind == _PACKET_BLOCK:
                held, original = struct.unpack_from(f"{order}II", data, start + 20)
                yield (
                    data[start + _PACKET_HEADER : min(start + _PACKET_HEADER + held, end)],
                    held >= original,
                )
            start = end
        self.is_cut_short = start != len(data)
