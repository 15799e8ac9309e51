"""The grammar of .xif and .tgt files. No word is reserved.

unit      = { interface | target }
interface = "interface" NAME "/" VERSION "{" { method } "}" [ ";" ]
method    = NAME [ "?" [ atoms ] ] [ "->" [ atoms ] ] ";"
atoms     = NAME ":" type { "&" NAME ":" type }
type      = TYPE | "list" "<" type ">"
target    = "target" NAME "implements" NAME "/" VERSION { "," NAME "/" VERSION } [ "," ] [ ";" ]
"""

import re
from collections.abc import Iterable

from xrlgen.lexer import Token
from xrlgen.model import ATOM_TYPES, Atom, InputError, Interface, Location, Method, Target, Unit
from xrlgen.token_reader import TokenReader

_NAME = re.compile(r"[a-z0-9_][a-z0-9_-]*")
_VERSION = re.compile(r"[0-9]+(\.[0-9]+)*")
_OLD_SYNTAX = "note: this interface has no ';', as in XORP 1.6 and older; end each method with one"


def parse(tokens: Iterable[Token]) -> Unit:
    return _Parser(tokens).unit()


class _Parser(TokenReader[Token]):
    def __init__(self, tokens: Iterable[Token]) -> None:
        super().__init__(tokens)
        self._interfaces: dict[str, Interface] = {}
        self._targets: dict[str, Target] = {}

    def unit(self) -> Unit:
        while self._peek().text:
            doc = self._peek().doc
            if self._accept("interface"):
                self._interface(doc)
            elif self._accept("target"):
                self._target(doc)
            elif not self._accept(";"):
                self._fail("'interface' or 'target'")
        return Unit(tuple(self._interfaces.values()), tuple(self._targets.values()))

    def _interface(self, doc: tuple[str, ...]) -> None:
        where = self._peek().where
        name, version = self._interface_name()
        self._expect("{", "'{'")
        interface = Interface(name, version, self._methods(), doc, where)
        # Interface files have no include guards, so the same one may well arrive twice.
        first = self._interfaces.setdefault(interface.full_name, interface)
        if first.methods != interface.methods:
            raise _repeated("interface", interface.full_name, where, first.where)

    def _methods(self) -> tuple[Method, ...]:
        start = self._position
        methods = []
        declared: dict[str, Location] = {}
        try:
            while not self._accept("}"):
                if not self._accept(";"):
                    methods.append(self._method(declared))
        except InputError as error:
            ends = (token.text for token in self._tokens[start:] if token.text in (";", "}"))
            if next(ends, None) == "}":
                raise InputError(f"{error}\n{self._tokens[start].where}: {_OLD_SYNTAX}") from None
            raise
        return tuple(methods)

    def _interface_name(self) -> tuple[str, str]:
        name = self._match(_NAME, "an interface name").text
        self._expect("/", f"'/' and a version after '{name}'")
        return name, self._match(_VERSION, "a version such as 0.1").text

    def _method(self, declared: dict[str, Location]) -> Method:
        name = self._new_name("method", "a method name or '}'", declared)
        arguments: tuple[Atom, ...] = ()
        values: tuple[Atom, ...] = ()
        may_follow = "'?', '->' or ';'"
        if self._accept("?"):
            arguments = self._atoms("argument")
            may_follow = "'&', '->' or ';'"
        if self._accept("->"):
            values = self._atoms("return value")
            may_follow = "'&' or ';'"
        self._expect(";", f"{may_follow} in method '{name.text}'")
        return Method(name.text, arguments, values, name.doc)

    def _atoms(self, role: str) -> tuple[Atom, ...]:
        if self._peek().text in ("->", ";"):
            return ()
        declared: dict[str, Location] = {}
        atoms = [self._atom(role, declared)]
        while self._accept("&"):
            atoms.append(self._atom(role, declared))
        return tuple(atoms)

    def _atom(self, role: str, declared: dict[str, Location]) -> Atom:
        name = self._new_name(role, f"the {role}'s name", declared).text
        self._expect(":", f"':' and a type after '{name}'")
        types = [self._type()]
        while types[-1] == "list" and self._accept("<"):
            types.append(self._type())
        for _ in types[1:]:
            self._expect(">", "'>'")
        return Atom(name, *types[:2])

    def _type(self) -> str:
        if self._peek().text not in ATOM_TYPES:
            self._fail(f"a type ({', '.join(ATOM_TYPES)})")
        return self._take().text

    def _target(self, doc: tuple[str, ...]) -> None:
        name = self._match(_NAME, "a target name")
        if name.text in self._targets:
            raise _repeated("target", name.text, name.where, self._targets[name.text].where)
        self._expect("implements", "'implements'")
        interfaces = [self._declared_interface()]
        # A conditional can leave a comma before the end.
        while self._accept(",") and self._peek().text not in (";", ""):
            interfaces.append(self._declared_interface())
        if self._peek().text not in ("", "target", "interface"):
            self._expect(";", "',' or ';'")
        distinct = tuple(dict.fromkeys(interfaces))
        self._targets[name.text] = Target(name.text, distinct, doc, name.where)

    def _declared_interface(self) -> Interface:
        where = self._peek().where
        name = "/".join(self._interface_name())
        if name not in self._interfaces:
            raise InputError.at(
                where, f"unknown interface '{name}'; expected an #include of its .xif file above"
            )
        return self._interfaces[name]

    def _new_name(self, role: str, expected: str, declared: dict[str, Location]) -> Token:
        name = self._match(_NAME, expected)
        if name.text in declared:
            raise _repeated(role, name.text, name.where, declared[name.text])
        declared[name.text] = name.where
        return name

    def _match(self, pattern: re.Pattern[str], expected: str) -> Token:
        if not pattern.fullmatch(self._peek().text):
            self._fail(expected)
        return self._take()


def _repeated(role: str, name: str, where: Location, first: Location) -> InputError:
    return InputError.at(where, f"expected a new name, but {role} '{name}' is declared at {first}")
