"""SciPy's solvers of tridiagonal systems, which eliminate one row after another."""

from typing import Any

import numpy as np

from .._frontend import integers, maps, views
from .._frontend.arrays import Array, Point
from .._frontend.builder import all_of
from .._frontend.checks import check, refuse, refuse_unless
from .._frontend.control import branch, loop_while, repeat
from .._frontend.integers import Int, equal, less
from .._frontend.scalars import FLOAT64, cast, nonzero, result_type, select
from .._frontend.table import function, functions
from .._frontend.values import as_array, static
from ._arguments import as_flag
from ._axes import expand_dims


def _eliminate(lower: Array, middle: Array, upper: Array, columns: Array) -> Int:
    """Clear the lower diagonal, exchanging rows for the larger pivot, and give where that stopped.

    An exchange fills a second upper diagonal, which takes the place of the lower one.
    """
    last = middle.size - 1

    def has_pivot(i: Int) -> Any:
        return branch(less(i, last), lambda: (middle.load([i]) != 0) | (lower.load([i]) != 0), bool)

    def step(i: Int) -> Int:
        kept = abs(middle.load([i])) >= abs(lower.load([i]))

        def pivot_first(own: Any, below: Any) -> tuple[Any, Any]:
            return select(kept, own, below), select(kept, below, own)

        pivot, other = pivot_first(middle.load([i]), lower.load([i]))
        middle.store([i], pivot)

        def reduced(own: Any, below: Any) -> tuple[Any, Any]:
            first, second = pivot_first(own, below)
            return first, second - other / pivot * first

        def update(a: Array, at: Point, b: Array, to: Point, own: Any) -> None:
            first, second = reduced(own, b.load(to))
            a.store(at, first)
            b.store(to, second)

        def update_column(k: Int) -> None:
            update(columns, (i, k), columns, (i + 1, k), columns.load((i, k)))

        update(upper, (i,), middle, (i + 1,), upper.load([i]))
        branch(less(i + 1, last), lambda: update(lower, (i,), upper, (i + 1,), cast(0, FLOAT64)))
        repeat(0, columns.shape[1], update_column)
        return i + 1

    stopped: Int = loop_while(0, lambda i: nonzero(has_pivot(i)), step)
    return stopped


def _substitute(second: Array, middle: Array, upper: Array, columns: Array) -> None:
    def solve_column(point: Point) -> None:
        def step(done: Int) -> None:
            i = middle.size - 1 - done

            def known(diagonal: Array, distance: int) -> Any:
                return branch(
                    integers.at_most(distance, done),
                    lambda: diagonal.load([i]) * columns.load((i + distance, *point)),
                    lambda: np.float64(0),
                )

            rest = columns.load((i, *point)) - known(upper, 1) - known(second, 2)
            columns.store((i, *point), rest / middle.load([i]))

        repeat(0, middle.size, step)

    maps.for_each(columns.shape[1:], solve_column)


@function("scipy.linalg.lapack.dgtsv")
def _dgtsv(dl: Any, d: Any, du: Any, b: Any) -> tuple[Any, ...]:
    given = [as_array(x) for x in (dl, d, du, b)]
    if [x.ndim for x in given] not in ([1, 1, 1, 1], [1, 1, 1, 2]):
        refuse("a tridiagonal system takes three vectors, and a vector or a matrix")
    lower, middle, upper, x = (maps.copy(a, FLOAT64, tuple(range(a.ndim))[::-1]) for a in given)
    size = middle.size
    fits = all_of(equal(lower.size, size - 1), equal(upper.size, size - 1), equal(x.shape[0], size))
    check(fits, ValueError, "the diagonals and the right-hand side do not fit together")
    columns = x if x.ndim == 2 else expand_dims(x, 1)
    stopped = _eliminate(lower, middle, upper, columns)
    solvable = nonzero(middle.load([stopped]))
    branch(solvable, lambda: _substitute(lower, middle, upper, columns))
    return lower, middle, upper, x, integers.select(solvable, 0, stopped + 1)


@function("scipy.linalg.solve_banded")
def _solve_banded(l_and_u: Any, ab: Any, b: Any, *, check_finite: Any = True) -> Any:
    bands, b = as_array(ab), as_array(b)
    if tuple(static(l_and_u, "`l_and_u`")) != (1, 1) or bands.ndim != 2:
        refuse("`scipy.linalg.solve_banded` is supported only for one tridiagonal matrix")
    if result_type(bands, b) != FLOAT64 or FLOAT64 not in (bands.dtype, b.dtype):
        refuse("`scipy.linalg.solve_banded` is supported only for float64")
    for operand in (bands, b) if as_flag(check_finite, "check_finite") else ():
        functions[np.asarray_chkfinite].call([operand], {})
    check(equal(bands.shape[0], 3), ValueError, "l+u+1 (3) does not equal ab.shape[0]")
    refuse_unless(less(1, bands.shape[1]), "a tridiagonal system needs two equations or more")
    upper, middle, lower = (views.take(bands, 0, row) for row in range(3))
    count = integers.maximum(middle.size - 1, 0)
    diagonals = views.narrow(lower, 0, 0, count), middle, views.narrow(upper, 0, 1, count)
    *_, x, failed_row = _dgtsv(*diagonals, b)
    check(equal(failed_row, 0), np.linalg.LinAlgError, "singular matrix")
    return x
