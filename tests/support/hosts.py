"""Test hosts: each has a network, mounts and a runtime folder of its own, and a link to a hub.

All of it is made inside namespaces, which last only as long as the rig's processes.
"""

import os
import shutil
import subprocess

import pytest

from tests.support.rig import eventually

# For each IP version: the network, and the form of an address in it. Both are for documentation.
NETWORKS = {4: ("192.0.2.0/24", "192.0.2.{}"), 6: ("2001:db8::/64", "2001:db8::{}")}

_AS_ROOT = [] if os.geteuid() == 0 else ["--user", "--map-root-user"]
_ENTER_AS_ROOT = [] if os.geteuid() == 0 else ["--user", "--preserve-credentials"]


class Host:
    def __init__(self, rig, address, launcher):
        """`launcher` is an unshare command that makes the namespaces."""
        self.address = address
        # Until it says so, the holder is still in the namespaces that it came from.
        holder = rig.start(
            "/bin/sh",
            "-c",
            "echo inside && exec cat",
            prefix=[*launcher, "--net", "--mount"],
            stdin=subprocess.PIPE,
        )
        eventually(lambda: holder.output() or holder.poll() is not None, "a host to start")
        if not holder.output():
            pytest.skip(f"namespaces cannot be made here: {holder.errors().strip()}")
        self.pid = holder.pid
        self.prefix = ["nsenter", f"--target={self.pid}", *_ENTER_AS_ROOT, "--net", "--mount"]
        self.set_up("mount", "-t", "tmpfs", "runtime", rig.runtime_dir)
        self.ip("link set lo up")

    def set_up(self, *command):
        result = subprocess.run([*self.prefix, *command], capture_output=True, text=True)
        if result.returncode != 0:
            pytest.skip(f"a test host cannot be set up here: {command}: {result.stderr.strip()}")

    def ip(self, words):
        self.set_up("ip", *words.split())


class Network:
    """The hub is a host too, and has the address that ends in 1."""

    def __init__(self, rig, version):
        if missing := [tool for tool in ("unshare", "nsenter", "ip") if not shutil.which(tool)]:
            pytest.skip(f"namespaces cannot be made without {', '.join(missing)}")
        self.prefix, self._address_form = NETWORKS[version]
        self._rig = rig
        self._ports = {}
        self.hub = Host(rig, self._address_form.format(1), ["unshare", *_AS_ROOT])
        self.hub.ip("link add hub type bridge")
        self._bring_up(self.hub, "hub")

    def add_host(self):
        number = len(self._ports) + 2
        host = Host(self._rig, self._address_form.format(number), [*self.hub.prefix, "unshare"])
        port = self._ports[host] = f"port{number}"
        self.hub.ip(f"link add {port} up type veth peer name wire netns {host.pid}")
        self.connect(host)
        self._bring_up(host, "wire")
        return host

    def connect(self, host):
        self.hub.ip(f"link set {self._ports[host]} master hub")

    def cut_off(self, host):
        """Its link stays up and its packets vanish, so nobody is told."""
        self.hub.ip(f"link set {self._ports[host]} nomaster")

    def _bring_up(self, host, interface):
        length = self.prefix.partition("/")[2]
        usable_at_once = "nodad" if ":" in host.address else ""
        host.ip(f"address add {host.address}/{length} dev {interface} {usable_at_once}")
        host.ip(f"link set {interface} up")
