"""What the kernel says about a test's own processes."""

import contextlib
import os
import re
import signal
from pathlib import Path

from tests.support.rig import eventually


def _read(pid, name):
    return Path(f"/proc/{pid}/{name}").read_text()


def status_number(pid, field):
    return int(re.search(rf"^{field}:\s*(\d+)", _read(pid, "status"), re.MULTILINE)[1])


def descriptors(pid):
    """What each descriptor beyond the standard three refers to."""
    found = {}
    for link in Path(f"/proc/{pid}/fd").iterdir():
        with contextlib.suppress(FileNotFoundError):
            found[int(link.name)] = os.readlink(link)
    return {number: target for number, target in found.items() if number > 2}


def is_close_on_exec(pid, descriptor):
    flags = re.search(r"flags:\s*(\d+)", _read(pid, f"fdinfo/{descriptor}"))[1]
    return bool(int(flags, 8) & os.O_CLOEXEC)


def holdings(pid):
    """How many descriptors and shared mappings it has."""
    return len(descriptors(pid)), _read(pid, "maps").count("/memfd:")


def ip_sockets(pid):
    """The local address, in the kernel's hexadecimal, of each TCP or UDP socket."""
    own = set(descriptors(pid).values())
    tables = [name for name in ("tcp", "tcp6", "udp", "udp6") if Path(f"/proc/net/{name}").exists()]
    rows = [line.split() for name in tables for line in _read(pid, f"net/{name}").splitlines()[1:]]
    return [row[1] for row in rows if f"socket:[{row[9]}]" in own]


def _stat(pid):
    return _read(pid, "stat").rpartition(")")[2].split()


def cpu_seconds(pid):
    user, system = _stat(pid)[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def context_switches(pid):
    return sum(
        status_number(pid, f"{kind}_ctxt_switches") for kind in ("voluntary", "nonvoluntary")
    )


def is_sanitized(pid):
    return re.search(rb"__[at]san_init", Path(f"/proc/{pid}/exe").read_bytes()) is not None


def wait_until_stopped(*pids):
    eventually(lambda: all(_stat(pid)[0] == "T" for pid in pids), "the processes to stop")


@contextlib.contextmanager
def stopped(*pids):
    for pid in pids:
        os.kill(pid, signal.SIGSTOP)
    wait_until_stopped(*pids)
    yield
    for pid in pids:
        os.kill(pid, signal.SIGCONT)
