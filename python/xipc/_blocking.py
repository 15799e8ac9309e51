"""The blocking interface. Receivers, watchers and handlers run while the bus's thread waits."""

import collections
import functools
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from types import TracebackType
from typing import Any

from xipc import _core
from xipc._bus import CLOSE_TIMEOUT, BaseBus, Event, Settings, log
from xipc._cleanup import Cleanup
from xipc._errors import Code, Error, logger
from xipc._keeper import Keeper, require_real_threads
from xipc._serving import Service, StrPath
from xipc._signatures import declared_in, discover
from xipc._targets import DEFAULT_WINDOW, BaseMethod, BaseTarget, Countdown, require_window

_Outcome = list[Any]
"""Empty until a call ends. The first item counts. The engine holds this, and not the Pending, which
would keep a bus that has been dropped from being collected."""


def connect(
    name: str = "python",
    *,
    xrls: StrPath | Iterable[StrPath] = (),
    timeout: float | None = None,
    finder: str | None = None,
    families: str | None = None,
    listen: bool = True,
    enabled: bool = True,
) -> "Bus":
    """Joins a router as an instance of the class `name`, and waits until the finder knows it.

    xrls: files or folders with the signatures of XORP's daemons, in place of XIPC_XRLS_PATH.

    timeout: the deadline of each call, in seconds, after which it fails with 211.

    finder, families: in place of XORP_FINDER_SERVER_ADDRESS and XORP_PF.

    listen: False for a bus that only calls. It is not registered, and cannot serve or watch.

    enabled: False to stay hidden until `set_enabled(True)`.
    """
    bus = Bus(Settings(name, xrls, timeout, finder, families, listen, enabled))
    try:
        bus._wait_for(bus._engine.wait_until_ready, timeout)
    except BaseException:
        bus.close(0)
        raise
    return bus


class Bus(BaseBus):
    """A process's place in a router. Get one from `connect()`, and use it on that thread."""

    __module__ = "xipc"

    def __init__(self, settings: Settings) -> None:
        require_real_threads()
        self._asked_to_stop = threading.Event()
        super().__init__(
            settings, _core.Callbacks(list.append, _set_error, log, self._asked_to_stop.set)
        )
        self._keeper = Keeper(self._engine)
        self._abandon = Cleanup(self, functools.partial(_abandon, self._engine))
        self._services: set[Service] = set()
        self._postponed_close: float | None = None

    def __enter__(self) -> "Bus":
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: object, trace: TracebackType | None
    ) -> None:
        self.close(0 if kind is KeyboardInterrupt else CLOSE_TIMEOUT)

    def target(
        self,
        name: str,
        xif: StrPath | None = None,
        *,
        include_dirs: Iterable[StrPath] = (),
        defines: Iterable[str] = (),
    ) -> "Target":
        """The methods that a class or an instance has now. Raises Error if it is not alive.

        With an interface file, they are those that it declares, and nobody is asked.
        """
        client = self._engine.client(name)
        bind = functools.partial(Method, self, client)
        if xif is not None:
            return Target(name, declared_in(xif, include_dirs, defines), bind)
        steps = discover(name, self._files)
        try:
            question = next(steps)
            while True:
                whom, text, arguments = question
                method = Method(self, self._engine.client(whom), _core.MethodInfo(text))
                try:
                    reply = method(**arguments)
                except Error as error:
                    question = steps.throw(error)
                else:
                    question = steps.send(reply)
        except StopIteration as end:
            return Target(name, end.value, bind)

    def wait_for_target(self, name: str, timeout: float | None = None) -> "Target":
        """As `target()`, once it is alive."""
        self._wait_for(lambda *rest: self._engine.wait_for_target(name, *rest), timeout)
        return self.target(name)

    def watch(self, name: str) -> "Watch":
        """The births and deaths of a class or an instance, from a birth for each that is alive."""
        return Watch(self, name)

    def serve(
        self,
        xif: StrPath,
        handlers: object,
        *,
        include_dirs: Iterable[StrPath] = (),
        defines: Iterable[str] = (),
    ) -> Service:
        """Offers each method of the file for which `handlers` has an attribute or a key."""
        service = Service(self._engine, lambda: None, self._services)
        service._offer(xif, handlers, include_dirs, defines, spawn=None)
        self._wait_for(self._engine.wait_until_ready, self._timeout)
        return service

    def set_enabled(self, enabled: bool) -> None:
        """Whether callers can find this bus. To its watchers, a change is a birth or a death."""
        self._engine.set_enabled(enabled)
        self._wait_for(self._engine.wait_until_ready, self._timeout)

    def run(self, seconds: float | None = None) -> bool:
        """Serves calls. True once it is stopped or closed; False after `seconds`."""
        self._engine.check()
        return self._run_until(
            lambda: self._asked_to_stop.is_set() or not self._engine.is_open(), seconds
        )

    def stop(self) -> None:
        """Makes `run()` return, as a request to shut down does. It suits any kind of handler."""
        self._engine.check_owner()
        self._asked_to_stop.set()

    def close(self, timeout: float = CLOSE_TIMEOUT) -> None:
        """Gives pending calls `timeout` seconds to end, and leaves. The rest fail with 230.

        In a handler it returns at once, and the bus closes when that handler has answered.
        """
        if not self._engine.is_open():
            return
        self._engine.check()
        if self._engine.is_in_handler():
            self._postponed_close = timeout
            return
        try:
            if timeout != 0:
                self._wait_for(self._engine.shutdown, timeout)
        except Error as error:
            if error.code == Code.TIMED_OUT:
                logger.warning("closing the bus: %s", error)
        finally:
            self._abandon()

    def _wait_for(self, start: Callable[[_Outcome, Any], int], timeout: float | None) -> None:
        pending = Pending(self)
        pending._operation = start(pending._outcome, timeout)
        pending._result_or_cancel()

    def _run_until(self, is_done: Callable[[], object], timeout: float | None) -> bool:
        countdown = Countdown(timeout)
        while not is_done():
            left = countdown.left()
            self._turn(left)
            if left == 0:
                return bool(is_done())
        return True

    def _turn(self, longest: float | None = None) -> None:
        engine = self._engine
        engine.check_owner()
        with self._keeper.lock:
            self._keeper.step_when_due(0 if engine.has_deliveries() else longest)
        engine.deliver()
        if self._postponed_close is not None and not engine.is_in_handler():
            timeout, self._postponed_close = self._postponed_close, None
            self.close(timeout)


def _set_error(outcome: _Outcome, error: Error) -> None:
    if not outcome:
        outcome.append(_Failure(error))


def _abandon(engine: _core.Engine) -> None:
    """Also runs when a bus is collected, on any thread, and at exit."""
    engine.close()
    while engine.is_owner() and engine.has_deliveries():
        engine.deliver()


class Pending:
    """A call that has been started."""

    __module__ = "xipc"
    __slots__ = ("_bus", "_operation", "_outcome")
    _operation: int

    def __init__(self, bus: Bus) -> None:
        self._bus = bus
        self._outcome: _Outcome = []

    def result(self) -> Any:
        """Waits for the Reply, or None if the method returns nothing. Raises Error."""
        while not self._outcome:
            self._bus._turn()
        ending = self._outcome[0]
        if type(ending) is _Failure:
            raise ending.take()
        return ending

    def done(self) -> bool:
        """Whether `result()` would return at once."""
        if not self._outcome:
            self._bus._turn(0)
        return bool(self._outcome)

    def cancel(self) -> None:
        """Ends it with 230, unless it has ended. If it was sent, the target may still run it."""
        self._bus._engine.cancel(self._operation)
        _set_error(self._outcome, Error(Code.ABORTED, "cancelled"))
        if type(self._outcome[0]) is _Failure:
            self._outcome[0].take()

    def _result_or_cancel(self) -> Any:
        try:
            return self.result()
        except BaseException:
            self.cancel()
            raise


class _Failure:
    """Logs its error if nobody took it."""

    def __init__(self, error: Error) -> None:
        self._error = error
        self._is_taken = False

    def take(self) -> Error:
        self._is_taken = True
        return self._error

    def __del__(self) -> None:
        if not self._is_taken:
            logger.warning("a call failed, and its result was never read: %s", self._error)


class Method(BaseMethod):
    """One method of a target. Its arguments are keywords."""

    __module__ = "xipc"

    def __init__(self, bus: Bus, client: _core.Client, info: _core.MethodInfo) -> None:
        super().__init__(bus._engine, client, info, bus._timeout)
        self._bus = bus

    def __call__(self, /, **arguments: Any) -> Any:
        """Waits for the Reply, or None if the method returns nothing. Raises Error."""
        return self._start(arguments)._result_or_cancel()

    def start(self, /, **arguments: Any) -> Pending:
        """Makes the call, and waits only while the queue to the target is full."""
        return self._start(arguments)

    def map(
        self, calls: Iterable[Mapping[str, Any]], window: int = DEFAULT_WINDOW
    ) -> Iterator[Any]:
        """Makes a call for each dict, `window` at a time, and yields the replies in order.

        It stops at the first failure, and cancels the calls that came after. A dict that does not
        fit raises in its turn, after the replies to those before it.
        """
        require_window(window)
        in_flight: collections.deque[Pending] = collections.deque()
        remaining = iter(calls)
        try:
            while True:
                try:
                    in_flight.append(self._start(dict(next(remaining))))
                except Exception as error:
                    end = error
                    break
                if len(in_flight) >= window:
                    yield in_flight.popleft()._result_or_cancel()
            while in_flight:
                yield in_flight.popleft()._result_or_cancel()
            if not isinstance(end, StopIteration):
                raise end
        finally:
            for pending in in_flight:
                pending.cancel()

    def _start(self, arguments: dict[str, Any]) -> Pending:
        codec = self._codec or self._codec_for(arguments)
        pending = Pending(self._bus)
        outcome = pending._outcome
        operation = self._engine.call(self._client, codec, arguments, outcome, self._timeout, True)
        if not operation:
            countdown = Countdown(self._timeout)
            self._bus._wait_for(
                lambda *rest: self._engine.wait_for_room(self._client, *rest), self._timeout
            )
            left = countdown.left()
            operation = self._engine.call(self._client, codec, arguments, outcome, left, False)
        pending._operation = operation
        return pending


class Target(BaseTarget[Method]):
    """A class or an instance, with its methods as attributes."""

    __module__ = "xipc"


class Watch:
    """Iterate over it for Events. That ends when it or the bus is closed."""

    __module__ = "xipc"

    def __init__(self, bus: Bus, name: str) -> None:
        self._bus = bus
        events = self._events = collections.deque[Event]()
        subscription = bus._engine.watch(name, lambda *event: events.append(Event(*event)))
        self._unsubscribe = Cleanup(self, functools.partial(bus._engine.unsubscribe, subscription))

    def __enter__(self) -> "Watch":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __iter__(self) -> Iterator[Event]:
        while self._wait(None) and self._events:
            yield self._events.popleft()

    def get(self, timeout: float | None = None) -> Event:
        """The next event. Raises Error, with 211 after `timeout` or with 230 once it is closed."""
        if not self._wait(timeout):
            raise Error(Code.TIMED_OUT, f"no birth or death in {timeout} s")
        if not self._events:
            raise Error(Code.ABORTED, "the watch is closed")
        return self._events.popleft()

    def close(self) -> None:
        """Ends the watch, as leaving a `with` block does."""
        self._unsubscribe()

    def _wait(self, timeout: float | None) -> bool:
        engine = self._bus._engine
        engine.check_owner()
        return self._bus._run_until(
            lambda: self._events or not self._unsubscribe.is_due or not engine.is_open(), timeout
        )
