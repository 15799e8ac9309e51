"""Keeps one of the library's loops going while the thread that owns it does other things."""

import select
import signal
import sys
import threading
import time

from xipc import _core

# How long the owner may be away before the keeper steps in, and how late the keeper may be.
_PATIENCE = 0.05
# A signal handler that makes a call may take the reply that the interrupted wait was sleeping for.
_LONGEST_SLEEP = 1.0


def require_real_threads() -> None:
    """As a greenlet, the keeper would block its owner's signals, and fight it for the loop."""
    checks = {"gevent.monkey": "is_module_patched", "eventlet.patcher": "is_monkey_patched"}
    for name, check in checks.items():
        is_patched = getattr(sys.modules.get(name), check, None)
        if is_patched and any(map(is_patched, ("thread", "threading", "select"))):
            raise _core.SetupError(
                f"xipc.connect() needs real threads, which {name.partition('.')[0]} has patched"
                " away: use xipc.aio, or a process that is not patched"
            )


class Keeper:
    """A finder drops a client that does not answer, and a target hangs up on a quiet caller.

    The thread runs no Python code of the user's: a step only queues that for the owner. It ends
    soon after the loop is closed.
    """

    def __init__(self, loop: _core.Engine | _core.Finder) -> None:
        self._loop = loop
        self._descriptor = loop.descriptor()
        # Held by the owner from its last look at the queue until it wakes, since a step by the
        # keeper in between would take the event that was to wake it.
        self.lock = threading.RLock()
        self._is_attended = False
        threading.Thread(target=self._keep, name="xipc keeper", daemon=True).start()

    def step_when_due(self, longest: float | None) -> None:
        """For the owner, with the lock. Its sleep releases the GIL, and a signal interrupts it."""
        self._is_attended = True
        if longest != 0:
            self._sleep(min(longest or _LONGEST_SLEEP, _LONGEST_SLEEP))
        self._loop.step()

    def _sleep(self, longest: float) -> None:
        due = self._loop.time_to_step()
        if due != 0:
            poller = select.poll()
            poller.register(self._descriptor, select.POLLIN)
            poller.poll(1000 * (longest if due is None else min(due, longest)))

    def _keep(self) -> None:
        signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
        while self._loop.is_open():
            if self._is_attended:
                self._is_attended = False
                time.sleep(_PATIENCE)
                continue
            self._sleep(_PATIENCE)
            with self.lock:
                self._loop.step()
