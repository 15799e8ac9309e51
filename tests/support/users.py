"""A test host that several users share. It has a user database of its own."""

import contextlib
import ctypes
import os
import socket
import struct

import pytest

from tests.support.rig import BUILD_DIR, eventually, program_path

XORP_GID, OPS_GID = 900, 901
# The uid and the primary group of each.
USERS = {
    "root": (0, 0),
    "owner": (1001, 1001),
    "member": (1002, 1002),
    "born_member": (1003, XORP_GID),
    "stranger": (1004, 1004),
    "monitor": (1005, 1005),
    "operator": (1006, 1006),
    "nobody": (65534, 65534),
}

_LIBC = ctypes.CDLL(None, use_errno=True)


def uid_of(user):
    return USERS[user][0]


class Users:
    """Its users run the build's programs from a place that all of them can reach."""

    def __init__(self, rig, host, runner=None):
        """`runner` starts programs inside `host`, if the rig cannot."""
        if os.geteuid() != 0:
            pytest.skip("acting as other users takes root")
        self.host = host
        self._runner = runner or rig
        self._entering = [] if runner else host.prefix
        rig.dir.chmod(0o755)
        self.dir = rig.dir / f"users{host.pid}"
        self.build = self.dir / "build"
        self.build.mkdir(parents=True)
        host.set_up("mount", "--bind", BUILD_DIR, self.build)

        passwd = (f"{name}:x:{uid}:{gid}::/:/bin/sh\n" for name, (uid, gid) in USERS.items())
        (self.dir / "passwd").write_text("".join(passwd))
        self.set_members("root", "member")
        for name in ("passwd", "group"):
            host.set_up("mount", "--bind", self.dir / name, f"/etc/{name}")

    def set_members(self, *names):
        groups = f"root:x:0:\nxorp:x:{XORP_GID}:{','.join(names)}\nops:x:{OPS_GID}:operator\n"
        (self.dir / "group").write_text(groups)

    def login(self, user, *prefix, groups="--init-groups"):
        uid, gid = USERS[user]
        becoming = ["setpriv", f"--reuid={uid}", f"--regid={gid}", groups]
        return Login(self._runner, self.build, [*self._entering, *becoming, *prefix])

    @contextlib.contextmanager
    def acting_as(self, user):
        """The sockets that this thread makes or accepts meanwhile are that user's, on this host."""
        with open("/proc/thread-self/ns/net") as home, open(f"/proc/{self.host.pid}/ns/net") as net:
            assert _LIBC.setns(net.fileno(), 0) == 0
            _LIBC.setfsuid(uid_of(user))
            try:
                yield
            finally:
                _LIBC.setfsuid(0)
                assert _LIBC.setns(home.fileno(), 0) == 0

    def socket(self, user, address):
        with self.acting_as(user):
            made = socket.socket(socket.AF_INET6 if ":" in address else socket.AF_INET)
        made.settimeout(20)
        return made

    def connect(self, user, address, port):
        client = self.socket(user, address)
        client.connect((address, port))
        return client

    def listen(self, user, address, port):
        listener = self.socket(user, address)
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind((address, port))
        listener.listen()
        return listener


class Login:
    """Stands in for a rig, and runs programs as one user."""

    def __init__(self, runner, build, prefix):
        self._runner = runner
        self._build = build
        self._prefix = prefix

    def _path_of(self, program):
        path = program_path(program)
        return self._build / path.relative_to(BUILD_DIR) if path.is_relative_to(BUILD_DIR) else path

    def start(self, program, *args, **options):
        return self._runner.start(self._path_of(program), *args, prefix=self._prefix, **options)

    def run(self, program, *args, **options):
        return self._runner.run(self._path_of(program), *args, prefix=self._prefix, **options)

    def start_finder(self, *args, **options):
        finder = self.start("xorp_finder", "-v", *args, **options)
        eventually(lambda: "listening on" in finder.errors(), "the finder to listen")
        return finder


def send_finder_call(client, xrl):
    text = f"Finder 0.2\nMsgType x\nSeqNo 1001\nMsgData finder://finder/{xrl}".encode()
    client.sendall(struct.pack("!I", len(text)) + text)


def finder_answers(client):
    """Whether a connection to a finder is served."""
    send_finder_call(client, "common/0.1/get_status")
    return b"MsgData 100 " in client.recv(4096)


def reset(client):
    client.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    client.close()
