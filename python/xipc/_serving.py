"""Offers the methods of an interface file, and turns what a handler does into an answer."""

import inspect
import logging
import textwrap
import traceback
import weakref
from collections.abc import Awaitable, Callable, Iterable, Mapping
from typing import Any

from xipc import _core
from xipc._errors import Code, Error, logger
from xipc._signatures import StrPath as StrPath
from xipc._signatures import codec, names_of, python_names, read_xif
from xipc._values import Reply, printable, to_bytes

Spawn = Callable[["Handler", int, Awaitable[object]], None]
"""Answers that call of that handler, once the awaitable has ended."""

# What a target may answer. The other codes come from something that the handler waited for.
_REFUSALS = (Code.BAD_ARGS, Code.COMMAND_FAILED, Code.NO_ROOM)


class Handler:
    """One method that is offered."""

    def __init__(
        self, engine: _core.Engine, text: str, function: Callable[..., Any], spawn: Spawn | None
    ) -> None:
        info = _core.MethodInfo(text)
        assert info.signature is not None
        self._engine = engine
        self._name = info.name
        self._function = function
        self._spawn = spawn
        self._value_names = names_of(info.signature.values)
        self.codec = codec(info.name, info.signature)

    def __call__(self, call: int, arguments: dict[str, Any]) -> None:
        try:
            result = self._function(**arguments)
            if self._spawn is not None and inspect.isawaitable(result):
                self._spawn(self, call, result)
            else:
                self.reply(call, result)
        except Exception as error:
            self.fail(call, error)

    def reply(self, call: int, result: object) -> None:
        """Raises, and leaves the call unanswered, if the result does not fit the signature."""
        if result is None:
            values = {}
        elif isinstance(result, Reply):
            values = vars(result)
        elif isinstance(result, Mapping):
            values = dict(result)
        elif len(self._value_names) == 1:
            values = {self._value_names[0]: result}
        else:
            wanted = f"a dict of {', '.join(self._value_names)}" if self._value_names else "None"
            raise TypeError(f"the handler must return {wanted}, not {type(result).__name__}")
        self._engine.reply(call, self.codec, values)

    def fail(self, call: int, error: BaseException) -> None:
        # An Error that names a method came from a call that the handler made.
        if isinstance(error, Error) and error.code in _REFUSALS and not error.method:
            self._engine.fail(call, error.code, to_bytes(error.note))
            return
        summary = traceback.format_exception_only(error)[0].strip()
        self._engine.fail(call, Code.COMMAND_FAILED, to_bytes(f"the handler raised {summary}"))
        _failures.error("the handler of %s failed", self._name, exc_info=error)


def _escape_traceback(record: logging.LogRecord) -> bool:
    """An exception's message often quotes the caller. Formatters prefer `exc_text` if it is set."""
    if record.exc_info:
        parts = traceback.format_exception(record.exc_info[1])
        # Indented, since each line of an exception's note is a part of its own.
        record.exc_text = textwrap.indent("\n".join(map(_escaped, parts)), "  ")
    return True


def _escaped(part: str) -> str:
    text = part.strip("\n")
    lines = text.split("\n") if part.startswith("  File ") else [text]
    return "\n".join(map(printable, lines))


_failures = logger.getChild("handlers")
_failures.addFilter(_escape_traceback)


class Service:
    """The methods that `serve()` offered. They stay until this or the bus is closed."""

    __module__ = "xipc"

    def __init__(
        self, engine: _core.Engine, on_change: Callable[[], None], owner: set["Service"] | None
    ) -> None:
        # The collector cannot see through the engine. So for a bus that ends when it is dropped,
        # the `owner` keeps the handlers, which may well refer to that bus.
        self._engine = engine
        self._on_change = on_change
        self._owner = owner
        self._handlers: list[Handler] = []
        self._subscriptions: list[int] = []
        if owner is not None:
            owner.add(self)

    def close(self) -> None:
        """Withdraws the methods."""
        self._engine.check_owner()
        for subscription in self._subscriptions:
            self._engine.unsubscribe(subscription)
        if self._owner is not None:
            self._owner.discard(self)
        self._on_change()

    def _offer(
        self,
        xif: StrPath,
        handlers: object,
        include_dirs: Iterable[StrPath],
        defines: Iterable[str],
        spawn: Spawn | None,
    ) -> None:
        """Offers all that have a handler, or none."""
        methods = read_xif(xif, include_dirs, defines)
        spellings = python_names(name.rpartition("/")[2] for name, _ in methods)
        keys = set(handlers) if isinstance(handlers, Mapping) else set()
        if unknown := keys.difference(spellings, dict(methods)):
            raise _core.SetupError(f"{xif} declares no method {', '.join(sorted(unknown))}")
        try:
            for (name, signature), spelling in zip(methods, spellings, strict=True):
                function = _function_for(handlers, name, spelling)
                if function is None:
                    continue
                if spawn is None and inspect.iscoroutinefunction(function):
                    raise TypeError(f"the handler of {name} is async, so it needs xipc.aio")
                handler = Handler(self._engine, name + signature, function, spawn)
                self._handlers.append(handler)
                held = handler if self._owner is None else weakref.proxy(handler)
                self._subscriptions.append(self._engine.serve(handler.codec, signature, held))
        except BaseException:
            self.close()
            raise
        if not self._subscriptions:
            declared = ", ".join(spellings) or "no method"
            raise _core.SetupError(f"there is no handler for {xif}, which declares {declared}")


def _function_for(handlers: object, name: str, spelling: str) -> Callable[..., Any] | None:
    function: Callable[..., Any] | None
    if isinstance(handlers, Mapping):
        function = handlers.get(name, handlers.get(spelling))
    else:
        function = getattr(handlers, spelling, None)
    if function is not None and not callable(function):
        raise TypeError(f"the handler of {name} cannot be called")
    return function
