"""Steers libxipc/tests/programs/puppet.cc, a router that calls what it is told to."""

import subprocess
from typing import NamedTuple

from tests.support.rig import eventually

# What XORP_PF says, and the family that then carries the calls.
FAMILIES = {"x": "unix", "t": "stcp", "p": "pipe", "s": "shm", "seqpacket": "seqpacket"}


class Ending(NamedTuple):
    code: int
    family: str
    text: str


class Puppet:
    def __init__(self, rig, name, family="x", env=None, **options):
        self.name = name
        env = {"XORP_PF": family, **(env or {})}
        self.process = rig.start("puppet", name, env=env, stdin=subprocess.PIPE, **options)
        self.pid = self.process.pid
        self._endings_taken = 0

    def events(self, kind):
        """The rest of each whole line so far that starts with `kind`."""
        assert self.process.poll() is None, self.process.errors()
        lines = self.process.output().split("\n")[:-1]
        return [line.removeprefix(kind).lstrip() for line in lines if line.startswith(kind)]

    def ready(self):
        eventually(lambda: self.events("finder")[-1:] == ["ready"], f"{self.name} to register")
        return self

    def send(self, xrl):
        self.process.stdin.write(f"{xrl}\n".encode())
        self.process.stdin.flush()

    def has_ending(self):
        return len(self.events("ended")) > self._endings_taken

    def next_ending(self):
        eventually(self.has_ending, f"a call of {self.name} to end")
        code, family, text = self.events("ended")[self._endings_taken].split(" ", 2)
        self._endings_taken += 1
        return Ending(int(code), family, text)

    def call(self, xrl):
        self.send(xrl)
        return self.next_ending()

    def echo(self, target):
        return self.call(f"{target.name}/puppet/0.1/echo?word:txt=hello")

    def hold(self, target, calls=1):
        """Leaves calls pending in `target`."""
        expected = len(target.events("holding")) + calls
        for _ in range(calls):
            self.send(f"{target.name}/puppet/0.1/hold")
        eventually(lambda: len(target.events("holding")) == expected, "the calls to arrive")

    def kill(self):
        self.process.kill()
        self.process.wait()


def echoed_on(family):
    return Ending(100, FAMILIES[family], "word:txt=hello")
