"""What the finder and a module tell systemd, which a datagram socket stands in for."""

import contextlib
import re
import shutil
import socket
import subprocess

import pytest

from tests.support.hosts import Network
from tests.support.rig import BUILD_DIR, SOURCE_DIR, eventually
from tests.support.users import Users

UNITS = SOURCE_DIR / "packaging/systemd"


class Systemd(socket.socket):
    def __init__(self, name):
        super().__init__(socket.AF_UNIX, socket.SOCK_DGRAM)
        self.bind(name.replace("@", "\0"))
        self.settimeout(20)
        self.env = {"NOTIFY_SOCKET": name}

    def hear_until(self, last):
        return [message.decode() for message in iter(lambda: self.recv(4096), last.encode())]


@pytest.fixture
def systemd(request, rig):
    with Systemd(f"{getattr(request, 'param', '')}{rig.dir}/notify") as stand_in:
        yield stand_in


@pytest.fixture(params=["xorp_finder", "echo_module"])
def program(request, rig):
    if request.param != "xorp_finder":
        rig.start_finder()
    return request.param


def is_callable(rig, program):
    target = {"xorp_finder": "finder", "echo_module": "echo"}[program]
    return rig.run("call_xrl", f"{target}/common/0.1/get_status").returncode == 0


@pytest.mark.parametrize("systemd", ["", "@"], ids=["path", "abstract"], indirect=True)
def test_it_says_that_it_is_ready_alive_and_stopping(rig, systemd, program):
    own_pid = ["sh", "-c", 'WATCHDOG_PID=$$ exec "$0"']
    process = rig.start(program, env=systemd.env | {"WATCHDOG_USEC": "100000"}, prefix=own_pid)
    systemd.hear_until("READY=1")
    for _ in range(3):
        systemd.hear_until("WATCHDOG=1")
    process.terminate()
    systemd.hear_until("STOPPING=1")
    assert process.wait(20) == 0


def test_another_processs_watchdog_is_left_alone(rig, systemd, program):
    process = rig.start(program, env=systemd.env | {"WATCHDOG_USEC": "2", "WATCHDOG_PID": "1"})
    heard = systemd.hear_until("READY=1")
    assert is_callable(rig, program)
    process.terminate()
    assert "WATCHDOG=1" not in heard + systemd.hear_until("STOPPING=1")


def test_a_full_queue_neither_blocks_it_nor_loses_the_news(rig, systemd, program):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as other:
        other.setblocking(False)
        with contextlib.suppress(BlockingIOError):
            while True:
                other.sendto(b"OTHER=1", systemd.getsockname())
    rig.start(program, env=systemd.env)
    eventually(lambda: is_callable(rig, program), "it to serve")
    assert "OTHER=1" in systemd.hear_until("READY=1")


def test_a_module_says_what_it_waits_for(rig, systemd):
    rig.start_finder()
    rig.start("xorp_beacon", env=systemd.env)
    assert systemd.hear_until("READY=1")[-1] == "STATUS=Waiting for rib"
    rig.start("small_rib")
    systemd.hear_until("STATUS=Ready")


@pytest.mark.parametrize(
    ("name", "value"),
    [("NOTIFY_SOCKET", "notify"), ("NOTIFY_SOCKET", "/" + "x" * 107), ("WATCHDOG_USEC", "30s")],
)
def test_a_bad_variable_is_named(rig, systemd, name, value):
    for program in ("xorp_finder", "xorp_beacon"):
        result = rig.run(program, env=systemd.env | {name: value})
        assert result.returncode == 1
        assert f"{name} is " in result.stderr


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="systemd is not installed")
def test_systemd_finds_no_fault_in_the_units(tmp_path):
    for unit in UNITS.glob("*.service"):
        program = "launcher/bin/xipc_run" if "router" in unit.name else "../bin/xorp_finder"
        folder = (BUILD_DIR / "tests" / program).resolve().parent
        text = unit.read_text().replace("ExecStart=", f"ExecStart={folder}/")
        (tmp_path / unit.name).write_text(text)
    units = [tmp_path / f"xipc-{name}.service" for name in ("finder", "module@beacon", "router")]
    command = ["systemd-analyze", "verify", "--man=no", *units]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert "xipc-" not in result.stderr


@pytest.mark.skipif(not shutil.which("systemd-sysusers"), reason="systemd is not installed")
@pytest.mark.parametrize("address", ["127.0.0.1", "unix:/run/xorp/finder"])
def test_the_units_commands_work_as_the_user_and_in_the_folder_that_are_made_for_them(rig, address):
    host = Network(rig, 4).hub
    users = Users(rig, host)
    made = users.dir / "root/etc"
    made.mkdir(parents=True)
    shutil.copy(users.dir / "passwd", made)
    subprocess.run(
        ["systemd-sysusers", f"--root={made.parent}", UNITS / "sysusers.conf"], check=True
    )
    for name in ("passwd", "group"):
        text = (made / name).read_text()
        (users.dir / name).write_text(re.sub(r"(?m)^(xorp:x:\d+:)$", r"\1member", text))
    host.set_up("mount", "-t", "tmpfs", "-o", "mode=755", "run", "/run")
    host.set_up("systemd-tmpfiles", "--create", UNITS / "tmpfiles.conf")
    rig.env["XORP_FINDER_SERVER_ADDRESS"] = address

    for name in ("xipc-finder", "xipc-module@"):
        unit = dict(re.findall(r"(?m)^(\w+)=(.*)", (UNITS / f"{name}.service").read_text()))
        becoming = ["setpriv", f"--reuid={unit['User']}", f"--regid={unit['Group']}"]
        rig.start(
            users.build / "bin" / unit["ExecStart"].replace("%i", "beacon"),
            prefix=[*host.prefix, *becoming, "--init-groups"],
            env=dict(word.split("=") for word in unit.get("Environment", "").split()),
        )

    def ask(user):
        return users.login(user).run("call_xrl", "beacon/common/0.1/get_target_name")

    eventually(lambda: ask("root").returncode == 0, "the module to answer")
    eventually(lambda: ask("member").returncode == 0, "the module to answer a member")
    assert "add it to the group xorp" in ask("stranger").stderr
    assert "xrl.beacon." in users.login("root").run("/bin/ls", "/run/xorp").stdout
