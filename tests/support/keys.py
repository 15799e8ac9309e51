"""Key files for tls, and a tap that sees what crosses a link."""

import signal
import sys

from tests.support.rig import eventually

_TAP = """
import signal, socket, sys
tap = socket.socket(socket.AF_PACKET, socket.SOCK_RAW, socket.htons(3))
tap.bind((sys.argv[1], 0))
print("listening", file=sys.stderr, flush=True)
signal.signal(signal.SIGTERM, lambda *_: tap.setblocking(False))
try:
    while True:
        sys.stdout.buffer.write(tap.recv(1 << 17))
except BlockingIOError:
    pass
"""


def new_key(rig, name="key"):
    path = rig.dir / name
    result = rig.run("xrl", "keygen", path)
    assert (result.returncode, result.stdout, result.stderr) == (0, "", "")
    return path


def secret_of(key_file):
    return key_file.read_text().strip().partition(":")[2]


class Tap:
    def __init__(self, rig, host, interface):
        self._process = rig.start(sys.executable, "-c", _TAP, interface, prefix=host.prefix)
        eventually(self._process.errors, "the tap to start")
        assert self._process.errors() == "listening\n"

    def packets(self):
        """Stops, and gives all the bytes that have passed."""
        self._process.send_signal(signal.SIGTERM)
        assert self._process.wait(20) == 0, self._process.errors()
        return self._process.log.with_name(f"{self._process.log.name}.out").read_bytes()
