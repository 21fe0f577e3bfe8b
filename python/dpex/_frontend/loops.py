"""``for`` and ``while`` statements."""

from __future__ import annotations

import ast
import functools
import math
from collections.abc import Callable
from typing import Any

from . import expressions, integers, parallel, statements
from .builder import Bit, active, all_of, negate
from .checks import refuse
from .control import (
    ChangingTestError,
    branch,
    repeat,
    repeat_while,
    undone_if_too_dynamic,
    variable,
)
from .frames import Frame
from .integers import Int
from .iteration import Generator, Items, Range, items_of, visit_each
from .liveness import exits, is_endless
from .scalars import boolean, nonzero

# A constant loop up to this long is unrolled if its variables have no one type.
_MAX_UNROLLED = 32


def run_loop(node: ast.For | ast.While, frame: Frame) -> None:
    iterable = expressions.evaluate(node.iter, frame) if isinstance(node, ast.For) else None
    outer, frame.loop = frame.loop, node
    try:
        frame.prune(frame.names.at_head[node])
        if isinstance(node, ast.While):
            _run_while(node, frame)
        elif isinstance(iterable, Range) and iterable.parallel and active().item is None:
            parallel.run_prange(node, iterable, frame)
        elif isinstance(iterable, Generator):
            _run_lazily(node, iterable, frame)
        else:
            _ForLoop(node, iterable, frame).run()
    finally:
        frame.loop = outer
    if is_endless(node):
        frame.stopping.value = True
        if not any(isinstance(statement, ast.Break) for statement in exits(node.body)):
            frame.returned.value = True

    def stopped() -> None:
        frame.skipping.value = frame.stopping.value = frame.returned.value
        frame.prune(frame.names.after[node])

    def finished() -> None:
        frame.resume()
        statements.run(node.orelse, frame)

    branch(nonzero(frame.stopping.value) if node.orelse else True, stopped, finished)


def run_body(node: ast.For | ast.While, frame: Frame) -> None:
    frame.resume()
    statements.run(node.body, frame)
    frame.skipping.value = False


def _going_on(frame: Frame) -> Bit:
    return negate(nonzero(frame.stopping.value))


def _unless_stopped(node: ast.stmt, frame: Frame, action: Callable[[], None]) -> None:
    def proceed() -> None:
        frame.resume()
        action()

    branch(_going_on(frame), proceed, lambda: frame.prune(frame.names.after[node]))


def _first_that_works(*ways: Callable[[], object]) -> None:
    """Trace a loop in the first of several ways under which its variables have one type."""
    for way in ways[:-1]:
        with undone_if_too_dynamic() as errors:
            way()
        if not errors:
            return
    ways[-1]()


def _run_lazily(node: ast.For, generator: Generator, frame: Frame) -> None:
    """Run the body inside the generator's own loops, since it may change what they read."""
    scope = frame.scope

    def iterate(item: Any) -> None:
        inner, frame.scope = frame.scope, scope
        try:
            statements.assign(node.target, item, frame)
            run_body(node, frame)
        finally:
            frame.scope = inner

    def run(unroll: float) -> None:
        visit_each(generator, iterate, unroll, lambda: _going_on(frame))

    with undone_if_too_dynamic() as errors:
        run(0)
    if errors and generator.steady:
        _ForLoop(node, generator, frame).run()
    elif errors:
        with undone_if_too_dynamic() as more:
            run(math.inf)
        if more:
            raise errors[0]


class _ForLoop:
    def __init__(self, node: ast.For, iterable: Any, frame: Frame) -> None:
        self._node = node
        self._frame = frame
        self._iterable = iterable
        self._items: Items = items_of(iterable)
        self._start: Int = 0
        self._stop = self._items.count
        self._item = self._items.at
        if isinstance(iterable, Range) and iterable.step == 1:
            # The loop's own counter is then the variable, whose bounds are plain to see.
            self._start, self._stop, self._item = iterable.start, iterable.stop, lambda i: i

    def run(self) -> None:
        count = self._items.count
        if self._items.unrolled is not None:
            self._unroll(self._items.unrolled)
            grown = isinstance(self._iterable, list) and len(self._iterable) > self._items.unrolled
            if grown and self._frame.stopping.value is not True:
                refuse("a list grows while a loop runs over it")
            return
        second: Callable[[], None] = self._peel
        if isinstance(count, int) and count <= _MAX_UNROLLED:
            second = functools.partial(self._unroll, count)
        _first_that_works(
            lambda: self._repeat(self._start, strict=True),
            second,
            lambda: self._repeat(self._start, strict=False),
        )

    def _iterate(self, item: Any) -> None:
        statements.assign(self._node.target, item, self._frame)
        run_body(self._node, self._frame)

    def _visit(self, position: int) -> None:
        exists = integers.less(position, self._items.count)
        branch(exists, lambda: self._iterate(self._items.at(position)))

    def _unroll(self, most: int) -> None:
        for position in range(most):
            _unless_stopped(self._node, self._frame, functools.partial(self._visit, position))

    def _peel(self) -> None:
        def first_then_rest() -> None:
            self._iterate(self._items.at(0))
            self._repeat(self._start + 1, strict=True)

        branch(integers.less(self._start, self._stop), first_then_rest, rarely_otherwise=True)

    def _repeat(self, start: Int, *, strict: bool) -> None:
        if not exits(self._node.body):
            repeat(start, self._stop, lambda i: self._iterate(self._item(i)), strict=strict)
            return
        with variable("a loop counter", 0) as done:

            def position() -> Int:
                count = done.value
                return start + (count if isinstance(count, int) else _not_negative(count))

            def step() -> None:
                self._iterate(self._item(position()))
                done.value += 1

            def test() -> Bit:
                return all_of(_going_on(self._frame), integers.less(position(), self._stop))

            repeat_while(test, step, strict=strict)


def _not_negative(count: Int) -> Int:
    return integers.extent(integers.value_of(count))


def _run_while(node: ast.While, frame: Frame) -> None:
    def holds() -> Bit:
        return expressions.evaluate_condition(node.test, frame)

    if any(isinstance(part, ast.NamedExpr) for part in ast.walk(node.test)):
        _run_while_with_assignment(node, frame, holds)
        return

    def test() -> Bit:
        return nonzero(branch(_going_on(frame), lambda: boolean(holds()), lambda: False))

    def plain(*, strict: bool) -> None:
        repeat_while(test, lambda: run_body(node, frame), strict=strict)

    def first_then_rest() -> None:
        run_body(node, frame)
        plain(strict=True)

    with undone_if_too_dynamic() as errors:
        plain(strict=True)
    if errors and isinstance(errors[0], ChangingTestError):
        _run_while_with_assignment(node, frame, holds)
    elif errors:
        _first_that_works(
            lambda: branch(holds(), first_then_rest, rarely_otherwise=True),
            lambda: plain(strict=False),
        )


def _run_while_with_assignment(node: ast.While, frame: Frame, holds: Callable[[], Bit]) -> None:
    """Evaluate a condition that assigns in the body, where changes are carried."""
    with variable("a condition", True) as going:

        def step() -> None:
            going.value = boolean(holds())
            branch(nonzero(going.value), lambda: run_body(node, frame))

        repeat_while(lambda: all_of(_going_on(frame), nonzero(going.value)), step, strict=False)
