"""Frees things when their owner is collected, or else after every `atexit` function has run."""

import atexit
import weakref
from collections.abc import Callable

_due: set["Cleanup"] = set()


class Cleanup:
    """Like `weakref.finalize`, which would act at exit before a program's own last words."""

    def __init__(self, owner: object, action: Callable[[], None]) -> None:
        self._action = action
        self._owner = weakref.ref(owner, lambda _: self())
        _due.add(self)

    def __call__(self) -> None:
        """Acts now, unless it has."""
        try:
            _due.remove(self)
        except KeyError:
            return
        del self._owner
        self._action()

    @property
    def is_due(self) -> bool:
        return self in _due


class _LastToGo:
    def __del__(self) -> None:
        for cleanup in list(_due):
            cleanup()


# Python lets go of the arguments of its `atexit` functions only when it has called them all.
atexit.register(lambda _kept: None, _LastToGo())
