"""Works out what a `$(variable)` in a template's XRL stands for."""

from collections.abc import Set
from dataclasses import dataclass

from xrlgen.template import Node, descend, find_anchor


@dataclass(frozen=True)
class Meaning:
    """With neither member, the variable is sound but its type cannot be known."""

    node: Node | None = None
    problem: str | None = None
    is_certain: bool = True
    """False if a template that was not given could take the problem away."""


def meaning_of(variable: str, origin: Node, assigned: Set[str]) -> Meaning:
    """`assigned` has the last parts of the variables that replies set, which need no type."""
    path = variable[2:-1].split(".")
    attribute = path.pop() if path[-1] in ("DEFAULT", "<>", "#") else None
    if path in ([], [origin.name]):
        path = ["@"]
    anchor = find_anchor(origin, path[0])
    node = anchor and descend(anchor, path[1:], origin)
    if anchor and path[-1] in assigned and not (node and node.type):
        return Meaning()
    if node is None:
        return _undeclared(variable, anchor, names_a_key=path[-1] == "@")
    if attribute in ("<>", "#"):
        return Meaning()
    if node.type is None and _is_complete(node):
        return Meaning(problem=f"{variable} names the block '{node.name}', which has no value")
    if attribute and node.default is None and _is_complete(node):
        return Meaning(problem=f"{variable} needs a default, and '{node.name}' has none")
    return Meaning(node)


def _undeclared(variable: str, anchor: Node | None, names_a_key: bool) -> Meaning:
    if _is_complete(anchor) if anchor else names_a_key:
        return Meaning(problem=f"{variable} names no node")
    problem = f"{variable} is not in the templates given, so it is not checked"
    return Meaning(problem=problem, is_certain=False)


def _is_complete(node: Node) -> bool:
    """Templates add to other modules' blocks, so only a module's own declares all its nodes."""
    return any(each.provides_module for each in node.lineage())
