"""Runs the system's C preprocessor over an interface file."""

import codecs
import os
import re
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from xrlgen.model import InputError

CONFIG_HEADER = "xorp_config.h"
LINE_MARKER = r'^\# (?P<line>\d+) "(?P<file>(?:[^"\\\n]|\\.)*)"[ \d]*$'


@dataclass(frozen=True)
class Preprocessed:
    text: str
    files: tuple[str, ...]
    """The input and all that it included."""
    crlf_files: frozenset[str]
    """Inside the comments of these, cpp has turned each line end into two."""
    config_missing: bool


def marker_file(marker: re.Match[str]) -> str:
    return re.sub(r"\\(.)", r"\1", marker["file"])


def preprocess(path: Path, include_dirs: Sequence[str], defines: Sequence[str]) -> Preprocessed:
    _require_text(path)
    with tempfile.TemporaryDirectory(prefix="xrlgen.") as fallback:
        empty_config = Path(fallback, CONFIG_HEADER)
        empty_config.touch()
        # -undef keeps `linux` and `unix` usable as names. -idirafter comes after every -I.
        command = ["cpp", "-x", "c", "-C", "-undef", "-nostdinc", "-w", "-idirafter", fallback]
        command += ["-idirafter", str(_installed_interfaces())]
        command += [word for folder in include_dirs for word in ("-I", _operand(folder))]
        command += [f"-D{define}" for define in defines]
        text = _run([*command, _operand(str(path))], path)
    named = dict.fromkeys(map(marker_file, re.finditer(LINE_MARKER, text, re.MULTILINE)))
    files = tuple(name for name in named if os.path.isfile(name))
    for name in files:
        _require_text(Path(name))
    crlf_files = frozenset(name for name in files if b"\r\n" in Path(name).read_bytes())
    return Preprocessed(text, files, crlf_files, config_missing=str(empty_config) in named)


def _installed_interfaces() -> Path:
    """Once installed, this package is inside the archive PREFIX/bin/xrlgen."""
    archive = Path(__file__).resolve().parent.parent
    return archive.parent.parent / "share/xipc/xif"


def _operand(path: str) -> str:
    """Keeps cpp from reading a path as an option or a response file."""
    return f"./{path}" if path.startswith(("-", "@")) else path


def _require_text(path: Path) -> None:
    content = path.read_bytes()
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or b"\0" in content:
        raise InputError.at(f"{path}:1", "expected UTF-8 text, found UTF-16 or binary data")


def _run(command: Sequence[str], path: Path) -> str:
    try:
        result = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=False)
    except FileNotFoundError:
        raise InputError.at(str(path), "the C preprocessor `cpp` is not on the PATH") from None
    if result.returncode != 0:
        report = result.stderr.decode(errors="replace").strip()
        raise InputError(report or f"{path}: error: cpp ended with status {result.returncode}")
    text = "\n".join(map(_decode, result.stdout.split(b"\n")))
    # cpp spells out the non-ASCII letters of a word. An error should show what the user typed.
    return re.sub(r"(?<!\\)\\U(000[0-9a-f]{5})", lambda match: chr(int(match[1], 16)), text)


def _decode(line: bytes) -> str:
    """Old files carry Latin-1 in their comments."""
    try:
        return line.decode()
    except UnicodeDecodeError:
        return os.fsdecode(line) if line.startswith(b"# ") else line.decode("latin-1")
