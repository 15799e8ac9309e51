"""A host for XORP programs that use fixed ports and paths, change routes, or detach themselves."""

import contextlib
import os
import tempfile
from pathlib import Path

from tests.support.hosts import Host
from tests.support.rig import BUILD_DIR


class Sandbox(Host):
    """Has its own process ids too, so nothing in it outlives the rig.

    Its `start` and `run` are a rig's, so it can stand in for one.
    """

    def __init__(self, rig, network, visible=()):
        """`visible` names folders that must stay in sight even if they are under /tmp."""
        own_pids = ["unshare", "--pid", "--fork", "--kill-child", "--mount-proc"]
        super().__init__(rig, None, [*network.hub.prefix, *own_pids])
        self.rig = rig
        self.dir = Path(tempfile.mkdtemp(dir=rig.dir))
        self.env = {"XORP_FINDER_SERVER_PORT": "19999"}
        self._pid_namespace = f"/proc/{self.pid}/ns/pid_for_children"
        self.prefix = [*self.prefix, f"--pid={self._pid_namespace}"]

        xorp = [Path(os.environ[name]).resolve() for name in ("XORP_BUILD_DIR", "XORP_SOURCE_DIR")]
        for folder in ("/tmp", "/var/tmp"):
            self._make_private(Path(folder), [rig.dir, BUILD_DIR, *xorp, *visible])

    def _make_private(self, folder, visible):
        private = Path(tempfile.mkdtemp(dir=self.dir))
        for path in visible:
            if path.is_relative_to(folder):
                place = private / path.relative_to(folder)
                place.mkdir(parents=True, exist_ok=True)
                self.set_up("mount", "--rbind", path, place)
        self.set_up("mount", "--rbind", private, folder)

    def start(self, program, *args, **options):
        """The result is nsenter's process, which ends as the program does."""
        return self.rig.start(program, *args, **self._entering(**options))

    def run(self, program, *args, **options):
        return self.rig.run(program, *args, **self._entering(**options))

    def _entering(self, prefix=(), env=None, **options):
        return {"prefix": [*self.prefix, *prefix], "env": self.env | (env or {}), **options}

    def processes(self):
        """The program of each living process, by its pid outside the sandbox."""
        namespace = os.readlink(self._pid_namespace)
        found = {}
        for folder in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                if os.readlink(folder / "ns/pid") == namespace:
                    found[int(folder.name)] = (folder / "exe").readlink().name
        return found
