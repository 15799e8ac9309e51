"""The command line. Nothing is written unless every input is valid."""

import argparse
import codecs
import os
import re
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

from xrlgen import compare, skeleton, stubs, xrls
from xrlgen.lexer import tokenize
from xrlgen.model import InputError, Unit
from xrlgen.parser import parse
from xrlgen.preprocess import CONFIG_HEADER, preprocess, require_text
from xrlgen.reserved import KEYWORDS
from xrlgen.template import Action, Node
from xrlgen.template_check import check
from xrlgen.template_parser import parse_template
from xrlgen.version import VERSION


def main(argv: Sequence[str] | None = None) -> int:
    parser = _argument_parser()
    options = parser.parse_args(argv)
    if options.since is None:
        return _generate(options)
    if len(options.files) != 1:
        parser.error("--since compares one file with its older form")
    return _compare(options)


def _compare(options: argparse.Namespace) -> int:
    units = []
    for path in (options.since, *options.files):
        try:
            units.append(_read(path, options)[0])
        except (InputError, OSError) as error:
            _report(error, path)
            return 1
    found = list(compare.changes(*units))
    for change in found:
        print(change)
    return 1 if any(change.is_breaking for change in found) else 0


def _generate(options: argparse.Namespace) -> int:
    outputs: dict[Path, str] = {}
    inputs: list[str] = []
    units: list[Unit] = []
    configuration = Node("")
    actions: list[Action] = []
    failed = False
    for path in dict.fromkeys(options.files):
        try:
            if path.suffix.lower() == ".tp":
                actions += parse_template(_template_text(path), str(path), configuration)
                inputs.append(str(path))
                continue
            unit, files = _read(path, options)
            units.append(unit)
            inputs += files
            for output, text in _render(path, unit, options).items():
                if outputs.setdefault(output, text) != text:
                    raise InputError.at(str(path), f"another input also makes {output}")
        except (InputError, OSError) as error:
            _report(error, path)
            failed = True
    if failed or not _templates_pass(actions, units):
        return 1
    if options.check:
        return 0
    if options.depfile:
        outputs[options.depfile] = f"{_make_words(outputs)}: {_make_words(inputs)}\n"
    for output, text in outputs.items():
        try:
            is_for_editing = options.skeleton and output != options.depfile
            (_create if is_for_editing else _write)(output, text)
        except OSError as error:
            _report(error, output)
            return 1
    return 0


def _argument_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="xrlgen",
        description="Generate typed C++ clients and target bases from XRL interface files.",
        epilog="NAME.xif becomes NAME_xif.hh, and NAME.tgt becomes NAME_tgt.hh. The XRLs in a"
        " .tp template of xorp_rtrmgr are checked against the other files. The exit status is"
        " 0 on success, 1 if a file is invalid or cannot be read or written, and 2 for bad usage.",
    )
    add = parser.add_argument
    add("files", metavar="FILE", nargs="+", type=Path, help="a .xif, .tgt or .tp file")
    add("-I", dest="include_dirs", metavar="DIR", action="append", default=[],
        help="search DIR for #include files")  # fmt: skip
    add("-D", dest="defines", metavar="NAME[=VALUE]", action="append", default=[], type=_define,
        help="define a preprocessor macro, such as HAVE_IPV6")  # fmt: skip
    add("-o", dest="output_dir", metavar="DIR", type=Path, default=Path(),
        help="write into DIR (default: the working folder)")  # fmt: skip
    add("--xrls", action="store_true", help="also write NAME.xrls for each NAME.tgt")
    add("--namespace", metavar="NS", type=_namespace, help="put the stubs in this C++ namespace")
    add("--messages-only", action="store_true",
        help="write the structs and method descriptions, but no client or target")  # fmt: skip
    add("--depfile", metavar="FILE", type=Path, help="list the files read, as a Make rule")
    add("--check", action="store_true", help="only check the files, and write nothing")
    add("--since", metavar="OLD", type=Path,
        help="write nothing, but list the changes since OLD and which side each breaks;"
        " the exit status is 1 if any breaks old callers")  # fmt: skip
    add("--skeleton", action="store_true",
        help="instead of stubs, write TARGET.tp and TARGET.cmds for xorp_rtrmgr;"
        " a file that exists is kept")  # fmt: skip
    add("--version", action="version", version=VERSION)
    return parser


def _define(text: str) -> str:
    if not re.match(r"[A-Za-z_]\w*($|[=(])", text):
        raise argparse.ArgumentTypeError(f"expected NAME or NAME=VALUE, found {text!r}")
    return text


def _namespace(text: str) -> str:
    for part in text.split("::"):
        if not re.fullmatch(r"[A-Za-z_]\w*", part, re.ASCII) or part in KEYWORDS:
            raise argparse.ArgumentTypeError(f"expected a name such as my::stubs, found {text!r}")
    return text


def _read(path: Path, options: argparse.Namespace) -> tuple[Unit, Sequence[str]]:
    kind = path.suffix.lower()
    if kind not in (".xif", ".tgt"):
        raise InputError.at(str(path), "expected a name that ends in .xif or .tgt, or in .tp")
    source = preprocess(path, options.include_dirs, options.defines)
    if source.config_missing:
        _warn(path, f"<{CONFIG_HEADER}> was not found and counts as empty; use -I DIR or -D NAME")
    unit = parse(tokenize(source, str(path)))
    if kind == ".tgt" and not unit.targets:
        _warn(path, "no target is declared")
    elif not unit.interfaces:
        _warn(path, "no interface is declared")
    return unit, source.files


def _template_text(path: Path) -> str:
    require_text(path)
    content = path.read_bytes()
    if content.startswith(codecs.BOM_UTF8):
        _warn(path, "xorp_rtrmgr refuses a byte-order mark; remove it before installing the file")
    if b"\r" in content:
        _warn(path, "xorp_rtrmgr refuses CR in line ends; save with LF before installing the file")
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    if not text.strip():
        _warn(path, "the template is empty")
    return text


def _templates_pass(actions: Sequence[Action], units: Sequence[Unit]) -> bool:
    findings = check(actions, units)
    for finding in findings:
        print(finding.text, file=sys.stderr)
    return not any(finding.is_error for finding in findings)


def _render(path: Path, unit: Unit, options: argparse.Namespace) -> dict[Path, str]:
    if options.skeleton:
        return _skeletons(path, unit, options.output_dir)
    kind = path.suffix.lower().lstrip(".")
    texts = {
        f"{path.stem}_{kind}.hh": stubs.header(
            unit, path.name, options.namespace, options.messages_only
        )
    }
    if options.xrls and kind == "tgt":
        texts[f"{path.stem}.xrls"] = xrls.listing(unit)
    return {options.output_dir / name: text for name, text in texts.items()}


def _skeletons(path: Path, unit: Unit, folder: Path) -> dict[Path, str]:
    if not unit.targets:
        raise InputError.at(str(path), "--skeleton needs a target; give it a .tgt file")
    texts = {}
    for target in unit.targets:
        texts[folder / f"{target.name}.tp"] = skeleton.template(target)
        texts[folder / f"{target.name}.cmds"] = skeleton.commands(target)
    return texts


def _make_words(paths: Iterable[Path | str]) -> str:
    absolute = dict.fromkeys(map(os.path.abspath, paths))
    return " ".join(re.sub(r"([ #])", r"\\\1", path).replace("$", "$$") for path in absolute)


def _write(path: Path, text: str) -> None:
    """Replaces the file in one step, so that a parallel build never sees half of it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        draft.write_text(text, encoding="utf-8", errors="surrogateescape")
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _create(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        file = path.open("x", encoding="utf-8", errors="surrogateescape")
    except FileExistsError:
        _warn(path, "the file exists and is kept; use -o DIR for a fresh skeleton")
        return
    try:
        with file:
            file.write(text)
    except OSError:
        # The next run would take half a file for the user's own.
        path.unlink()
        raise


def _warn(path: Path, problem: str) -> None:
    print(f"{path}: warning: {problem}", file=sys.stderr)


def _report(error: InputError | OSError, path: Path) -> None:
    text = f"{path}: error: {error.strerror}" if isinstance(error, OSError) else str(error)
    print(text, file=sys.stderr)
