"""Runs the system's C preprocessor over an interface file."""

import codecs
import os
import re
import subprocess
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from xrlgen.model import InputError

CONFIG_HEADER = "xorp_config.h"
LINE_MARKER = r'^\# (?P<line>\d+) "(?P<file>(?:[^"\\\n]|\\.)*)"(?P<flags>[ \d]*)$'

# Just short of cpp's own limit of 200, past which it reports an error and carries on.
_DEEPEST_NESTING = 190
_MOST_INCLUSIONS_OF_A_FILE = 5000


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
    require_text(path)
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
        require_text(Path(name))
    crlf_files = frozenset(name for name in files if b"\r\n" in Path(name).read_bytes())
    return Preprocessed(text, files, crlf_files, config_missing=str(empty_config) in named)


def _installed_interfaces() -> Path:
    """Once installed, this package is inside the archive PREFIX/bin/xrlgen."""
    archive = Path(__file__).resolve().parent.parent
    return archive.parent.parent / "share/xipc/xif"


def _operand(path: str) -> str:
    """Keeps cpp from reading a path as an option or a response file."""
    return f"./{path}" if path.startswith(("-", "@")) else path


def require_text(path: Path) -> None:
    content = path.read_bytes()
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or b"\0" in content:
        raise InputError.at(f"{path}:1", "expected UTF-8 text, found UTF-16 or binary data")


def _run(command: Sequence[str], path: Path) -> str:
    with tempfile.TemporaryFile() as errors:
        try:
            cpp = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=errors
            )
        except FileNotFoundError:
            raise InputError.at(str(path), "the C preprocessor `cpp` is not on the PATH") from None
        # Leaving early closes the pipe, which also ends the process that cpp hands its work to.
        with cpp:
            text = "".join(_until_runaway(map(_decode, cpp.stdout or ()), path))
        if cpp.returncode != 0:
            errors.seek(0)
            report = errors.read().decode(errors="replace").strip()
            raise InputError(report or f"{path}: error: cpp ended with status {cpp.returncode}")
    # cpp spells out the non-ASCII letters of a word. An error should show what the user typed.
    return re.sub(r"(?<!\\)\\U(000[0-9a-f]{5})", lambda match: chr(int(match[1], 16)), text)


def _until_runaway(lines: Iterable[str], path: Path) -> Iterator[str]:
    """Passes on cpp's output. Without include guards, that can double at each level of nesting."""
    open_files = [str(path)]
    inclusions: Counter[str] = Counter()
    for line in lines:
        marker = re.match(LINE_MARKER, line)
        flags = marker["flags"].split() if marker else []
        if marker and "1" in flags:
            file = marker_file(marker)
            open_files.append(file)
            inclusions[file] += 1
            if len(open_files) > _DEEPEST_NESTING:
                _refuse_circle(open_files)
            if inclusions[file] > _MOST_INCLUSIONS_OF_A_FILE:
                _refuse_circle(open_files)
                problem = f"{file} is included over {_MOST_INCLUSIONS_OF_A_FILE} times"
                raise InputError.at(str(path), f"{problem}; add #pragma once to the included files")
        elif "2" in flags and len(open_files) > 1:
            open_files.pop()
        yield line


def _refuse_circle(open_files: Sequence[str]) -> None:
    depths: dict[str, int] = {}
    for depth, file in enumerate(open_files):
        first = depths.setdefault(os.path.realpath(file), depth)
        if first != depth:
            circle = " -> ".join(map(os.path.normpath, open_files[first : depth + 1]))
            raise InputError.at(
                open_files[depth - 1],
                f"#include goes round in a circle: {circle}; remove one, or add #pragma once",
            )


def _decode(line: bytes) -> str:
    """Old files carry Latin-1 in their comments."""
    try:
        return line.decode()
    except UnicodeDecodeError:
        return os.fsdecode(line) if line.startswith(b"# ") else line.decode("latin-1")
