"""The interface for asyncio. It runs on the event loop, with no thread.

async with xipc.aio.connect() as bus:
    rib = await bus.target("rib")
    print((await rib.get_version()).version)
"""

import asyncio
import collections
import functools
import weakref
from collections.abc import AsyncIterator, Awaitable, Callable, Generator, Iterable, Mapping
from types import TracebackType
from typing import Any

from xipc import _core
from xipc._asyncio_host import Host, Operation, set_error, set_result
from xipc._bus import CLOSE_TIMEOUT, BaseBus, Event, Settings, log
from xipc._cleanup import Cleanup
from xipc._errors import Code, Error, logger
from xipc._serving import Handler, Service, StrPath
from xipc._signatures import declared_in, discover
from xipc._targets import DEFAULT_WINDOW, BaseMethod, BaseTarget, Countdown, require_window

__all__ = ["Bus", "Method", "Target", "Watch", "connect"]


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
    """As `xipc.connect()`. Await it, or use it in `async with`."""
    return Bus(Settings(name, xrls, timeout, finder, families, listen, enabled))


class Bus(BaseBus):
    """A process's place in a router. It belongs to the event loop on which it was made."""

    def __init__(self, settings: Settings) -> None:
        loop = asyncio.get_running_loop()
        self._stopped = asyncio.Event()
        super().__init__(settings, _core.Callbacks(set_result, set_error, log, self._stopped.set))
        self._host = Host(self._engine, loop)
        self._handler_tasks: set[asyncio.Future[object]] = set()
        self._watches: weakref.WeakSet[Watch] = weakref.WeakSet()
        self._postponed_closes: set[asyncio.Task[None]] = set()
        self._abandon = Cleanup(self, self._host.abandon)

    def __await__(self) -> Generator[Any, None, "Bus"]:
        return self.__aenter__().__await__()

    async def __aenter__(self) -> "Bus":
        try:
            await self._wait_for(self._engine.wait_until_ready, self._timeout)
        except BaseException:
            await self.close(0)
            raise
        return self

    async def __aexit__(
        self, kind: type[BaseException] | None, error: object, trace: TracebackType | None
    ) -> None:
        is_interrupted = kind is not None and not issubclass(kind, Exception)
        await self.close(0 if is_interrupted else CLOSE_TIMEOUT)

    async def target(
        self,
        name: str,
        xif: StrPath | None = None,
        *,
        include_dirs: Iterable[StrPath] = (),
        defines: Iterable[str] = (),
    ) -> "Target":
        """As `xipc.Bus.target()`."""
        turn = asyncio.Lock()
        bind = functools.partial(Method, self, self._engine.client(name), turn=turn)
        if xif is not None:
            return Target(name, declared_in(xif, include_dirs, defines), bind)
        steps = discover(name, self._files)
        try:
            question = next(steps)
            while True:
                whom, text, arguments = question
                method = Method(self, self._engine.client(whom), _core.MethodInfo(text), turn)
                try:
                    reply = await method(**arguments)
                except Error as error:
                    question = steps.throw(error)
                else:
                    question = steps.send(reply)
        except StopIteration as end:
            return Target(name, end.value, bind)

    async def wait_for_target(self, name: str, timeout: float | None = None) -> "Target":
        """As `target()`, once it is alive."""
        await self._wait_for(lambda *rest: self._engine.wait_for_target(name, *rest), timeout)
        return await self.target(name)

    def watch(self, name: str) -> "Watch":
        """The births and deaths of a class or an instance, from a birth for each that is alive."""
        watch = Watch(self, name)
        self._watches.add(watch)
        return watch

    async def serve(
        self,
        xif: StrPath,
        handlers: object,
        *,
        include_dirs: Iterable[StrPath] = (),
        defines: Iterable[str] = (),
        cancel_given_up: bool = False,
    ) -> Service:
        """As `xipc.Bus.serve()`. Each call of an async handler is a task of its own.

        With `cancel_given_up`, that task is cancelled when nobody waits for its answer any more.
        """
        service = Service(self._engine, self._host.turn_soon, None)
        spawn = functools.partial(self._spawn, cancel_given_up)
        service._offer(xif, handlers, include_dirs, defines, spawn)
        await self._wait_for(self._engine.wait_until_ready, self._timeout)
        return service

    async def set_enabled(self, enabled: bool) -> None:
        """Whether callers can find this bus. To its watchers, a change is a birth or a death."""
        self._engine.set_enabled(enabled)
        await self._wait_for(self._engine.wait_until_ready, self._timeout)

    async def run(self) -> None:
        """Returns once the bus is stopped or closed. It serves without this too."""
        self._engine.check()
        await self._stopped.wait()

    def stop(self) -> None:
        """Makes `run()` return, as a request to shut down does."""
        self._engine.check_owner()
        self._stopped.set()

    async def close(self, timeout: float = CLOSE_TIMEOUT) -> None:
        """Gives calls and handlers `timeout` seconds to end, and leaves. The rest are aborted.

        In a handler it returns at once, and the bus closes when that handler has answered.
        """
        if not self._engine.is_open():
            return
        self._engine.check()
        if (handler := asyncio.current_task()) and handler in self._handler_tasks:
            handler.add_done_callback(
                lambda _: self._postponed_closes.add(asyncio.create_task(self.close(timeout)))
            )
            return
        try:
            if timeout != 0:
                await self._wait_for(self._engine.shutdown, timeout)
        except Error as error:
            if error.code == Code.TIMED_OUT:
                logger.warning("closing the bus: %s", error)
        finally:
            self._host.close()
            self._stopped.set()
            for task in self._handler_tasks:
                task.cancel()
            for watch in list(self._watches):
                watch.close()

    async def _wait_for(
        self, start: Callable[[Operation, Any], int], timeout: float | None
    ) -> None:
        operation = Operation(self._host)
        operation.id = start(operation, timeout)
        self._host.turn_soon()
        await operation

    def _spawn(
        self, cancel_given_up: bool, handler: Handler, call: int, result: Awaitable[object]
    ) -> None:
        def answer(task: asyncio.Future[object]) -> None:
            self._handler_tasks.discard(task)
            self._host.turn_soon()
            if task.cancelled():
                handler.fail(call, Error(Code.COMMAND_FAILED, "the handler was cancelled"))
                return
            try:
                handler.reply(call, task.result())
            except Exception as error:
                handler.fail(call, error)

        task = asyncio.ensure_future(result)
        self._handler_tasks.add(task)
        task.add_done_callback(answer)
        if cancel_given_up:
            self._engine.on_given_up(call, task.cancel)


class Method(BaseMethod):
    """One method of a target. Its arguments are keywords."""

    def __init__(
        self, bus: Bus, client: _core.Client, info: _core.MethodInfo, turn: asyncio.Lock
    ) -> None:
        super().__init__(bus._engine, client, info, bus._timeout)
        self._bus = bus
        self._host = bus._host
        self._turn = turn

    async def __call__(self, /, **arguments: Any) -> Any:
        """As in `xipc.Method`. Cancelling the task cancels the call."""
        # A task is quicker with a plain future than with an Operation.
        future: asyncio.Future[Any] = asyncio.Future(loop=self._host.loop)
        operation = self._send(future, arguments, self._timeout, False)
        try:
            return await future
        except asyncio.CancelledError:
            self._host.cancel(operation)
            raise

    async def start(self, /, **arguments: Any) -> asyncio.Future[Any]:
        """Makes the call, and waits only while the queue to the target is full."""
        future = Operation(self._host)
        future.id = self._send_if_there_is_room(future, arguments)
        if not future.id:
            future.id = await self._send_when_there_is_room(future, arguments)
        return future

    async def map(
        self, calls: Iterable[Mapping[str, Any]], window: int = DEFAULT_WINDOW
    ) -> AsyncIterator[Any]:
        """As `xipc.Method.map()`, for `async for`."""
        require_window(window)
        in_flight: collections.deque[tuple[asyncio.Future[Any], int]] = collections.deque()
        remaining = iter(calls)
        try:
            while True:
                future: asyncio.Future[Any] = asyncio.Future(loop=self._host.loop)
                try:
                    arguments = dict(next(remaining))
                    operation = self._send_if_there_is_room(future, arguments)
                    if not operation:
                        operation = await self._send_when_there_is_room(future, arguments)
                except Exception as error:
                    end = error
                    break
                in_flight.append((future, operation))
                if len(in_flight) >= window:
                    yield await in_flight[0][0]
                    in_flight.popleft()
            while in_flight:
                yield await in_flight[0][0]
                in_flight.popleft()
            if not isinstance(end, StopIteration):
                raise end
        finally:
            for future, operation in in_flight:
                future.cancel()
                self._host.cancel(operation)

    def _send(
        self, future: object, arguments: dict[str, Any], timeout: float | None, needs_room: bool
    ) -> int:
        codec = self._codec or self._codec_for(arguments)
        if not self._host.is_turn_due:
            self._host.check()
            self._host.turn_soon()
        return self._engine.call(self._client, codec, arguments, future, timeout, needs_room)

    async def _send_when_there_is_room(self, future: object, arguments: dict[str, Any]) -> int:
        """One task waits at a time. Otherwise all would see the same room, and all take it."""
        countdown = Countdown(self._timeout)
        try:
            await asyncio.wait_for(
                self._turn.acquire(), self._timeout if self._turn.locked() else None
            )
        except asyncio.TimeoutError:
            raise Error(Code.TIMED_OUT, f"no room in {self._timeout} s") from None
        try:
            while not (operation := self._send(future, arguments, countdown.left(), True)):
                await self._bus._wait_for(
                    lambda *rest: self._engine.wait_for_room(self._client, *rest), countdown.left()
                )
            return operation
        finally:
            self._turn.release()

    def _send_if_there_is_room(self, future: object, arguments: dict[str, Any]) -> int:
        return 0 if self._turn.locked() else self._send(future, arguments, self._timeout, True)


class Target(BaseTarget[Method]):
    """A class or an instance, with its methods as attributes."""


class Watch:
    """Use it in `async for` to get Events. That ends when it or the bus is closed."""

    def __init__(self, bus: Bus, name: str) -> None:
        self._bus = bus
        # None marks the end.
        events = self._events = asyncio.Queue[Event | None]()
        subscription = bus._engine.watch(name, lambda *event: events.put_nowait(Event(*event)))
        self._unsubscribe = Cleanup(self, functools.partial(bus._engine.unsubscribe, subscription))
        bus._host.turn_soon()

    def __enter__(self) -> "Watch":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    async def __aenter__(self) -> "Watch":
        return self

    async def __aexit__(self, *exception: object) -> None:
        self.close()

    async def __aiter__(self) -> AsyncIterator[Event]:
        while event := await self._next():
            yield event

    async def get(self, timeout: float | None = None) -> Event:
        """The next event. Raises Error, with 211 after `timeout` or with 230 once it is closed."""
        try:
            event = await asyncio.wait_for(self._next(), timeout if self._events.empty() else None)
        except asyncio.TimeoutError:
            raise Error(Code.TIMED_OUT, f"no birth or death in {timeout} s") from None
        if event is None:
            raise Error(Code.ABORTED, "the watch is closed")
        return event

    def close(self) -> None:
        """Ends the watch, as leaving a `with` block does."""
        self._bus._engine.check_owner()
        self._unsubscribe()
        self._events.put_nowait(None)

    async def _next(self) -> Event | None:
        self._bus._engine.check_owner()
        event = await self._events.get()
        if event is None:
            self._events.put_nowait(None)
        return event
