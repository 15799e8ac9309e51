"""The Xrlgen builder, used as another project would use it."""

import os
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("XIPC_BUILD_DIR", ROOT / "build"))

SCONSTRUCT = f"""
import os
env = Environment(tools=[], ENV=os.environ)
env.Tool("xrlgen", toolpath=[{str(ROOT / "site_scons/site_tools")!r}])
env.Replace(XRLGEN=File({str(BUILD / "bin/xrlgen")!r}), XRLGENPATH=["my interfaces"])
env.Xrlgen("my interfaces/demo.xif")
env.Xrlgen("gen/demo_tgt.hh", "demo.tgt", XRLGENDEFINES=["SIX"], XRLGENFLAGS=["--xrls"])
"""


def test_stubs_follow_an_included_file(tmp_path):
    (tmp_path / "SConstruct").write_text(SCONSTRUCT)
    (tmp_path / "demo.tgt").write_text('#include "demo.xif"\ntarget demo implements demo/1;')
    interface = tmp_path / "my interfaces/demo.xif"
    interface.parent.mkdir()
    for method in ("first", "second"):
        interface.write_text(f"interface demo/1 {{\n#ifdef SIX\n{method};\n#endif\n}}")
        subprocess.run(["scons", "-Q"], cwd=tmp_path, check=True)
        assert (tmp_path / "gen/demo.xrls").read_text() == f"finder://demo/demo/1/{method}\n"
    assert "namespace demo_v1" in interface.with_name("demo_xif.hh").read_text()
