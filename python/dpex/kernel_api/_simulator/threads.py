"""Threads that take turns, so that an item can stop at a barrier with its Python stack intact."""

from __future__ import annotations

import bdb
import contextlib
import queue
import sys
import threading
from collections.abc import Callable
from typing import Self


class Stopped(BaseException):
    """Unwinds an item whose launch has failed."""


class Strand:
    """A thread that runs only between `Strands.resume` and its own `pause`, or its task's end."""

    def __init__(self, pool: Strands) -> None:
        self.task: Callable[[], None] | None = None
        self.turns: queue.SimpleQueue[None] = queue.SimpleQueue()
        self.thread = threading.Thread(target=self._serve, name="dpex work-item", daemon=True)
        self._pool = pool

    def pause(self) -> None:
        self._pool.check()
        self._pool.pauses.put(None)
        self.turns.get()
        self._pool.check()

    def _serve(self) -> None:
        try:
            self.turns.get()
            while self.task is not None:
                self._pool.check()
                if self._pool.debugger is not None:
                    sys.settrace(self._pool.debugger)
                self.task()
                self.task = None
                self.pause()
        except Stopped:
            pass


class Strands:
    """The threads of one launch. Leaving its ``with`` block ends them all."""

    def __init__(self) -> None:
        self.pauses: queue.SimpleQueue[None] = queue.SimpleQueue()
        # Breakpoints that were set before the launch work only in threads that pdb traces.
        tracer = sys.gettrace()
        self.debugger = tracer if isinstance(getattr(tracer, "__self__", None), bdb.Bdb) else None
        self._all: list[Strand] = []
        self._idle: list[Strand] = []
        self._stopping = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._stopping = True
        for strand in self._all:
            strand.turns.put(None)
            if strand.thread.ident is not None:
                strand.thread.join()

    def check(self) -> None:
        """Unwind the calling item if the launch has failed or was interrupted."""
        if self._stopping:
            raise Stopped

    def assign(self, task: Callable[[], None]) -> Strand:
        """Give a strand that will run `task`, which must not raise, when it is resumed."""
        if self._idle:
            strand = self._idle.pop()
        else:
            strand = Strand(self)
            self._all.append(strand)
            strand.thread.start()
        strand.task = task
        return strand

    def resume(self, strand: Strand) -> None:
        """Run a strand until it pauses or its task ends."""
        strand.turns.put(None)
        while True:
            # Python misses a Ctrl-C that lands just before a wait begins, until the wait ends.
            with contextlib.suppress(queue.Empty):
                self.pauses.get(timeout=0.1)
                break
        if strand.task is None:
            self._idle.append(strand)
