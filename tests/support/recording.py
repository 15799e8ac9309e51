"""Records TCP traffic without privileges, through relays on loopback, and writes it as a pcap."""

import contextlib
import re
import socket
import struct
import threading
from collections import Counter
from typing import NamedTuple

RAW_IP, UPPER_PDU = 101, 252


class Segment(NamedTuple):
    link: int
    from_client: bool
    data: bytes


def pcap(segments, snap_length=1 << 16, port=60999):
    """One packet a millisecond. No protocol that Wireshark knows claims the default `port`."""
    packets = []
    sent = Counter()
    for link, from_client, data in segments:
        ports = (61000 + link, port) if from_client else (port, 61000 + link)
        positions = (1 + sent[link, from_client], 1 + sent[link, not from_client])
        sent[link, from_client] += len(data)
        tcp = struct.pack(">HHIIBBHI", *ports, *positions, 0x50, 0x18, 0xFFFF, 0)
        ip = struct.pack(">BxHIBBH", 0x45, 40 + len(data), 0, 64, socket.IPPROTO_TCP, 0)
        packets.append(ip + socket.inet_aton("127.0.0.1") * 2 + tcp + data)
    return pcap_of_packets(packets, RAW_IP, snap_length)


def pcap_of_packets(packets, link_type, snap_length=1 << 16):
    parts = [struct.pack("<IHHiIII", 0xA1B2C3D4, 2, 4, 0, 0, snap_length, link_type)]
    for number, packet in enumerate(packets):
        kept = packet[:snap_length]
        seconds, milliseconds = divmod(1_700_000_000_000 + number, 1000)
        parts += [struct.pack("<IIII", seconds, milliseconds * 1000, len(kept), len(packet)), kept]
    return b"".join(parts)


def with_length(text):
    """A finder message as it travels."""
    return struct.pack(">I", len(text)) + text


class Recorder:
    """Clients that take `port` for the finder's also reach their TCP targets through a relay."""

    def __init__(self, finder_port):
        self.segments = []
        self._links = 0
        self._lock = threading.Lock()
        self._sockets = []
        self._relays = {}
        self.port = self._relay(finder_port, self._finder_messages)

    def close(self):
        for each in self._sockets:
            with contextlib.suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)
            each.close()

    def _relay(self, port, pieces_of):
        listener = socket.create_server(("127.0.0.1", 0))
        self._sockets.append(listener)

        def accept():
            while True:
                client = listener.accept()[0]
                server = socket.create_connection(("127.0.0.1", port))
                with self._lock:
                    self._sockets += [client, server]
                    link, self._links = self._links, self._links + 1
                _until_closed(self._forward, link, True, pieces_of(client), server)
                _until_closed(self._forward, link, False, pieces_of(server), client)

        _until_closed(accept)
        return listener.getsockname()[1]

    def _forward(self, link, from_client, pieces, receiver):
        for data in pieces:
            self.segments.append(Segment(link, from_client, data))
            receiver.sendall(data)
        receiver.shutdown(socket.SHUT_WR)

    def _finder_messages(self, sender):
        def divert(port):
            if port[0] not in self._relays:
                self._relays[port[0]] = b"%d" % self._relay(int(port[0]), _reads)
            return self._relays[port[0]]

        with sender.makefile("rb") as stream:
            while size := stream.read(4):
                text = stream.read(int.from_bytes(size, "big"))
                yield with_length(re.sub(rb"(?<=stcp://127\.0\.0\.1:)\d+", divert, text))


def _reads(sender):
    while data := sender.recv(60_000):
        yield data


def _until_closed(work, *args):
    def run():
        with contextlib.suppress(OSError):
            work(*args)

    threading.Thread(target=run, daemon=True).start()
