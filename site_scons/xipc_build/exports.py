"""Chooses the symbols of libxipc.so: those that the public headers declare.

The choice is made when linking, and not with -fvisibility. So a function may be defined in any
source file, and no flag can give the library a private copy of a variable of Asio's.
"""

import re
import subprocess
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

_COMMENT_OR_STRING = re.compile(r'//[^\n]*|/\*.*?\*/|"(?:\\.|[^"\\\n])*"', re.DOTALL)
_TYPE_DEFINITION = re.compile(
    r"\b(?:class|struct|union|enum)\s+(?:\[\[.*?\]\]\s*|alignas\(.*?\)\s*)*"
    r"(?:\w+::)*(\w+)\s*(?:<[^;{}]*>\s*)?(?:final\s*)?(?:\{|:(?!:))"
)
_OUR_NAME = re.compile(r"\bxipc((?:::\w+)+)")
_MANGLED_OWNER = re.compile(r"_Z[A-Z]*(?:4(?P<xipc>xipc)|5(?P<boost>boost))")
_FUNCTION = re.compile(r"\)( const)?( &+)?$")
_WEAK_KINDS = "uVW"


@dataclass(frozen=True)
class Symbol:
    mangled: str
    readable: str
    # Inline, or made from a template, so a program may hold a copy too.
    is_weak: bool


class PublicNames:
    """Goes by spelling alone. If an internal name is spelt like a public one, it is exported."""

    def __init__(self, header_texts: Iterable[str]) -> None:
        code = "\n".join(_COMMENT_OR_STRING.sub(" ", text) for text in header_texts)
        # A type that is only declared, as `class Core;` is, has no member that a program can use.
        types = _TYPE_DEFINITION.findall(code)
        self._words = {*types, *re.findall(r"\b[a-z_]\w*", code)}

    def exports(self, symbol: Symbol) -> bool:
        names = [name.split("::")[1:] for name in _OUR_NAME.findall(symbol.readable)]
        are_public = [self._words.issuperset(name) for name in names]
        if not symbol.is_weak:
            # The first is its own name. The types of its parameters may be opaque.
            return any(are_public[:1])
        owner = _MANGLED_OWNER.match(symbol.mangled)
        if not owner or not all(are_public):
            return False
        # The library and the program must share Asio's service ids and thread-local call stack.
        return bool(owner["xipc"]) or not _FUNCTION.search(symbol.readable)


def version_script(header_texts: Iterable[str], object_files: list[str]) -> str:
    public = PublicNames(header_texts)
    exported = {symbol.mangled for symbol in _symbols(object_files) if public.exports(symbol)}
    lines = "".join(f"    {name};\n" for name in sorted(exported))
    return f"{{\n  global:\n{lines}  local:\n    *;\n}};\n"


def _symbols(object_files: list[str]) -> Iterator[Symbol]:
    def listing(*options: str) -> list[tuple[str, str]]:
        command = ["nm", "--defined-only", "--extern-only", "--no-sort", *options, *object_files]
        text = subprocess.check_output(command, text=True)
        return re.findall(r"^[0-9a-f-]+ (\w) (.+)", text, re.MULTILINE)

    for (kind, mangled), (_, readable) in zip(listing(), listing("--demangle"), strict=True):
        # Sanitizers add symbols of their own.
        if mangled.startswith("_Z"):
            yield Symbol(mangled, readable, kind in _WEAK_KINDS)
