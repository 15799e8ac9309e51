"""Chooses a C++ identifier for each XRL name. Names on the wire never change."""

import itertools
import re
from collections import Counter
from collections.abc import Iterator, Sequence, Set

from xrlgen import system_macros
from xrlgen.model import Interface
from xrlgen.reserved import FUNCTION_MACROS, KEYWORDS, OBJECT_MACROS

_CLIENT_MEMBERS = {"invoke", "call", "has_room", "wait_for_room", "family", "target_name", "router"}
_STUB_NAMES = {"args", "responder", "registrations_"}
_NOT_FOR_FIELDS = KEYWORDS | OBJECT_MACROS | {"xrl_fields"}
_NOT_FOR_METHODS = KEYWORDS | OBJECT_MACROS | FUNCTION_MACROS | _CLIENT_MEMBERS | _STUB_NAMES


def namespace_name(interface: Interface) -> str:
    return _identifier(f"{interface.name}_v{interface.version}")


def field_names(names: Sequence[str]) -> list[str]:
    return _distinct(names, _NOT_FOR_FIELDS, prefixes=("",))


def function_names(names: Sequence[str]) -> list[str]:
    """Each is also free with `async_` before it."""
    return _distinct(names, _NOT_FOR_METHODS, prefixes=("", "async_"))


def coroutine_names(functions: Sequence[str]) -> list[str]:
    """Each with `co_` before it. They choose last, so that they never displace a function."""
    taken = _NOT_FOR_METHODS | {prefix + name for name in functions for prefix in ("", "async_")}
    return _distinct([f"co_{name}" for name in functions], taken, prefixes=("",))


def type_stems(names: Sequence[str]) -> list[str]:
    """PascalCase forms, to which the caller adds a suffix such as `Args`."""
    stems: dict[str, None] = {}
    for name in names:
        stem = "".join(word.capitalize() for word in _identifier(name).split("_"))
        numbered = (f"{stem}_{number}" for number in itertools.count(2))
        stems[next(s for s in itertools.chain([stem], numbered) if s not in stems)] = None
    return list(stems)


def endangered(members: Sequence[str], are_functions: bool) -> set[str]:
    """The members of one class that a system header's macro would spoil."""
    present = set(members)
    found = present & system_macros.OBJECT_LIKE
    if are_functions:
        found |= present & system_macros.FUNCTION_LIKE
    aliases = [(old, new) for old, new in system_macros.ALIASES if old in present]
    expansions = Counter(new for _, new in aliases)
    return found | {old for old, new in aliases if new in present or expansions[new] > 1}


def second_names(members: Sequence[str], macros: Set[str]) -> dict[str, str]:
    """For each member that is among `macros`, a free name by which a program can still reach it."""
    taken = set(members)
    return {
        name: next(spelling for spelling in _spellings(name) if spelling not in taken)
        for name in members
        if name in macros
    }


def _identifier(name: str) -> str:
    """Leading and doubled underscores go too, since such names belong to the compiler."""
    identifier = re.sub(r"[^a-z0-9]+", "_", name).lstrip("_")
    return identifier if identifier[:1].isalpha() else f"x{identifier}"


def _spellings(name: str) -> Iterator[str]:
    identifier = _identifier(name)
    yield identifier
    stem = identifier.rstrip("_")
    yield f"{stem}_"
    yield from (f"{stem}_{number}" for number in itertools.count(2))


def _distinct(names: Sequence[str], reserved: frozenset[str], prefixes: Sequence[str]) -> list[str]:
    taken = set(reserved)
    chosen = {}
    # Names that are fit as they stand choose first, so that a mended one never displaces them.
    for name in sorted(names, key=lambda name: name in reserved or name != _identifier(name)):
        for spelling in _spellings(name):
            forms = {prefix + spelling for prefix in prefixes}
            if taken.isdisjoint(forms):
                taken |= forms
                chosen[name] = spelling
                break
    return [chosen[name] for name in names]
