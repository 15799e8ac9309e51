"""Takes apart an XRL as a template spells it: `target/interface/version/method?...->...`."""

import re
from dataclasses import dataclass

from xrlgen.model import InputError, Location
from xrlgen.template import Action


@dataclass(frozen=True)
class WrittenAtom:
    name: str
    type: str
    value: str | None
    where: Location


@dataclass(frozen=True)
class WrittenXrl:
    target: str
    interface: str
    method: str
    arguments: tuple[WrittenAtom, ...]
    values: tuple[WrittenAtom, ...]


def split_xrl(action: Action) -> WrittenXrl:
    # The manager drops a backslash that ends a line.
    request, _, reply = action.xrl.replace("\\\n", "\n").partition("->")
    path, _, arguments = request.partition("?")
    parts = path.strip().removeprefix("finder://").split("/")
    if len(parts) != 4 or not all(parts):
        problem = f"expected target/interface/version/method, found {path[:200]!r}"
        raise InputError.at(action.where, problem)
    return WrittenXrl(
        parts[0],
        "/".join(parts[1:3]),
        parts[3],
        _atoms(arguments, _after(action.where, path)),
        _atoms(reply, _after(action.where, request)),
    )


def _atoms(text: str, start: Location) -> tuple[WrittenAtom, ...]:
    atoms = []
    for piece in text.removesuffix("&").split("&") if text.strip() else ():
        where = _after(start, piece.removesuffix(piece.lstrip()))
        match = re.fullmatch(r"([^:=]+):([^=]+)(?:=(.*))?", piece.strip(), re.DOTALL)
        if not match:
            raise InputError.at(where, f"expected name:type=value, found {piece.strip()[:200]!r}")
        atoms.append(WrittenAtom(match[1].strip(), match[2].strip(), match[3], where))
        start = _after(start, piece)
    return tuple(atoms)


def _after(start: Location, text: str) -> Location:
    return Location(start.file, start.line + text.count("\n"))
