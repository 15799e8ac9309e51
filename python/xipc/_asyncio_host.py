"""Runs an engine on an asyncio event loop."""

import asyncio
import contextlib
from typing import Any

from xipc import _core
from xipc._errors import Error

# The same deadline, read twice, differs by the time between two readings of the clock.
_TIMER_SLACK = 0.001


def set_result(future: asyncio.Future[Any], reply: Any) -> None:
    if not future.done():
        future.set_result(reply)


def set_error(future: asyncio.Future[Any], error: Error) -> None:
    if not future.done():
        future.set_exception(error)


class Operation(asyncio.Future[Any]):
    """A call or a wait. Cancelling the future cancels that."""

    def __init__(self, host: "Host") -> None:
        host.check()
        super().__init__(loop=host.loop)
        self._host = host
        self.id = 0

    def cancel(self, msg: Any = None) -> bool:
        self._host.cancel(self.id)
        return super().cancel(msg)


class Host:
    def __init__(self, engine: _core.Engine, loop: asyncio.AbstractEventLoop) -> None:
        self._engine = engine
        self.loop = loop
        self._descriptor = engine.descriptor()
        self.is_turn_due = False
        # For a short delay, uvloop gives a plain Handle, which does not know its time.
        self._timer: asyncio.Handle | None = None
        self._timer_due = 0.0
        loop.add_reader(self._descriptor, self._turn)
        self.turn_soon()

    def check(self) -> None:
        self._engine.check()
        if asyncio.get_running_loop() is not self.loop:
            raise RuntimeError("a bus belongs to the event loop on which it was made")

    def cancel(self, operation: int) -> None:
        self._engine.cancel(operation)
        self.turn_soon()

    def turn_soon(self) -> None:
        """Any use of the engine may give it work, which its descriptor does not show."""
        if not self.is_turn_due and self._engine.is_open():
            self.loop.call_soon(self._take_due_turn)
            self.is_turn_due = True

    def close(self) -> None:
        if not self._engine.is_open():
            return
        self.loop.remove_reader(self._descriptor)
        if self._timer:
            self._timer.cancel()
        self._engine.close()
        while self._engine.is_owner() and self._engine.has_deliveries():
            self._engine.deliver()

    def abandon(self) -> None:
        """For a bus that is collected, on any thread, or is left open at exit."""
        if self.loop.is_running() and self._engine.is_open():
            with contextlib.suppress(RuntimeError):  # The loop may close meanwhile.
                self.loop.call_soon_threadsafe(self.close)
        elif self._engine.is_open():
            self.loop.remove_reader(self._descriptor)
            self._engine.close()

    def _take_due_turn(self) -> None:
        self.is_turn_due = False
        self._turn()

    def _on_timer(self) -> None:
        self._timer = None
        self._turn()

    def _turn(self) -> None:
        try:
            self._engine.step()
            self._engine.deliver()
        finally:
            self._plan_next_turn()

    def _plan_next_turn(self) -> None:
        due = self._engine.time_to_step()
        if due == 0 or self._engine.has_deliveries():
            self.turn_soon()
        elif due is not None:
            when = self.loop.time() + due
            if self._timer is None or when < self._timer_due - _TIMER_SLACK:
                if self._timer:
                    self._timer.cancel()
                self._timer = self.loop.call_at(when, self._on_timer)
                self._timer_due = when
