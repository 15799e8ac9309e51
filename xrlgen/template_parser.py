"""The grammar of xorp_rtrmgr's .tp templates.

template  = { block }
block     = NAME { NAME } [ "@" [ ":" TYPE ] ] "{" { block | leaf | command } "}"
leaf      = NAME ":" TYPE [ "=" VALUE ] ";"
command   = "%" NAME ":" [ words { "," words } ] ";"
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from xrlgen.model import InputError, Location
from xrlgen.template import KEYWORDS, NODE_TYPES, Action, Node
from xrlgen.template_values import is_default_of
from xrlgen.token_reader import TokenReader

_TOKEN = re.compile(
    r"(?P<blank>\s+|%%.*|/\*(?s:.*?)\*/)"
    r'|(?P<string>"(?:[^"\\]|\\(?s:.))*")'
    r'|(?P<unclosed>"|/\*)'
    r"|(?P<command>%[A-Za-z][\w-]*)"
    r"|(?P<variable>\$\([A-Za-z@][\w.@-]*\))"
    r"|(?P<name>[A-Za-z][\w-]*)"
    r"|(?P<assignment>=[ \t\n]*(?:[\w:.-](?:[^\s;/]|/(?!\*))*)?)"
    r"|(?P<sign>.)",
    re.ASCII,
)
_SPACED_KEY = re.compile(r"(?<=[^ \t][ \t])@")
_COMMANDS = (
    "%activate", "%allow", "%allow-operator", "%allow-range", "%create", "%default", "%delete",
    "%deprecated", "%get", "%help", "%list", "%mandatory", "%modinfo", "%order", "%permanent",
    "%read-only", "%set", "%unique-in", "%unset", "%update", "%user-hidden",
)  # fmt: skip
# Keeps the parser within Python's stack, and a variable's search short.
_DEEPEST_NESTING = 200


@dataclass(frozen=True)
class _Token:
    kind: str
    text: str
    where: Location

    @property
    def content(self) -> str:
        return self.text[1:-1] if self.kind == "string" else self.text

    def __str__(self) -> str:
        return repr(self.text[:40]) if self.text else "the end of the file"


def parse_template(text: str, file: str, root: Node) -> list[Action]:
    """Adds the file's nodes to `root`, since templates reopen each other's blocks."""
    return _Parser(_tokenize(text, file)).template(root)


def _tokenize(text: str, file: str) -> Iterator[_Token]:
    line = 1
    where = Location(file, line)
    for match in _TOKEN.finditer(text):
        if match.lastgroup != "blank":
            where = Location(file, line)
            if match["unclosed"]:
                raise InputError.at(where, f"this {match[0]} is never closed")
            if match[0] == "@" and not _SPACED_KEY.match(text, match.start()):
                raise InputError.at(where, "xorp_rtrmgr needs exactly one space before '@'")
            yield _Token(match.lastgroup or "", match[0], where)
        line += match[0].count("\n")
    yield _Token("end", "", where)


class _Parser(TokenReader[_Token]):
    def __init__(self, tokens: Iterable[_Token]) -> None:
        super().__init__(tokens)
        self._actions: list[Action] = []

    def template(self, root: Node) -> list[Action]:
        while self._peek().kind != "end":
            self._block(root, [self._name("the name of a block")], depth=0)
        return self._actions

    def _block(self, node: Node, path: list[str], depth: int) -> None:
        while self._peek().kind == "name":
            path.append(self._name("a name"))
        depth += len(path)
        if depth > _DEEPEST_NESTING:
            raise InputError.at(self._peek().where, f"blocks nest over {_DEEPEST_NESTING} deep")
        for name in path:
            node = node.child(name)
        if self._accept("@"):
            node = node.child("@", self._type() if self._accept(":") else None)
        self._expect("{", f"'{{' after '{path[-1]}'")
        while not self._accept("}"):
            if self._peek().kind == "command":
                self._command(node)
                continue
            name = self._name("a name, a %command or '}'")
            if self._accept(":"):
                self._leaf(node.child(name, self._type()))
            else:
                self._block(node, [name], depth)

    def _leaf(self, node: Node) -> None:
        if self._peek().kind == "assignment":
            node.default = self._default(node.type or "")
        self._expect(";", f"';' after the leaf '{node.name}'")

    def _default(self, node_type: str) -> str:
        assignment = self._take()
        value = assignment.text[1:].strip()
        if node_type == "txt" and not value and self._peek().kind == "string":
            return self._take().content
        if node_type == "txt" or not value or not is_default_of(value, node_type):
            expected = "a quoted text" if node_type == "txt" else f"an unquoted {node_type}"
            raise InputError.at(assignment.where, f"expected {expected} after '='")
        return value

    def _command(self, node: Node) -> None:
        if self._peek().text not in _COMMANDS:
            self._fail(f"a command ({', '.join(_COMMANDS)})")
        command = self._take().text
        self._expect(":", f"':' after {command}")
        node.is_deprecated |= command == "%deprecated"
        if self._accept(";"):
            return
        self._apply(node, command, self._words(command))
        while self._accept(","):
            self._apply(node, command, self._words(command))
        self._expect(";", f"',' or ';' in {command}")

    def _words(self, command: str) -> list[_Token]:
        """Up to two names or variables, and then strings."""
        words: list[_Token] = []
        while len(words) < 2 and self._peek().kind in ("name", "variable"):
            words.append(self._take())
        while True:
            if self._peek().kind == "string":
                words.append(self._take())
            elif command.startswith("%allow") and self._accept("%help"):
                self._expect(":", "':' after %help")
            elif words:
                return words
            else:
                self._fail(f"a word or a string in {command}")

    def _apply(self, node: Node, command: str, words: list[_Token]) -> None:
        first, *rest = words
        if command == "%allow" and rest and first.text == "$(@)":
            node.allowed_values.append(rest[0].content)
        elif command == "%modinfo" and rest:
            node.provides_module |= first.text == "provides"
            if first.text == "default_targetname":
                node.default_target = rest[0].content
            first, *rest = rest
        if first.text == "xrl":
            if [word.kind for word in rest] != ["string"]:
                raise InputError.at(first.where, "expected one quoted XRL after 'xrl'")
            self._actions.append(Action(node, command, rest[0].content, rest[0].where))

    def _name(self, expected: str) -> str:
        token = self._peek()
        if token.kind != "name":
            self._fail(expected)
        if token.text in KEYWORDS:
            raise InputError.at(token.where, f"expected {expected}, but '{token.text}' is reserved")
        return self._take().text

    def _type(self) -> str:
        if self._peek().text not in NODE_TYPES:
            self._fail(f"a type ({', '.join(NODE_TYPES)})")
        return self._take().text
