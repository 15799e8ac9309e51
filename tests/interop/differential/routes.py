"""The routes of each protocol, which lie in a block of their own, and the kernel's table."""

import functools
import ipaddress
import socket
import struct
from pathlib import Path

BLOCKS = {
    "static": ipaddress.ip_network("10.2.0.0/16"),
    "ospf": ipaddress.ip_network("10.3.0.0/16"),
    "rip": ipaddress.ip_network("10.4.0.0/16"),
    "bgp4": ipaddress.ip_network("100.0.0.0/8"),
    "bgp6": ipaddress.ip_network("2001:db8:8000::/33"),
}

_PEER = {4: socket.inet_aton("192.0.2.2"), 6: socket.inet_pton(socket.AF_INET6, "2001:db8::2")}
_LENGTH = {4: 24, 6: 48}


def prefix(protocol, number):
    block = BLOCKS[protocol]
    length = _LENGTH[block.version]
    return f"{block[number << (block.max_prefixlen - length)]}/{length}"


def _identify(destination, length, gateway):
    """The protocol and the number of a route to the peer, or None."""
    address = ipaddress.ip_address(destination)
    if (gateway, length) == (_PEER[address.version], _LENGTH[address.version]):
        for protocol, block in BLOCKS.items():
            if address in block:
                offset = int(address) - int(block.network_address)
                return protocol, offset >> (block.max_prefixlen - length)
    return None


@functools.cache
def _ipv4_route(line):
    row = line.split()
    destination, gateway = (struct.pack("=I", int(word, 16)) for word in row[1:3])
    return _identify(destination, int(row[7], 16).bit_count(), gateway)


def _ipv6_route(line):
    row = line.split()
    return _identify(bytes.fromhex(row[0]), int(row[1], 16), bytes.fromhex(row[4]))


def in_kernel(pid):
    """For each protocol, the numbers of its routes that lead to the peer, in that pid's network."""
    folder = Path(f"/proc/{pid}/net")
    found = [
        *map(_ipv4_route, (folder / "route").read_text().splitlines()[1:]),
        *map(_ipv6_route, (folder / "ipv6_route").read_text().splitlines()),
    ]
    numbers = {protocol: set() for protocol in BLOCKS}
    for protocol, number in filter(None, found):
        numbers[protocol].add(number)
    return numbers
