"""The two kinds of value that Python lacks, and text that came from a peer."""

from collections.abc import Iterable
from types import SimpleNamespace
from typing import Any

from xipc import _core


class Reply(SimpleNamespace):
    """The values that a method returned, as attributes. `vars(reply)` is them as a dict."""

    __module__ = "xipc"


class List(list[Any]):
    """A list that names the type of its members, for a signature that does not."""

    __module__ = "xipc"

    def __init__(self, member_type: str, members: Iterable[Any] = ()) -> None:
        """As in `List("u32", [1, 2])`."""
        super().__init__(members)
        self.member_type = member_type

    def __repr__(self) -> str:
        return f"List({self.member_type!r}, {super().__repr__()})"


def to_bytes(text: str) -> bytes:
    """The bytes that a peer sent. It never fails, so it suits the reporting of errors."""
    try:
        return text.encode(errors="surrogateescape")
    except UnicodeEncodeError:
        return text.encode(errors="backslashreplace")


def printable(text: str) -> str:
    """Escaped, so that it can neither forge a log line nor steer a terminal."""
    return _core.printable(to_bytes(text))
