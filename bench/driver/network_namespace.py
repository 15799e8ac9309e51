"""Cuts the driver off from the machine's network, so that routing daemons cannot reach it."""

import ctypes
import fcntl
import os
import socket
import struct
import subprocess
from pathlib import Path

from .errors import BenchError

_CLONE_NEWUSER, _CLONE_NEWNET = 0x10000000, 0x40000000
_SIOCSIFFLAGS, _IFF_UP = 0x8914, 0x1


def enter_network_namespace() -> None:
    """From now on, this process and its new children have only a loopback of their own."""
    libc = ctypes.CDLL(None, use_errno=True)
    user, group = os.geteuid(), os.getegid()
    if libc.unshare(_CLONE_NEWNET) != 0:
        # A user namespace grants the privilege that was missing. Only root's children keep it.
        if libc.unshare(_CLONE_NEWUSER | _CLONE_NEWNET) != 0:
            raise BenchError(f"cannot make a network namespace: {os.strerror(ctypes.get_errno())}")
        Path("/proc/self/setgroups").write_text("deny")
        Path("/proc/self/uid_map").write_text(f"0 {user} 1")
        Path("/proc/self/gid_map").write_text(f"0 {group} 1")
    with socket.socket() as handle:
        fcntl.ioctl(handle, _SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", _IFF_UP))


def add_link(name: str) -> None:
    """Gives the namespace a link that is up and leads nowhere."""
    commands = f"link add name {name} up type veth peer name {name}_end\nlink set {name}_end up\n"
    try:
        subprocess.run(["ip", "-batch", "-"], input=commands, text=True, check=True)
    except (OSError, subprocess.CalledProcessError) as error:
        raise BenchError(f"cannot make a link for the real FEA, with iproute2: {error}") from error
