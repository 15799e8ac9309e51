"""Runs the built programs against a finder and a runtime folder that belong to one test."""

import os
import socket
import subprocess
import tempfile
import time
from pathlib import Path

SOURCE_DIR = Path(__file__).resolve().parents[2]
BUILD_DIR = Path(os.environ.get("XIPC_BUILD_DIR", SOURCE_DIR / "build")).resolve()
SANITIZER_REPORTS = ("ERROR: AddressSanitizer", "ERROR: LeakSanitizer", "runtime error:")


def eventually(probe, what, seconds=20.0):
    """Returns the first true result of `probe`."""
    deadline = time.monotonic() + seconds
    while not (result := probe()):
        assert time.monotonic() < deadline, f"timed out waiting for {what}"
        time.sleep(0.01)
    return result


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def _reserve_port():
    """While this socket is open, the kernel hands its port to nobody. A finder may still ask."""
    holder = socket.socket()
    holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    holder.bind(("127.0.0.1", 0))
    return holder


def program_path(program):
    """A path stays as it is. A name is one of the build's programs or test helpers."""
    if os.sep in str(program):
        return Path(program)
    helper = BUILD_DIR / "tests" / program
    return helper if helper.is_file() else BUILD_DIR / "bin" / program


class Process(subprocess.Popen):
    """A child whose output goes to files, so that it can be read at any time."""

    def __init__(self, command, log, **options):
        self.log = log
        options.setdefault("stdin", subprocess.DEVNULL)
        with open(f"{log}.out", "wb") as out, open(f"{log}.err", "wb") as err:
            super().__init__(command, stdout=out, stderr=err, **options)
        del self.errors  # Popen's attribute of that name would hide the method below.

    def output(self):
        return Path(f"{self.log}.out").read_text(errors="replace")

    def errors(self):
        return Path(f"{self.log}.err").read_text(errors="replace")


class Rig:
    """Everything that it starts stays on loopback, and is killed when it closes."""

    def __init__(self):
        self._temporary = tempfile.TemporaryDirectory(prefix="xipc")
        self.dir = Path(self._temporary.name)
        self.runtime_dir = self.dir / "run"
        self.runtime_dir.mkdir()
        self._port_holder = _reserve_port()
        self.port = self._port_holder.getsockname()[1]
        self.children = []
        ours = ("XORP_", "XIPC_", "XRLTRACE", "FINDERTRACE")
        self.env = {name: value for name, value in os.environ.items() if not name.startswith(ours)}
        self.env |= {"TMPDIR": str(self.runtime_dir), "XORP_FINDER_SERVER_PORT": str(self.port)}

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for child in self.children:
            child.kill()
            child.wait()
        errors = [child.errors() for child in self.children]
        self._port_holder.close()
        self._temporary.cleanup()
        for text in errors:
            assert not any(report in text for report in SANITIZER_REPORTS), text

    def start(self, program, *args, env=None, prefix=(), **options):
        """`prefix` is a command to run the program under."""
        path = program_path(program)
        log = self.dir / f"{len(self.children)}-{path.name}"
        command = [*prefix, path, *map(str, args)]
        self.children.append(Process(command, log, env=self.env | (env or {}), **options))
        return self.children[-1]

    def run(self, program, *args, env=None, prefix=(), timeout=60, **options):
        if "input" not in options:
            options.setdefault("stdin", subprocess.DEVNULL)
        options.setdefault("text", True)
        command = [*prefix, program_path(program), *map(str, args)]
        return subprocess.run(
            command, env=self.env | (env or {}), capture_output=True, timeout=timeout, **options
        )

    def start_finder(self, *args, program="xorp_finder", **options):
        def is_listening():
            assert finder.poll() is None, finder.errors()
            with socket.socket() as probe:
                return probe.connect_ex(("127.0.0.1", self.port)) == 0

        finder = self.start(program, *args, **options)
        eventually(is_listening, "the finder to listen")
        return finder

    def sockets(self):
        return sorted(path.name for path in self.runtime_dir.iterdir())
