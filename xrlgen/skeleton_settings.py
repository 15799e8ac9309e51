"""Guesses from a target's methods which settings its configuration should have."""

import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass

from xrlgen.model import Atom, Interface, Method
from xrlgen.template import KEYWORDS
from xrlgen.template_values import NODE_TYPE_OF_ATOM


@dataclass(frozen=True)
class Setting:
    """A list if it has an `undo`, else a leaf if it has an `own`, else a block of leaves."""

    name: str
    method: Method
    own: Atom | None = None
    """The argument that is the node's own value: a list's key, or a leaf's content."""
    undo: Method | None = None


class NodeNames:
    """Gives out names for the children of one block, distinct and fit for the manager's grammar."""

    def __init__(self, *taken: str) -> None:
        self._taken = {*KEYWORDS, *taken}

    def new(self, wire_name: str) -> str:
        stem = re.sub(r"^(?![a-z])", "x", wire_name.replace("_", "-"))
        numbered = (f"{stem}-{number}" for number in itertools.count(2))
        name = next(each for each in itertools.chain([stem], numbered) if each not in self._taken)
        self._taken.add(name)
        return name


def settings_of(interface: Interface, names: NodeNames) -> Iterator[Setting]:
    methods = {method.name: method for method in interface.methods if _is_configurable(method)}
    undos = {name: undo for name in methods if (undo := _undo_of(methods[name], methods))}
    for method in methods.values():
        verb, _, subject = method.name.partition("_")
        if undo := undos.get(method.name):
            key = min(undo.arguments, key=lambda atom: atom.type == "bool")
            yield Setting(names.new(subject), method, key, undo)
        elif verb == "set" and subject:
            own = method.arguments[0] if len(method.arguments) == 1 else None
            yield Setting(names.new(subject), method, own)


def _is_configurable(method: Method) -> bool:
    has_node_types = all(atom.type in NODE_TYPE_OF_ATOM for atom in method.arguments)
    return bool(method.arguments) and has_node_types


def _undo_of(method: Method, methods: dict[str, Method]) -> Method | None:
    verb, _, subject = method.name.partition("_")
    undo = methods.get(f"delete_{subject}") or methods.get(f"remove_{subject}")
    if verb == "add" and subject and undo and set(undo.arguments) <= set(method.arguments):
        return undo
    return None
