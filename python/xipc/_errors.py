"""How a call fails."""

import contextlib
import enum
import logging

from xipc import _core
from xipc._values import to_bytes

logger = logging.getLogger("xipc")


class Code(enum.IntEnum):
    """XORP's error codes."""

    BAD_ARGS = 101
    COMMAND_FAILED = 102
    NO_FINDER = 200
    RESOLVE_FAILED = 201
    NO_SUCH_METHOD = 202
    TRANSPORT_FAILED = 210
    TIMED_OUT = 211
    NO_ROOM = 212
    INTERNAL_ERROR = 220
    ABORTED = 230
    BAD_REPLY = 231


class Error(Exception):
    """A call or a wait has failed. A handler raises it to refuse a call."""

    __module__ = "xipc"

    def __init__(self, code: int, note: str = "", method: str = "") -> None:
        """As in `Error(Code.COMMAND_FAILED, "no such route")`."""
        if not isinstance(code, int) or not 0 <= code < 2**32 or not isinstance(note, str):
            raise TypeError('an Error takes a code and a note, as in Error(102, "no such route")')
        super().__init__(code, note, method)
        with contextlib.suppress(ValueError):
            code = Code(code)
        self.code = code
        """A `Code` if it is one of those, and otherwise an int."""
        self.note = note
        """The peer's own text, which `str()` escapes."""
        self.method = method
        """The method that was called, if the error ended a call."""

    @property
    def may_have_run(self) -> bool:
        """False if the call was refused or never arrived, so that it is safe to make it again."""
        return _core.may_have_run(self.code)

    def __str__(self) -> str:
        return _core.error_text(self.code, to_bytes(self.note), to_bytes(self.method))
