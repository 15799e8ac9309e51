"""The benchmark's BGP load, which fails unless every route reaches the FEA."""

import os
import subprocess
import sys

from tests.support.rig import BUILD_DIR, SOURCE_DIR


def test_every_route_arrives(stock, tmp_path):
    stock("xorp_bgp")
    command = [sys.executable, SOURCE_DIR / "bench/run.py", "router", "--quick"]
    command += ["--build", BUILD_DIR, "--xorp", os.environ["XORP_BUILD_DIR"], "--output", tmp_path]
    result = subprocess.run(command, capture_output=True, text=True, timeout=600)
    assert result.returncode == 0, result.stdout + result.stderr
