"""The router's neighbour: BIRD 2, in a sandbox of its own."""

import os
import shutil

import pytest

from tests.interop.differential.routes import prefix
from tests.interop.sandbox import Sandbox
from tests.support.rig import SOURCE_DIR

_BGP = """
protocol bgp {name} {{
    local {own} as 64502;
    neighbor {router} as 64501;
    connect delay time 1;
    connect retry time 2;
    error wait time 1, 2;
    {family} {{ import none; export where proto = "for_{name}"; }};
}}
"""

_PROTOCOLS = {
    "bgp4": _BGP.format(name="bgp4", own="192.0.2.2", router="192.0.2.1", family="ipv4"),
    "bgp6": _BGP.format(name="bgp6", own="2001:db8::2", router="2001:db8::1", family="ipv6"),
    "ospf": """
protocol ospf v2 {
    ipv4 { import none; export where proto = "for_ospf"; };
    area 0 { interface "wire" { hello 1; dead 8; wait 2; retransmit 2; }; };
}
""",
    "rip": """
protocol rip {
    ipv4 { import none; export where proto = "for_rip"; };
    interface "wire" { update time 2; };
}
""",
}

PROTOCOLS = list(_PROTOCOLS)


def _program(name):
    found = shutil.which(name, path=f"{os.environ['PATH']}:{SOURCE_DIR}/build/unpacked/usr/sbin")
    return found or pytest.fail(f"there is no {name}; run scripts/install_deps.sh interop")


def _source(protocol, numbers):
    routes = "".join(f"route {prefix(protocol, number)} blackhole;\n" for number in sorted(numbers))
    family = "ipv6" if protocol == "bgp6" else "ipv4"
    return f"protocol static for_{protocol} {{\n{family};\n{routes}}}\n"


class Bird(Sandbox):
    def __init__(self, rig, network):
        super().__init__(rig, network)
        self._file = self.dir / "bird.conf"
        self._socket = self.dir / "bird.socket"
        self._process = None

    def announce(self, routes):
        """`routes` gives the numbers of all that it is to announce from now on, by protocol."""
        parts = [_source(name, numbers) + _PROTOCOLS[name] for name, numbers in routes.items()]
        self._file.write_text("router id 192.0.2.2;\nprotocol device {}\n" + "".join(parts))
        if self._process:
            self.command("configure")
        else:
            self._process = self.start(_program("bird"), "-f", "-c", self._file, "-s", self._socket)

    def command(self, words):
        done = self.run(_program("birdc"), "-s", self._socket, *words.split())
        assert done.returncode == 0 and "error" not in done.stdout, done.stdout + done.stderr
