"""What the targets and methods of both interfaces have in common."""

import copy
import inspect
import math
import textwrap
import time
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import Generic, TypeVar

from xipc import _core
from xipc._signatures import codec, names_of, python_names
from xipc._values import printable, to_bytes

DEFAULT_WINDOW = 256

_Self = TypeVar("_Self", bound="BaseMethod")
_Method = TypeVar("_Method", bound="BaseMethod")


class BaseMethod:
    def __init__(
        self,
        engine: _core.Engine,
        client: _core.Client,
        info: _core.MethodInfo,
        timeout: float | None,
    ) -> None:
        self._engine = engine
        self._client = client
        self._info = info
        self._timeout = timeout
        signature = info.signature
        self._codec = None if signature is None else codec(info.name, signature)
        self._namesakes: Sequence[_core.MethodInfo] = ()
        self._codecs: dict[frozenset[str], _core.Method] = {}
        doc = "".join(f"\n{printable(line)}" for line in info.doc.splitlines())
        self.__doc__ = _heading(info) + textwrap.indent(doc, "    ")

    def __repr__(self) -> str:
        return f"<method {_heading(self._info)}>"

    @property
    def __signature__(self) -> inspect.Signature | None:
        if self._info.signature is None:
            return None
        arguments = self._info.signature.arguments
        return inspect.Signature(
            [
                inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, annotation=argument.type)
                for name, argument in zip(names_of(arguments), arguments, strict=True)
            ]
        )

    def with_timeout(self: _Self, seconds: float | None) -> _Self:
        """The same method with another deadline for each call. None is no deadline."""
        other = copy.copy(self)
        other._timeout = seconds
        return other

    def _among(self: _Self, namesakes: Sequence[_core.MethodInfo]) -> _Self:
        """Makes it stand for whichever of these methods fits the arguments of each call."""
        if len(namesakes) > 1:
            self._namesakes = namesakes
            self._codec = None
        return self

    def _codec_for(self, arguments: Iterable[str]) -> _core.Method:
        names = frozenset(arguments)
        if names not in self._codecs:
            info = self._namesake_for(names) if self._namesakes else self._info
            if info.signature is None:
                raise _core.SetupError(
                    f"the signature of {printable(info.name)} is not known, and a wrong call can "
                    "kill an XORP daemon: give target() its .xif file, or name the folder of "
                    "XORP's .xrls files with connect(xrls=...) or XIPC_XRLS_PATH"
                )
            self._codecs[names] = codec(info.name, info.signature)
        return self._codecs[names]

    def _namesake_for(self, names: Iterable[str]) -> _core.MethodInfo:
        lists = [each.signature.arguments for each in self._namesakes if each.signature]
        on_wire = {
            spelling: argument.name
            for arguments in lists
            for spelling, argument in zip(names_of(arguments), arguments, strict=True)
        }
        try:
            return _core.choose_method(self._namesakes, [on_wire.get(each, each) for each in names])
        except _core.SetupError as error:
            raise TypeError(printable(str(error))) from None


class BaseTarget(Generic[_Method]):
    """It has no public attribute of its own, which a method's name could hide."""

    def __init__(
        self,
        name: str,
        methods: Sequence[_core.MethodInfo],
        bind: Callable[[_core.MethodInfo], _Method],
    ) -> None:
        bound = [bind(info) for info in methods]
        short_names = [info.name.rpartition("/")[2] for info in methods]
        uses = Counter(short_names)
        for short, spelling, method in zip(
            short_names, python_names(short_names), bound, strict=True
        ):
            if uses[short] == 1 and spelling.isidentifier() and not spelling.startswith("_"):
                setattr(self, spelling, method)
        self._name = name
        self._infos = methods
        self._bind = bind
        self._by_name: dict[str, _Method] = {}
        self.__doc__ = "\n\n".join(method.__doc__ or "" for method in bound)

    def __repr__(self) -> str:
        return f"<target {printable(self._name)}>"

    def __getattr__(self, name: str) -> _Method:
        if name.startswith("_"):
            raise AttributeError(name)
        try:
            return self[name]
        except LookupError as error:
            raise AttributeError(str(error)) from None

    def __getitem__(self, name: str) -> _Method:
        """Takes `name`, `interface/name`, `interface/version/name`, or that with a signature."""
        if "?" in name or "->" in name:
            return self._bind(_core.MethodInfo(name))
        if name not in self._by_name:
            try:
                namesakes = _core.methods_named(self._infos, to_bytes(name))
            except _core.SetupError as error:
                raise LookupError(printable(f"{self._name}: {error}")) from None
            self._by_name[name] = self._bind(namesakes[0])._among(namesakes)
        return self._by_name[name]

    # Otherwise `in` and `for` would try the indices 0, 1 and so on.
    __iter__ = None


class Countdown:
    """What is left of a timeout that several waits share."""

    def __init__(self, seconds: float | None) -> None:
        if seconds is not None and math.isnan(seconds):
            raise ValueError("a timeout must be None or a number, not nan")
        self._end = None if seconds is None else time.monotonic() + seconds

    def left(self) -> float | None:
        return None if self._end is None else max(self._end - time.monotonic(), 0.0)


def require_window(window: int) -> None:
    if window < 1:
        raise ValueError(f"the window must be at least 1, not {window}")


def _heading(info: _core.MethodInfo) -> str:
    return f"{printable(info.name)}{info.signature or '(?)'}"
