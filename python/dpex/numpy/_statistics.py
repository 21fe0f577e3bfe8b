"""Means and variances."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from .._frontend import integers, maps, selections, views
from .._frontend.arrays import Array, Point
from .._frontend.builder import negate
from .._frontend.checks import check, fail, refuse, refuse_unless
from .._frontend.scalars import (
    FLOAT16,
    FLOAT32,
    INT64,
    DType,
    Number,
    Scalar,
    cast,
    default_float,
    dtype_of,
    nonzero,
    part_dtype,
    promote,
    result_type,
    select,
)
from .._frontend.table import function, method
from .._frontend.values import as_array, as_axes, as_number, as_operand, definite
from ._arguments import as_flag, as_output, deliver, same_shape
from ._reductions import as_mask, count_along, inexact, reduce_with, reduction_dtype, require_within


def _as_divisor(count: Number, total: Scalar) -> Scalar:
    """NumPy divides in float64, and rounds. For counts up to 2**24, float32 gives the same."""
    return cast(count, promote(part_dtype(inexact(total.dtype)), FLOAT32))


def _share(total: Scalar, count: Number) -> Number:
    return total / _as_divisor(count, total)


class _Sample:
    """The elements of an array that count, in groups along some axes."""

    def __init__(self, a: Any, axis: Any, where: Any, *, skips_nan: bool) -> None:
        self.array = as_array(definite(a))
        self.skips_nan = skips_nan and self.array.dtype.kind in "fc"
        self._axes = as_axes(axis, self.array.ndim)
        self._mask = as_mask(where, self.array)

    def dtype_of_sum(self, terms: DType, dtype: Any, out: Any) -> DType:
        if (target := as_output(out)) is not None and target.dtype.kind not in "fc":
            refuse(f"an `out` of {target.dtype} is not supported for a mean or a variance")
        if dtype is None and self.array.dtype.kind in "biu":
            return default_float()
        found = reduction_dtype(np.add, terms, dtype, out)
        if self.skips_nan and found.kind not in "fc":
            fail(TypeError, "If a is inexact, then dtype must be inexact")
        return found

    def add_up(
        self,
        term: Callable[[Scalar, Point], Number],
        dtype: DType,
        finish: Callable[[Scalar, Scalar], Number],
        out: Any,
        *,
        keepdims: bool,
    ) -> Any:
        """Give ``finish(sum of terms, number of terms)`` for each group."""
        all_count = self._mask is None and not self.skips_nan
        size = cast(count_along(self.array, self._axes), INT64)

        def element(x: Scalar, point: Point) -> Sequence[Number]:
            if all_count:
                return [term(x, point)]
            counts = True if self._mask is None else self._mask(point)
            counts = counts & ~np.isnan(x) if self.skips_nan else counts
            return select(counts, cast(term(x, point), dtype), cast(0, dtype)), counts

        final = dtype if (target := as_output(out)) is None else target.dtype
        result = selections.reduce(
            self.array,
            self._axes,
            element,
            (cast(0, dtype),) if all_count else (cast(0, dtype), cast(0, INT64)),
            lambda left, right: [x + y for x, y in zip(left, right, strict=True)],
            lambda total, count=size: cast(finish(cast(total, final), count), final),
            keepdims=keepdims,
        )
        return deliver(result, out)

    def mean(self, dtype: Any, out: Any = None, *, keepdims: bool) -> Any:
        dtype = self.dtype_of_sum(self.array.dtype, dtype, out)
        return self.add_up(lambda x, _: x, dtype, _share, out, keepdims=keepdims)


def _mean_function(*, skips_nan: bool) -> Callable[..., Any]:
    def mean(
        a: Any,
        axis: Any = None,
        dtype: Any = None,
        out: Any = None,
        keepdims: Any = False,
        *,
        where: Any = True,
    ) -> Any:
        sample = _Sample(a, axis, where, skips_nan=skips_nan)
        keepdims = as_flag(keepdims, "keepdims")
        if sample.array.dtype == FLOAT16 and dtype is None and not skips_nan:
            # The sum may overflow where the mean does not.
            wide = sample.mean(FLOAT32, out, keepdims=keepdims)
            return maps.elementwise(lambda x: cast(x, FLOAT16), wide) if out is None else wide
        return sample.mean(dtype, out, keepdims=keepdims)

    return mean


_mean = function(np.mean)(method("mean")(_mean_function(skips_nan=False)))
function(np.nanmean)(_mean_function(skips_nan=True))


def squared_magnitude(x: Scalar) -> Number:
    return x.real * x.real + x.imag * x.imag if x.dtype.kind == "c" else x * x


def _spread_function(last: Callable[[Any], Any], *, skips_nan: bool) -> Callable[..., Any]:
    def spread(
        a: Any,
        axis: Any = None,
        dtype: Any = None,
        out: Any = None,
        ddof: Any = 0,
        keepdims: Any = False,
        *,
        where: Any = True,
        mean: Any = None,
        correction: Any = None,
    ) -> Any:
        lost = as_number(definite(ddof))
        if correction is not None:
            message = "ddof and correction can't be provided simultaneously."
            check(negate(nonzero(lost)), ValueError, message)
            lost = as_number(definite(correction))
        sample = _Sample(a, axis, where, skips_nan=skips_nan)
        a = sample.array
        centre = sample.mean(dtype, keepdims=True) if mean is None else as_operand(mean)
        if isinstance(centre, Array):
            require_within(centre, a)
        deviations = a.dtype if sample.skips_nan else result_type(a, centre)
        dtype = sample.dtype_of_sum(part_dtype(deviations), dtype, out)
        if dtype.kind not in "fc":
            refuse(f"a variance in {dtype} is not supported", "Use a floating-point `dtype`.")

        def term(x: Scalar, point: Point) -> Number:
            return squared_magnitude(x - maps.element_at(centre, a.shape, point))

        def finish(total: Scalar, count: Scalar) -> Number:
            exact = dtype_of(lost).kind in "biu"
            freedom = (
                count - lost if exact else _as_divisor(count, total) - _as_divisor(lost, total)
            )
            variance = cast(_share(total, np.maximum(freedom, 0)), total.dtype)
            return last(select(freedom > 0, variance, np.nan) if sample.skips_nan else variance)

        keepdims = as_flag(keepdims, "keepdims")
        return sample.add_up(term, dtype, finish, out, keepdims=keepdims)

    return spread


function(np.var)(method("var")(_spread_function(np.positive, skips_nan=False)))
function(np.std)(method("std")(_spread_function(np.sqrt, skips_nan=False)))
function(np.nanvar)(_spread_function(np.positive, skips_nan=True))
function(np.nanstd)(_spread_function(np.sqrt, skips_nan=True))


def _spread_weights(weights: Array, a: Array, axis: Any) -> Array:
    """View weights, which have the shape of ``a`` or of its axes ``axis``, with the former."""
    axes = as_axes(None if weights.ndim == a.ndim else axis, a.ndim)
    sizes = [a.shape[k] for k in axes]
    fits = same_shape(weights.shape, sizes)
    if axis is not None and len(given := as_axes(axis, a.ndim)) == a.ndim and given != axes:
        refuse_unless(fits, "weights in another order than the array's axes are not supported")
    if axis is None:
        check(fits, TypeError, "Axis must be specified when shapes of a and weights differ.")
    message = "Shape of weights must be consistent with shape of a along specified axis."
    check(fits, ValueError, message)
    moves: list[dict[int, integers.Int]] = [
        {axes.index(k): 1} if k in axes else {} for k in range(a.ndim)
    ]
    return views.view(weights, list(zip(a.shape, moves, strict=True)))


@function(np.average)
def _average(
    a: Any, axis: Any = None, weights: Any = None, returned: Any = False, *, keepdims: Any = False
) -> Any:
    a, weights = as_array(definite(a)), definite(weights)
    if weights is None:
        average = _mean(a, axis, keepdims=keepdims)
        count = cast(count_along(a, as_axes(axis, a.ndim)), average.dtype)
        total = maps.elementwise(lambda _: count, average)
    else:
        weights = _spread_weights(as_array(weights), a, axis)
        dtype = promote(a.dtype, weights.dtype, inexact(a.dtype))
        total = reduce_with(np.add, weights, axis, dtype, keepdims=keepdims)
        products = np.multiply(a, weights, dtype=dtype)
        average = reduce_with(np.add, products, axis, keepdims=keepdims) / total
        usable = nonzero(reduce_with(np.logical_and, total, None))
        check(usable, ZeroDivisionError, "Weights sum to zero, can't be normalized")
    return (average, total) if as_flag(returned, "returned") else average
