"""Imports the tracer. Call `finish` before importing any of ``dpex._frontend`` from outside it.

Its modules import each other in circles. Two threads that begin at once would see them half made,
and so would every later call after an import that Ctrl-C had cut short.
"""

from __future__ import annotations

import threading
from contextlib import suppress

from . import _forking

_importing = _forking.shared_lock()
_importers: set[int] = set()
_done = threading.Event()


def finish() -> None:
    if _done.is_set() or threading.get_ident() in _importers:
        return
    _forking.require_unspoilt()
    # Signal handlers run on the main thread, so it only waits.
    if threading.current_thread() is threading.main_thread():
        has_ended = threading.Event()
        with suppress(RuntimeError):  # no more threads are to be had, as during exit
            threading.Thread(target=_import_aside, args=[has_ended], name="dpex-import").start()
            has_ended.wait()
    _import()


def _import_aside(has_ended: threading.Event) -> None:
    with suppress(BaseException):  # the main thread will meet it too
        _import()
    has_ended.set()


def _import() -> None:
    with _importing:
        _importers.add(threading.get_ident())
        try:
            from ._frontend import table, trace  # noqa: F401

            table.load()
            _done.set()
        finally:
            _importers.clear()
