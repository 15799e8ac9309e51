"""An SCons tool that adds the builder Xrlgen.

    env.Tool("xrlgen", toolpath=["PREFIX/share/xipc/scons"])
    env.Xrlgen("gen/demo_xif.hh", "demo.xif")

The target must be named as xrlgen names it, NAME_xif.hh or NAME_tgt.hh; left out, it is that file
beside the source. Construction variables:

    XRLGEN          the program; by default the one installed with this tool
    XRLGENPATH      folders to search for #include files
    XRLGENDEFINES   macros to define, each NAME or NAME=VALUE
    XRLGENFLAGS     other options, such as --namespace or --xrls
"""

from pathlib import Path
from typing import Any

from SCons.Action import Action
from SCons.Builder import Builder
from SCons.Errors import UserError
from SCons.Scanner import ClassicCPP
from SCons.Util import CLVar

_INCLUDE = r'^[ \t]*#[ \t]*include[ \t]*(<|")([^>"]+)(>|")'


def _emit(target: list[Any], source: list[Any], env: Any) -> tuple[list[Any], list[Any]]:
    path = Path(source[0].name)
    expected = f"{path.stem}_{path.suffix.lstrip('.')}.hh"
    if target[0].name != expected:
        raise UserError(f"Xrlgen makes {expected} from {source[0]}, not {target[0].name}")
    if path.suffix == ".tgt" and "--xrls" in env.subst("$XRLGENFLAGS").split():
        target.append(target[0].dir.File(f"{path.stem}.xrls"))
    if not isinstance(env["XRLGEN"], str):
        env.Depends(target, env["XRLGEN"])
    return target, source


def _header_suffix(_env: Any, sources: list[Any]) -> str:
    return f"_{sources[0].suffix.lstrip('.')}.hh"


def _default_program(env: Any) -> Any:
    installed = Path(__file__).resolve().parent.joinpath("../../../bin/xrlgen").resolve()
    return env.File(str(installed)) if installed.is_file() else "xrlgen"


def generate(env: Any) -> None:
    env.SetDefault(
        XRLGEN=_default_program(env),
        XRLGENPATH=[],
        XRLGENDEFINES=[],
        XRLGENFLAGS=CLVar(),
        XRLGENCOM="$XRLGEN $XRLGENFLAGS ${_concat('-D', XRLGENDEFINES, '', __env__)}"
        " ${_concat('-I', XRLGENPATH, '', __env__, RDirs, TARGET, SOURCE)}"
        " -o ${TARGET.dir} $SOURCE",
    )
    env["BUILDERS"]["Xrlgen"] = Builder(
        action=Action("$XRLGENCOM", "$XRLGENCOMSTR"),
        emitter=_emit,
        suffix=_header_suffix,
        src_suffix=[".xif", ".tgt"],
        single_source=True,
        source_scanner=ClassicCPP("XrlScanner", [".xif", ".tgt", ".h"], "XRLGENPATH", _INCLUDE),
    )


def exists(_env: Any) -> bool:
    return True
