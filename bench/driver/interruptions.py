"""Lets a signal end the driver only where that cannot strand a process or a socket.

Python runs a signal's handler between any two steps, such as between starting a child and noting
that it must be stopped. So while there is anything to clean up, the handler's exception is held
back until the driver next waits.
"""

import contextlib
import signal
import time
from collections.abc import Iterator

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


class Interruptions:
    """Decides when the exception of a signal's handler is raised."""

    def __init__(self) -> None:
        self._held = False
        self._pending: BaseException | None = None

    def exit_on_signals(self) -> None:
        for number in _STOP_SIGNALS:
            signal.signal(number, lambda caught, _frame: self.interrupt(SystemExit(128 + caught)))

    def interrupt(self, exception: BaseException) -> None:
        """For a signal's handler: raises `exception` now, or as soon as that is safe."""
        self._pending = self._pending or exception
        self._raise_if_due()

    def hold(self) -> None:
        self._held = True

    def release(self) -> None:
        self._held = False
        self._raise_if_due()

    @contextlib.contextmanager
    def allowed(self) -> Iterator[None]:
        """For a wait that changes nothing, and so may be left at any point."""
        was_held = self._held
        self.release()
        try:
            yield
        finally:
            self._held = was_held

    def sleep(self, seconds: float) -> None:
        with self.allowed():
            time.sleep(seconds)

    def _raise_if_due(self) -> None:
        if self._pending and not self._held:
            self.hold()  # A second Ctrl-C must not cut the cleaning short.
            exception, self._pending = self._pending, None
            raise exception


interruptions = Interruptions()
