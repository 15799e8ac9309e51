"""The steps through a list of tokens that the parsers of interfaces and of templates share."""

from collections.abc import Iterable
from typing import Generic, NoReturn, Protocol, TypeVar

from xrlgen.model import InputError, Location


class _Located(Protocol):
    @property
    def text(self) -> str: ...

    @property
    def where(self) -> Location: ...


_Token = TypeVar("_Token", bound=_Located)


class TokenReader(Generic[_Token]):
    """The last token must mark the end of the input. Errors show a token as `str` gives it."""

    def __init__(self, tokens: Iterable[_Token]) -> None:
        self._tokens = list(tokens)
        self._position = 0

    def _peek(self) -> _Token:
        return self._tokens[self._position]

    def _take(self) -> _Token:
        self._position += 1
        return self._tokens[self._position - 1]

    def _accept(self, text: str) -> bool:
        found = self._peek().text == text
        if found:
            self._take()
        return found

    def _expect(self, text: str, expected: str) -> None:
        if not self._accept(text):
            self._fail(expected)

    def _fail(self, expected: str) -> NoReturn:
        raise InputError.at(self._peek().where, f"expected {expected}, found {self._peek()}")
