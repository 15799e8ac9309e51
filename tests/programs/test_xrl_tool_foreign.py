"""xrl against targets that, like XORP's, cannot describe themselves."""

import asyncio
import shutil
import struct
import subprocess
import threading

import pytest

from tests.support.rig import BUILD_DIR
from tests.support.tool_support import Registrar, documents, xrl_json

HEADER = struct.Struct(">4sBBIBBIII")
READY = b"\xcc\0\0\x02" + b"\xc2\0\x06status\0\0\0\x03" + b"\xc8\0\x06reason\0\0\0\0"
METHODS = ["common/0.1/get_status", "rib/0.1/add", "rib/0.1/flush"]
XRLS = """/* Generated. */
finder://rib/rib/0.1/add?net:ipv4net&tags:list->ok:bool
finder://rib/rib/0.1/unregistered
"""


class Daemon:
    """Answers every call with a ready status, and keeps the requests."""

    def __init__(self, path):
        self.path = path
        self.requests = []
        self.loop = asyncio.new_event_loop()
        starting = asyncio.start_unix_server(self.serve, path, backlog=1024)
        self.server = self.loop.run_until_complete(starting)
        self.thread = threading.Thread(target=self.loop.run_forever)
        self.thread.start()

    async def serve(self, reader, writer):
        try:
            while True:
                *_, seqno, _, _, _, _, size = HEADER.unpack(await reader.readexactly(HEADER.size))
                self.requests.append(await reader.readexactly(size))
                writer.write(HEADER.pack(b"STCP", 1, 1, seqno, 0, 3, 100, 0, len(READY)) + READY)
        except (asyncio.IncompleteReadError, ConnectionError):
            writer.close()

    async def finish(self):
        self.server.close()
        await asyncio.gather(*asyncio.all_tasks() - {asyncio.current_task()})

    def stop(self):
        asyncio.run_coroutine_threadsafe(self.finish(), self.loop).result(20)
        self.loop.call_soon_threadsafe(self.loop.stop)
        self.thread.join()
        self.loop.close()


@pytest.fixture
def daemon(rig):
    rig.start_finder()
    started = Daemon(rig.dir / "daemon")
    with Registrar(rig) as registrar:
        registrar.register([("rib", started.path)], METHODS)
        (rig.dir / "rib.xrls").write_text(XRLS)
        yield started
    started.stop()


def test_describe_joins_the_finders_methods_to_the_files_signatures(rig, daemon):
    done = rig.run("xrl", "describe", "rib", env={"XIPC_XRLS_PATH": str(rig.dir)})
    assert done.stdout.splitlines() == [
        "common/0.1",
        "  get_status() -> status:u32, reason:txt",
        "rib/0.1",
        "  add(net:ipv4net, tags:list) -> ok:bool",
        "  flush(?)",
    ]
    assert "not known: 1" in done.stderr
    assert not daemon.requests


def test_signatures_come_from_xorps_installed_folder_by_default(rig, daemon):
    if not shutil.which("unshare") or BUILD_DIR.is_relative_to("/usr/local"):
        pytest.skip("/usr/local cannot be replaced here")
    script = """
        folder=/usr/local/xorp/share/xorp/xrl/targets
        mount -t tmpfs xorp /usr/local && mkdir -p $folder && cp "$0" $folder && exec "$@"
    """
    private = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, rig.dir / "rib.xrls"]
    probe = subprocess.run([*private, "true"], capture_output=True, text=True, check=False)
    if probe.returncode != 0:
        pytest.skip(f"namespaces cannot be made here: {probe.stderr.strip()}")

    assert "add(net:ipv4net" in rig.run("xrl", "describe", "rib", prefix=private).stdout
    elsewhere = {"XIPC_XRLS_PATH": str(rig.runtime_dir)}
    assert "add(?)" in rig.run("xrl", "describe", "rib", prefix=private, env=elsewhere).stdout


def test_a_path_may_be_a_file_and_one_of_no_use_is_named(rig, daemon):
    paths = {"XIPC_XRLS_PATH": "absent:run:rib.xrls"}
    done = rig.run("xrl", "describe", "rib", env=paths, cwd=rig.dir)
    assert (done.returncode, "add(net:ipv4net" in done.stdout) == (0, True)
    assert "absent: No such file" in done.stderr
    assert "run: the folder holds no .xrls file" in done.stderr


def test_a_broken_file_is_named_and_the_others_are_used(rig, daemon):
    (rig.dir / "bad.xrls").write_text("finder://rib/rib/0.1/flush\nfinder://rib/a/0.1/b?c:int\n")
    done = rig.run("xrl", "--xrls", rig.dir, "describe", "rib")
    assert "bad.xrls:2:" in done.stderr
    assert "add(net:ipv4net" in done.stdout
    assert "flush(?)" in done.stdout


def test_call_takes_its_types_from_a_file(rig, daemon):
    xrl_json(rig, "call", "--xrls", rig.dir, "rib", "add", "tags=:u32=5", "net=192.0.2.0/24")
    (request,) = daemon.requests
    assert request.endswith(b"\xc4\0\x03net\xc0\0\x02\0\x18\xc9\0\x04tags\0\0\0\x01\x42\0\0\0\x05")


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["flush", "all=true"], "--xrls"),
        (["flush"], "--xrls"),
        (["add", "net=192.0.2.0/24", "tags=5"], "type of the members of tags"),
        (["add", "net:txt=a", "tags="], "net has the type ipv4net, not txt"),
        (["add", "net=192.0.2.0/24", "tags=:u32=5,:u32"], "a member with no value"),
        (["get_status", "extra:u32=1"], "no argument extra"),
    ],
)
def test_call_never_sends_a_guess(rig, daemon, words, cause):
    done = rig.run("xrl", "call", "--xrls", rig.dir, "rib", *words)
    assert (done.returncode, daemon.requests) == (2, [])
    assert cause in done.stderr


def test_stats_and_top_say_that_there_are_no_counters(rig, daemon):
    assert "rib keeps no counters" in rig.run("xrl", "stats", "rib").stderr
    # The first refresh counts the failed look-ups that told so.
    _, refresh = documents(rig.run("xrl", "top", "-n2", "-d1ms", "--json").stdout)
    assert refresh["without_counters"] == 1
    assert not any(method["per_second"]["errors"] for method in refresh["methods"])


def test_list_asks_10000_targets_with_few_descriptors(rig, daemon):
    # Each has an address of its own, and so needs a connection of its own.
    targets = [(f"t{n % 100}", rig.dir / f"s{n}") for n in range(10_000)]
    for _, path in targets:
        path.symlink_to(daemon.path)
    with Registrar(rig) as registrar:
        instances = registrar.register(targets, METHODS[:1])
        limit = ("prlimit", "--nofile=256")
        listed = xrl_json(rig, "list", "-w", "60", prefix=limit, timeout=300)
    ready = {target["instance"] for target in listed if target["status"] == "ready"}
    assert len(listed) == len(ready) == 10_002
    assert ready >= set(instances)
