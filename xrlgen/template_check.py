"""Checks the XRLs of templates against the interfaces of their targets."""

import contextlib
import difflib
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from xrlgen.model import COMMON_METHODS, Atom, InputError, Location, Method, Unit
from xrlgen.template import Action, Node
from xrlgen.template_values import text_fits, type_fits
from xrlgen.template_variables import meaning_of
from xrlgen.template_xrl import WrittenAtom, WrittenXrl, split_xrl

_VARIABLE = re.compile(r"\$\([^$()]*\)")
_NEGATION = re.compile(rf"`~({_VARIABLE.pattern})`")
# Each costs a pass over all the names.
_MOST_SUGGESTIONS = 50

_Methods = dict[str, Method]


@dataclass(frozen=True)
class Finding:
    is_error: bool
    text: str


def check(actions: Sequence[Action], units: Sequence[Unit]) -> list[Finding]:
    checker = _Checker(actions, units)
    for action in actions:
        if _can_run(action):
            try:
                checker.check(action)
            except InputError as error:
                checker.findings.append(Finding(True, str(error)))
    return checker.findings


def _can_run(action: Action) -> bool:
    """The manager refuses to configure a deprecated node, so its methods may be long gone."""
    return not any(node.is_deprecated for node in action.node.lineage())


def _assigned_names(actions: Sequence[Action]) -> set[str]:
    names: set[str] = set()
    for action in actions:
        with contextlib.suppress(InputError):
            variables = (atom.value for atom in split_xrl(action).values if atom.value)
            names.update(variable[2:-1].split(".")[-1] for variable in variables)
    return names


def _by_name(methods: Sequence[Method]) -> _Methods:
    return {method.name: method for method in methods}


class _Checker:
    def __init__(self, actions: Sequence[Action], units: Sequence[Unit]) -> None:
        self.findings: list[Finding] = []
        self._warned: set[str] = set()
        self._assigned = _assigned_names(actions)
        self._interfaces = {"common/0.1": _by_name(COMMON_METHODS)}
        self._targets: dict[str, dict[str, _Methods]] = {}
        built_in = dict(self._interfaces)
        for unit in units:
            declared = {each.full_name: _by_name(each.methods) for each in unit.interfaces}
            self._interfaces |= declared
            for target in unit.targets:
                served = {each.full_name: declared[each.full_name] for each in target.interfaces}
                self._targets[target.name] = built_in | served

    def check(self, action: Action) -> None:
        xrl = split_xrl(action)
        method = self._method(xrl, action)
        for atom in self._matching(xrl.arguments, method.arguments, f"{method.name} takes"):
            # The manager reads a %list, but never sends it.
            if action.command != "%list":
                self._check_value(atom, action.node)
        given = {atom.name for atom in xrl.arguments}
        missing = [atom.declaration(False) for atom in method.arguments if atom.name not in given]
        if missing:
            self._error(action.where, f"{method.name} also needs {', '.join(missing)}")
        self._matching(xrl.values, method.values, f"{method.name} returns")

    def _method(self, xrl: WrittenXrl, action: Action) -> Method:
        target = self._target_name(xrl.target, action)
        if target in self._targets:
            interfaces = self._targets[target]
            problem = f"target '{target}' does not implement {xrl.interface}"
        else:
            interfaces = self._interfaces
            problem = f"no .tgt or .xif file given declares {xrl.interface}"
            if target is not None:
                hint = self._hint(target, self._targets)
                self._warn(action.where, f"no .tgt file given declares target '{target}'{hint}")
        if xrl.interface not in interfaces:
            raise InputError.at(action.where, problem + self._hint(xrl.interface, interfaces))
        methods = interfaces[xrl.interface]
        if xrl.method not in methods:
            problem = f"{xrl.interface} has no method '{xrl.method}'"
            raise InputError.at(action.where, problem + self._hint(xrl.method, methods))
        return methods[xrl.method]

    def _target_name(self, written: str, action: Action) -> str | None:
        if not _VARIABLE.fullmatch(written):
            return written
        node = self._node_of(written, action.node, action.where)
        if node is None or node.default in self._targets:
            return node.default if node else None
        # One program may run under several names. This is the one in its .tgt file.
        declared = (each.default_target for each in node.lineage() if each.default_target)
        return next(declared, node.default)

    def _matching(
        self, written: Sequence[WrittenAtom], declared: Sequence[Atom], lead: str
    ) -> list[WrittenAtom]:
        """Reports the atoms that the method does not declare, and returns the others."""
        types = {atom.name: atom.type for atom in declared}
        seen = set()
        matching = []
        for atom in written:
            if atom.name in seen:
                self._error(atom.where, f"'{atom.name}' is given twice")
            elif atom.name not in types:
                self._error(atom.where, f"{lead} no '{atom.name}'{self._hint(atom.name, types)}")
            elif atom.type != types[atom.name]:
                self._error(atom.where, f"{lead} {atom.name}:{types[atom.name]}, not {atom.type}")
            else:
                matching.append(atom)
            seen.add(atom.name)
        return matching

    def _check_value(self, atom: WrittenAtom, origin: Node) -> None:
        label = f"{atom.name}:{atom.type}"
        if atom.value is None:
            self._error(atom.where, f"{label} has no value; add =VALUE or =$(VARIABLE)")
        elif _VARIABLE.fullmatch(atom.value):
            self._check_variable(atom.value, atom.type, label, origin, atom.where)
        elif negation := _NEGATION.fullmatch(atom.value):
            self._check_variable(negation[1], "bool", "`~`", origin, atom.where)
            if not type_fits("bool", atom.type):
                self._error(atom.where, f"{atom.value} is bool, which does not fit {label}")
        elif "$" in _VARIABLE.sub("", atom.value):
            self._error(atom.where, f"expected $(VARIABLE), found {atom.value!r}")
        elif variables := _VARIABLE.findall(atom.value):
            for variable in variables:
                self._node_of(variable, origin, atom.where)
        elif not text_fits(atom.value, atom.type):
            self._error(atom.where, f"{atom.value!r} does not fit {label}")

    def _check_variable(
        self, variable: str, atom_type: str, label: str, origin: Node, where: Location
    ) -> None:
        node = self._node_of(variable, origin, where)
        if node is None or node.type is None or type_fits(node.type, atom_type):
            return
        values = node.allowed_values
        if not (values and all(text_fits(value, atom_type) for value in values)):
            self._error(where, f"{variable} is {node.type}, which does not fit {label}")

    def _node_of(self, variable: str, origin: Node, where: Location) -> Node | None:
        meaning = meaning_of(variable, origin, self._assigned)
        if meaning.problem:
            (self._error if meaning.is_certain else self._warn)(where, meaning.problem)
        return meaning.node

    def _hint(self, name: str, known: Collection[str]) -> str:
        if len(self.findings) >= _MOST_SUGGESTIONS:
            return ""
        close = difflib.get_close_matches(name.lower(), known, n=1)
        return f"; did you mean '{close[0]}'?" if close else ""

    def _error(self, where: Location, problem: str) -> None:
        self.findings.append(Finding(True, f"{where}: error: {problem}"))

    def _warn(self, where: Location, problem: str) -> None:
        subject = problem.partition(";")[0]
        if subject not in self._warned:
            self._warned.add(subject)
            self.findings.append(Finding(False, f"{where}: warning: {problem}"))
