"""Medians and quantiles, which are read from a sorted copy."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .._frontend import integers, maps, sorting, views
from .._frontend.arrays import Array, Point, Shape
from .._frontend.checks import check, errors_at_run_time, fail, refuse_unless
from .._frontend.control import branch
from .._frontend.integers import Int
from .._frontend.scalars import (
    FLOAT32,
    INT64,
    DType,
    Number,
    cast,
    default_float,
    dtype_of,
    is_number,
    nonzero,
    python_type,
    select,
    to_int,
)
from .._frontend.table import function
from .._frontend.values import as_array, as_axes, as_number, definite, static
from ._arguments import as_flag, deliver
from ._reductions import count_along, inexact, reduce_with
from ._sorting import merge_axes

type _Statistic = Callable[[Array, Point], Number]
"""Takes a sorted vector that is not empty, and a point on the result's leading axes."""


def _of_sorted(
    a: Array, axis: Any, keepdims: Any, leading: Shape, statistic: _Statistic, *, skips_nan: bool
) -> Any:
    """Apply a statistic to each group. One that is empty, or has a NaN that counts, gives NaN."""
    axes, keepdims = as_axes(axis, a.ndim), as_flag(keepdims, "keepdims")
    [lines] = sorting.sort(merge_axes(a, axes))
    kept = [k for k in range(a.ndim) if keepdims or k not in axes]

    def element(point: Point) -> Number:
        row = [i for k, i in zip(kept, point[len(leading) :], strict=True) if k not in axes]
        size = lines.shape[-1]
        line = views.view(lines, [(size, {len(row): 1})], [*row, 0])
        if skips_nan and a.dtype.kind in "fc":
            size = sorting.count_leading(size, lambda i: ~np.isnan(line.load([i])))

        def value() -> Number:
            result = statistic(views.narrow(line, 0, 0, size), point[: len(leading)])
            if skips_nan or a.dtype.kind not in "fc":
                return result
            last = line.load([size - 1])
            return select(np.isnan(last), last, result)

        nan = complex(np.nan, np.nan) if a.dtype.kind == "c" else np.nan
        return branch(integers.less(0, size), value, lambda: cast(nan, inexact(a.dtype)))

    shape = (*leading, *(1 if k in axes else a.shape[k] for k in kept))
    return maps.generate(shape, element) if shape else element(())


def _middle(line: Array, _: Point) -> Number:
    dtype = inexact(line.dtype)
    low, high = (line.size - 1) // 2, line.size // 2
    x, y = (cast(line.load([k]), np.promote_types(dtype, FLOAT32)) for k in (low, high))
    return cast(select(integers.equal(low, high), x, (x + y) / 2), dtype)


def _median_function(*, skips_nan: bool) -> Callable[..., Any]:
    def median(
        a: Any,
        axis: Any = None,
        out: Any = None,
        overwrite_input: Any = False,
        keepdims: Any = False,
    ) -> Any:
        a = as_array(definite(a))
        return deliver(_of_sorted(a, axis, keepdims, (), _middle, skips_nan=skips_nan), out)

    return median


function(np.median)(_median_function(skips_nan=False))
function(np.nanmedian)(_median_function(skips_nan=True))


def _closest_observation(n: Int, q: Number) -> Number:
    position = q * n - 1 - 0.5
    below = np.floor(position)
    return select((position == below) & (below % 2 == 1), below, below + 1)


def _plotting_position(alpha: float, beta: float) -> Callable[[Int, Number], Number]:
    return lambda n, q: q * n + (alpha + q * (1 - alpha - beta)) - 1


# Where the quantile q lies among n sorted elements. These methods take an element as it is.
_PICKING: dict[str, Callable[[Int, Number], Number]] = {
    "lower": lambda n, q: np.floor(q * (n - 1)),
    "higher": lambda n, q: np.ceil(q * (n - 1)),
    "nearest": lambda n, q: np.rint(q * (n - 1)),
    "inverted_cdf": lambda n, q: np.ceil(q * n - 1),
    "closest_observation": _closest_observation,
}
# These interpolate between two.
_BLENDING: dict[str, Callable[[Int, Number], Number]] = {
    "linear": lambda n, q: q * (n - 1),
    "midpoint": lambda n, q: (np.floor(q * (n - 1)) + np.ceil(q * (n - 1))) / 2,
    "averaged_inverted_cdf": lambda n, q: q * n - 1,
    "interpolated_inverted_cdf": _plotting_position(0, 1),
    "hazen": _plotting_position(1 / 2, 1 / 2),
    "weibull": _plotting_position(0, 0),
    "median_unbiased": _plotting_position(1 / 3, 1 / 3),
    "normal_unbiased": _plotting_position(3 / 8, 3 / 8),
}


def _reader(n: Int, q: Number, method: str, weak: DType | None) -> Callable[[Array], Number]:
    """Work out where a quantile lies among ``n`` elements, and give a function that reads it.

    A Python number does not widen the result, whose dtype is then ``weak``.
    """

    def index_of(position: Number) -> Int:
        return integers.maximum(integers.minimum(to_int(cast(position, INT64)), n - 1), 0)

    q = q if q.dtype.kind == "f" else cast(q, default_float())
    if method in _PICKING:
        index = index_of(_PICKING[method](n, q))
        return lambda line: line.load([index])
    position = _BLENDING[method](n, q)
    below = np.floor(position)
    exact = position - below
    if method == "averaged_inverted_cdf":
        exact = select(exact == 0, cast(0.5, exact.dtype), 1.0)
    share, rest = (x if weak is None else cast(x, weak) for x in (exact, 1 - exact))
    indices, nearer_low = (index_of(below), index_of(below + 1)), exact < 0.5

    def read(line: Array) -> Number:
        low, high = (line.load([index]) for index in indices)
        # Going from the nearer end gives that end exactly.
        return select(nearer_low, low + (high - low) * share, high - (high - low) * rest)

    return read


def _quantile_function(whole: int, *, skips_nan: bool) -> Callable[..., Any]:
    def quantile(
        a: Any,
        q: Any,
        axis: Any = None,
        out: Any = None,
        overwrite_input: Any = False,
        method: Any = "linear",
        keepdims: Any = False,
    ) -> Any:
        a, method = as_array(definite(a)), static(method, "`method`")
        check(a.dtype.kind != "c", TypeError, "a must be an array of real numbers")
        q = definite(q)
        weak = inexact(a.dtype) if python_type(q) in (int, float) else None
        levels: Any = cast(q, dtype_of(q)) if is_number(q) else as_array(q)
        levels = levels if whole == 1 else levels / whole
        inside, leading = (levels >= 0) & (levels <= 1), maps.shape_of(levels)
        valid = nonzero(reduce_with(np.logical_and, inside, None) if leading else inside)
        noun = "Quantiles" if whole == 1 else "Percentiles"
        check(valid, ValueError, "{} must be in the range [0, {}]", noun, whole)
        check(len(leading) <= 2, ValueError, "q must be a scalar or 1d")
        with errors_at_run_time():
            is_known = method in _PICKING | _BLENDING
        if not is_known:
            fail(ValueError, "'{}' is not a valid method", str(method))
        if method == "linear" and levels.dtype.kind != "f":
            method = "lower"
        size = count_along(a, as_axes(axis, a.ndim))
        filled = integers.less(0, size)
        if not skips_nan:
            check(filled, IndexError, "index -1 is out of bounds for axis 0 with size 0")
        elif leading or a.dtype.kind != "f" or weak is None:
            # NumPy then gives a mean, which has another shape or dtype.
            refuse_unless(filled, "these quantiles of an empty array are not supported")
        # One place for all groups is found outside the kernel, which then needs no float64.
        shared = None if leading or skips_nan else _reader(size, as_number(levels), method, weak)

        def statistic(line: Array, point: Point) -> Number:
            if shared is not None:
                return shared(line)
            return _reader(line.size, maps.element_at(levels, leading, point), method, weak)(line)

        result = _of_sorted(a, axis, keepdims, leading, statistic, skips_nan=skips_nan)
        return deliver(result, out)

    return quantile


function(np.quantile)(_quantile_function(1, skips_nan=False))
function(np.percentile)(_quantile_function(100, skips_nan=False))
function(np.nanquantile)(_quantile_function(1, skips_nan=True))
function(np.nanpercentile)(_quantile_function(100, skips_nan=True))
