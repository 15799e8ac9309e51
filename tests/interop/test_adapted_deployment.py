"""A router under xipc_run as an operator installs, upgrades and watches it."""

import os
import re
import shlex
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from tests.interop.adapted import has_adapter
from tests.interop.differential.features import configuration_of
from tests.interop.managed_router import PATIENCE, new_router
from tests.interop.router_configs import configuration, exported
from tests.interop.xorp_root import assemble_root
from tests.support.rig import BUILD_DIR, SOURCE_DIR


def wait_for_static_routes(router):
    router.wait_for(lambda: set(exported(1, "bgp")) <= set(router.kernel_routes()), "its routes")


def health(router, *names):
    done = router.run("xrl", "health", *names)
    return done.returncode, done.stdout


def test_a_module_that_starts_after_the_adapter_has_gone_runs_as_stock(rig, stock, xorp_root):
    prefix = rig.dir / "prefix"
    shutil.copytree(BUILD_DIR / "lib/xipc", prefix / "lib/xipc")
    (prefix / "bin").mkdir()
    router = new_router(rig, stock, xorp_root)
    router.launcher = [shutil.copy(BUILD_DIR / "bin/xipc_run", prefix / "bin")]
    router.boot(configuration(1, []))
    router.wait_until_configured()

    for folder in (prefix / "lib/xipc").glob("xorp-*"):
        shutil.rmtree(folder)
    route = "set protocols static route 10.9.0.0/24 next-hop 10.1.0.2"
    router.xorpsh("configure", route, "commit", timeout=PATIENCE)
    router.wait_for(lambda: "10.9.0.0/24" in router.kernel_routes(), "the route")
    adapted = {name for name, pid in router.daemons().items() if has_adapter(pid)}
    assert adapted == {"xorp_rtrmgr", "xorp_fea"}
    assert "xipc_run: xorp_static_routes runs as stock" in router.log() + router.manager.output()


def test_an_installed_xorp_is_adapted_without_its_build_folder(rig, stock, tmp_path):
    build = Path(os.environ["XORP_BUILD_DIR"]).resolve()
    installed = rig.dir / "installed"
    installed.mkdir()

    def install(name):
        loaded = subprocess.check_output(["ldd", stock(name)], text=True)
        for library in map(Path, re.findall(r"=> (/\S+)", loaded)):
            if library.is_relative_to(build):
                shutil.copy(library, installed)
        return shutil.copy(stock(name), installed)

    root = shutil.copytree(assemble_root(tmp_path, install), rig.dir / "root")
    router = new_router(rig, {"xorp_rtrmgr": install("xorp_rtrmgr")}.get, root)
    router.env["LD_LIBRARY_PATH"] = str(installed)
    for folder in (build, os.environ["XORP_SOURCE_DIR"]):
        if Path(folder).is_dir():
            router.set_up("mount", "-t", "tmpfs", "deleted", folder)
    router.boot(configuration(1, ["bgp"]))
    router.wait_until_configured()
    wait_for_static_routes(router)
    assert [name for name, pid in router.daemons().items() if not has_adapter(pid)] == []


def test_the_units_command_starts_an_adapted_router(rig, stock, xorp_root):
    unit = (SOURCE_DIR / "packaging/systemd/xipc-router.service").read_text()
    command = re.search(r"^ExecStart=(.*)", unit, re.MULTILINE)[1]
    environment = " ".join(re.findall(r"^Environment=(.*)", unit, re.MULTILINE))
    router = new_router(rig, stock, xorp_root)
    file = router.dir / "config.boot"
    file.write_text(configuration(1, ["bgp"]))
    defaults = re.sub("/(etc|run)/xorp", str(router.dir), environment)
    router.env |= dict(word.split("=") for word in shlex.split(defaults))
    router.env["PATH"] = f"{BUILD_DIR / 'bin'}:{stock('xorp_rtrmgr').parent}:{os.environ['PATH']}"
    router.manager = router.start("/bin/sh", "-c", f"exec {command}")
    wait_for_static_routes(router)
    assert has_adapter(router.daemons()["xorp_rtrmgr"])


@pytest.mark.parametrize("adapted", [False, True], ids=["stock", "xipc_run"])
def test_plain_health_passes_on_a_whole_router_and_logs_nothing(rig, stock, xorp_root, adapted):
    router = new_router(rig, stock, xorp_root, adapted)
    router.boot(configuration(1, ["bgp"]))
    router.wait_until_configured()
    router.wait_for(lambda: health(router)[0] == 0, "the router to be healthy")
    assert "xipc_health" not in router.log()


def test_plain_health_misses_a_module_that_has_gone_but_not_one_that_was_deleted(
    rig, stock, xorp_root
):
    router = new_router(rig, stock, xorp_root)
    router.boot(configuration_of(["static", "rip"]))
    router.wait_until_configured()
    router.xorpsh("configure", "delete protocols rip", "commit", timeout=PATIENCE)
    router.wait_for(lambda: "xorp_rip" not in router.daemons(), "RIP to end")
    router.wait_for(lambda: health(router)[0] == 0, "the router to be healthy")

    os.kill(router.daemons()["xorp_static_routes"], signal.SIGTERM)
    router.wait_for(lambda: "xorp_static_routes" not in router.daemons(), "static routes to end")
    status, report = health(router)
    assert (status, report.splitlines()[0]) == (1, "static_routes: not registered")


def test_health_names_a_feed_that_the_rib_has_given_up(rig, stock, xorp_root):
    router = new_router(rig, stock, xorp_root)
    router.boot(configuration(1, ["bgp"]))
    router.wait_until_configured()
    router.wait_for(lambda: health(router)[0] == 0, "the router to be healthy")

    # BGP has no such interface, so the RIB's first call of this feed fails.
    feed = (
        "rib/rib/0.1/redist_transaction_enable4?to_xrl_target:txt=bgp&from_protocol:txt=static"
        "&unicast:bool=true&multicast:bool=false&network_prefix:ipv4net=0.0.0.0/0&cookie:txt=c"
    )
    assert router.run("call_xrl", "-w30", feed).returncode == 0
    router.wait_for(lambda: health(router)[0] == 1, "the feed to break")
    assert "broken feed: no routes go to bgp" in health(router, "fea", "rib", "bgp")[1]
