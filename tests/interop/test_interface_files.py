"""xrlgen against stock XORP's interface files, and against what XORP's own build made of them."""

import os
import re
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("XIPC_BUILD_DIR", ROOT / "build"))


def folder_holding(variable, marker):
    """XORP's tree is the folder given or its xorp/ subfolder."""
    if not os.environ.get(variable):
        pytest.skip(f"{variable} is not set")
    given = Path(os.environ[variable]).resolve()
    for folder in (given, given / "xorp"):
        if (folder / marker).exists():
            return folder
    pytest.fail(f"{variable}={given} holds no {marker}")


@pytest.fixture(scope="module")
def xorp_source():
    return folder_holding("XORP_SOURCE_DIR", "xrl/interfaces")


@pytest.fixture(scope="module")
def xorp_build():
    return folder_holding("XORP_BUILD_DIR", "xorp_config.h")


def xrlgen(*arguments):
    return subprocess.run([BUILD / "bin/xrlgen", *arguments], capture_output=True, text=True)


@pytest.fixture(scope="module")
def generated(xorp_source, xorp_build, tmp_path_factory):
    """The output folder, and the files that went in."""
    interfaces = xorp_source / "xrl/interfaces"
    files = [path for path in interfaces.glob("*.xif") if path.name != "isis.xif"]
    files += (xorp_source / "xrl/targets").glob("*.tgt")
    output = tmp_path_factory.mktemp("stubs")
    result = xrlgen("-I", interfaces, "-I", xorp_build, "-o", output, "--xrls", *files)
    assert result.returncode == 0, result.stderr
    return output, files


def test_every_valid_file_is_accepted(generated):
    output, files = generated
    assert {path.suffix for path in files} == {".xif", ".tgt"}
    expected = {f"{path.stem}_{path.suffix[1:]}.hh" for path in files}
    assert {path.name for path in output.glob("*.hh")} == expected


def test_isis_is_refused_with_its_line(xorp_source, tmp_path):
    result = xrlgen("-o", tmp_path, xorp_source / "xrl/interfaces/isis.xif")
    assert result.returncode == 1
    assert re.search(r"isis\.xif:\d+: error: expected '&'", result.stderr)
    assert list(tmp_path.iterdir()) == []


def test_signatures_equal_those_of_xorps_build(generated, xorp_build):
    def signatures(path):
        return [line for line in path.read_text("latin-1").splitlines() if line[:7] == "finder:"]

    output, _ = generated
    stock_files = sorted((xorp_build / "xrl/targets").glob("*.xrls"))
    assert stock_files
    for stock in stock_files:
        assert signatures(output / stock.name) == signatures(stock), stock.name


def test_the_stubs_compile(generated):
    output, _ = generated
    unit = output / "all.cc"
    headers = sorted(output.glob("*.hh"))
    text = "".join(path.read_text() for path in headers)
    # A constructor is compiled only where it is used.
    targets = {f"{name}::Target" for name in re.findall(r"^namespace (\w+) {", text, re.M)}
    targets.update(re.findall(r"^class (\w+Target)\b", text, re.M))
    includes = "".join(f'#include "{path.name}"\n' for path in headers)
    uses = "".join(f"  {name}{{host}};\n" for name in sorted(targets))
    unit.write_text(f"{includes}void use(xipc::MethodHost& host) {{\n{uses}}}\n")
    command = ["g++", "-std=c++20", "-fsyntax-only", "-Wall", "-Wextra", "-Werror", unit]
    result = subprocess.run(
        [*command, f"-I{ROOT}", f"-I{BUILD}/gen"], capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr[:4000]


def with_every_target(xorp_source, xorp_build, *arguments):
    targets = (xorp_source / "xrl/targets").glob("*.tgt")
    result = xrlgen("-I", xorp_source / "xrl/interfaces", "-I", xorp_build, *arguments, *targets)
    return [line for line in result.stderr.splitlines() if ".tgt: warning" not in line]


def test_xorps_templates_show_only_their_real_faults(xorp_source, xorp_build):
    templates = sorted((xorp_source / "etc/templates").glob("*.tp"))
    findings = with_every_target(xorp_source, xorp_build, "--check", *templates)
    assert [re.sub(r".*/(\w+\.tp):\d+: error", r"\1", line) for line in findings] == [
        "ospfv2.tp: $(DEFAULT) needs a default, and 'transit-area' has none",
        "ospfv3.tp: $(DEFAULT) needs a default, and 'transit-area' has none",
        *["ospfv3.tp: $(@) is ipv4, which does not fit neighbour_address:ipv6"] * 2,
    ]


def test_the_skeletons_of_xorps_targets_pass_the_check(xorp_source, xorp_build, tmp_path):
    assert with_every_target(xorp_source, xorp_build, "--skeleton", "-o", tmp_path) == []
    assert (tmp_path / "bgp.tp").exists()
    assert with_every_target(xorp_source, xorp_build, "--check", *tmp_path.glob("*.tp")) == []
