"""Makes a fork wait for other threads that are compiling.

A child has none of those threads. It would wait for ever for their locks: ours, LLVM's, and
Python's on the modules that they were importing.
"""

from __future__ import annotations

import functools
import os
import sys
import threading
import time
import weakref
from collections.abc import Callable
from contextlib import AbstractContextManager

from ._errors import Error

# The compiling thread may need something that the forking one holds.
_PATIENCE_SECONDS = 30.0

REFUSAL = (
    "dpex cannot compile here: this process was forked in the middle of a compilation. "
    "Start processes by spawn or forkserver."
)


class _OwnState(threading.local):
    lock: threading.RLock | None = None
    # From before a fork until after it.
    taken: tuple[threading.RLock, ...] = ()
    has_all = False


_own = _OwnState()
_locks: weakref.WeakSet[threading.RLock] = weakref.WeakSet()
_shared: list[threading.RLock] = []
_listing = threading.RLock()
_spoilt = threading.Event()


def require_unspoilt() -> None:
    if _spoilt.is_set():
        raise Error(REFUSAL)


def shared_lock() -> threading.RLock:
    """Make a lock that a fork waits for too. Its holder must not go on to enter `held_off`."""
    _shared.append(threading.RLock())
    return _shared[-1]


def held_off() -> AbstractContextManager[object]:
    """Give a block that other threads' forks wait for. Any number of threads may be in one."""
    require_unspoilt()
    if _own.lock is None:
        lock = threading.RLock()
        with _listing:
            _locks.add(lock)
        _own.lock = lock
    return _own.lock


def holding_off[**P, R](function: Callable[P, R]) -> Callable[P, R]:
    """Run all of a function in such a block."""

    @functools.wraps(function)
    def run(*args: P.args, **kwargs: P.kwargs) -> R:
        with held_off():
            return function(*args, **kwargs)

    return run


def _take_all() -> None:
    deadline = time.monotonic() + _PATIENCE_SECONDS

    def seconds_left() -> float:
        return max(deadline - time.monotonic(), 0)

    def take(lock: threading.RLock) -> bool:
        if not lock.acquire(timeout=seconds_left()):
            return False
        _own.taken += (lock,)
        return True

    _own.has_all = take(_listing) and all(map(take, [*_locks, *_shared]))
    if _own.has_all and (compiler := sys.modules.get("dpex._compiler")):
        compiler.wait_until_idle(seconds_left())


def _release_all() -> None:
    taken, _own.taken, _own.has_all = _own.taken, (), False
    for lock in taken:
        lock.release()


def _resume_in_child() -> None:
    if not _own.has_all:
        _spoilt.set()
    _release_all()


os.register_at_fork(before=_take_all, after_in_parent=_release_all, after_in_child=_resume_in_child)
