"""Counting into bins."""

import functools
import operator
from collections.abc import Sequence
from typing import Any

import numpy as np

from .._frontend import integers, maps, sorting, table, views
from .._frontend.arrays import Array, Point, c_order, dense_strides
from .._frontend.builder import Bit, all_of, negate
from .._frontend.checks import check, fail, refuse, refuse_unless
from .._frontend.counting import tally
from .._frontend.integers import Int
from .._frontend.iteration import Range
from .._frontend.lists import tracked
from .._frontend.operators import operate
from .._frontend.remainders import is_remainder_by
from .._frontend.scalars import (
    BOOL,
    FLOAT16,
    INT64,
    DType,
    Number,
    Scalar,
    as_exact_float,
    cast,
    default_float,
    is_number,
    nonzero,
    promote,
    result_type,
    select,
    to_int,
    working_float,
)
from .._frontend.table import function
from .._frontend.values import as_array, as_index, as_number, definite, is_index
from ._arguments import as_flag, same_shape
from ._reductions import inexact, reduce_with
from ._reshaping import flat_for_reading
from ._sorting import any_neighbours, as_vector

type _Place = tuple[Int, Bit]
"""A bin, and whether the element lies in any."""

_BINS_MISMATCH = "The dimension of bins must be equal to the dimension of the sample x."


def _as_default(terms: Array | None) -> DType:
    """Give the dtype for sums that NumPy always makes in float64."""
    return default_float() if terms is None else promote(terms.dtype, default_float())


def _require_real_weights(weights: Array, size: Int) -> None:
    message = "Cannot cast array data from dtype('{}') to dtype('float64') by the rule 'safe'"
    check(weights.dtype.kind != "c", TypeError, message, weights.dtype.name)
    message = "The weights and list don't have the same length."
    check(integers.equal(weights.size, size), ValueError, message)


def _bins_needed(x: Array) -> Int:
    low = reduce_with(np.minimum, x, dtype=INT64, initial=0)
    high = reduce_with(np.maximum, x, dtype=INT64, initial=-1)
    check(nonzero(low >= 0), ValueError, "'list' argument must have no negative elements")
    check(nonzero(high < 2**60), ValueError, "array is too big")
    return to_int(high) + 1


@function(np.bincount)
def _bincount(x: Any, /, weights: Any = None, minlength: Any = 0) -> Array:
    least = as_index(minlength)
    x, is_below_least = as_vector(x), is_remainder_by(x, least)
    message = "Cannot cast array data from dtype('{}') to dtype('int64') by the rule 'safe'"
    check(x.dtype.kind in "biu", TypeError, message, x.dtype.name)
    check(integers.at_most(0, least), ValueError, "'minlength' must not be negative")
    # A remainder by zero is zero.
    needed = integers.minimum(x.size, 1) if is_below_least else _bins_needed(x)
    bins = integers.maximum(integers.maximum(needed, least), 0)
    if (weights := definite(weights)) is not None:
        weights = as_vector(weights)
        message = "`numpy.bincount` of an empty array gives integers even with `weights`"
        refuse_unless(integers.less(0, x.size), message, "Test for an empty array first.")
        _require_real_weights(weights, x.size)

    dtype = INT64 if weights is None else _as_default(weights)
    return tally(x.size, bins, lambda i: to_int(cast(x.load([i]), INT64)), weights, dtype)


def _as_samples(a: Any) -> Array:
    samples = as_array(definite(a))
    if samples.dtype.kind == "c":
        refuse("a histogram of complex numbers is not supported")
    return samples


def _as_items(items: Any, count: int, message: str) -> Sequence[Any]:
    if isinstance(items, Array) and items.ndim:
        check(integers.equal(items.shape[0], count), ValueError, message)
        return [views.take(items, 0, k) for k in range(count)]
    check(isinstance(items, tuple | list), TypeError, message)
    check(len(items) == count, ValueError, message)
    return list(items)


def _limits(samples: Array, given: Any) -> tuple[Number, Number]:
    """Give the range of equal bins, in the types that decide those of their edges."""
    if (given := definite(given)) is None:
        extremes = np.minimum, np.maximum
        dtype, filled = inexact(samples.dtype), integers.less(0, samples.size)
        first, last = (
            select(filled, reduce_with(ufunc, samples, dtype=dtype, initial=start), fallback)
            for ufunc, start, fallback in zip(extremes, (np.inf, -np.inf), (0, 1), strict=True)
        )
    else:
        pair = _as_items(given, 2, "the range must be a pair of numbers")
        first, last = (as_number(definite(limit)) for limit in pair)
        message = "max must be larger than min in range parameter."
        check(negate(nonzero(operate(operator.gt, first, last))), ValueError, message)
    finite = np.isfinite(as_exact_float(first)) & np.isfinite(as_exact_float(last))
    source = "autodetected" if given is None else "supplied"
    check(nonzero(finite), ValueError, "{} range is not finite", source)
    return first, last


def _equal_edges(limits: tuple[Number, Number], bins: Any, dtype: DType | None = None) -> Array:
    if not is_index(bins):
        fail(TypeError, "`bins` must be an integer, a string, or an array")
    check(integers.less(0, as_index(bins)), ValueError, "`bins` must be positive, when an integer")
    count = integers.maximum(as_index(bins), 1)
    working = inexact(result_type(*limits))
    first, last = (cast(limit, working) for limit in limits)
    margin = select(first == last, cast(0.5, working), 0)
    arguments = first - margin, last + margin, count + 1
    edges: Array = table.functions[np.linspace].call(arguments, {"dtype": dtype})
    return edges


def _given_edges(bins: Any) -> Array | None:
    """Give the edges that ``bins`` lists, or None if it is a number."""
    if isinstance(bins, str):
        refuse(f"choosing bins by the rule '{bins}' is not supported", "Pass a number, or edges.")
    if isinstance(bins, Range | range):
        bins = table.functions[np.arange].call((bins.start, bins.stop, bins.step), {})
    if is_number(bins) or (edges := _as_samples(bins)).ndim == 0:
        return None
    check(edges.ndim == 1, ValueError, "`bins` must be 1d, when an array")
    refuse_unless(integers.less(0, edges.size), "a histogram without edges is not supported")
    message = "`bins` must increase monotonically, when an array"
    check(nonzero(~any_neighbours(edges, np.greater)), ValueError, message)
    return edges


def _count_of(edges: Array) -> Int:
    return integers.maximum(edges.size - 1, 0)


def _place_by_search(edges: Array, x: Scalar) -> _Place:
    """The last bin holds both its edges."""
    x, bins = cast(x, promote(x.dtype, edges.dtype)), _count_of(edges)
    index = sorting.search(edges, x, right=True) - 1 - to_int(x == edges.load([bins]))
    return index, all_of(integers.at_most(0, index), integers.less(index, bins))


def _place_by_division(edges: Array, first: Scalar, last: Scalar, x: Scalar) -> _Place:
    """Estimate the bin among equal ones. Rounding may put that one off, so the edges decide."""
    x, bins = cast(x, edges.dtype), _count_of(edges)
    inside = (x >= first) & (x <= last)
    estimate = to_int(cast((x - first) / (last - first) * bins, INT64))
    index = integers.maximum(integers.minimum(estimate, bins - 1), 0)
    index = index - to_int(x < edges.load([index])) + to_int(x >= edges.load([index + 1]))
    return integers.maximum(integers.minimum(index, bins - 1), 0), nonzero(inside)


def _width(edges: Array, index: Int) -> Number:
    return edges.load([index + 1]) - edges.load([index])


def _edges_for(samples: Array, bins: Any, range: Any) -> tuple[Array, bool]:
    """Give the edges of a one-dimensional histogram, and whether they are evenly spaced."""
    if (edges := _given_edges(bins := definite(bins))) is not None:
        return edges, False
    limits = _limits(samples, range)
    edges = _equal_edges(limits, bins, inexact(result_type(samples, *limits)))
    message = "Too many bins for data range. Cannot create {} finite-sized bins."
    check(nonzero(~any_neighbours(edges, np.greater_equal)), ValueError, message, _count_of(edges))
    return edges, True


@function(np.histogram_bin_edges)
def _histogram_bin_edges(a: Any, bins: Any = 10, range: Any = None) -> Array:
    return _edges_for(flat_for_reading(_as_samples(a)), bins, range)[0]


@function(np.histogram)
def _histogram(
    a: Any, bins: Any = 10, range: Any = None, density: Any = None, weights: Any = None
) -> tuple[Array, Array]:
    a = _as_samples(a)
    if (weights := definite(weights)) is not None:
        weights = as_array(weights)
        alike = same_shape(weights.shape, a.shape)
        check(alike, ValueError, "weights should have the same shape as a.")
        weights = flat_for_reading(weights)
    samples, dtype = flat_for_reading(a), INT64 if weights is None else weights.dtype
    if dtype == BOOL:
        refuse("a histogram with weights of bool is not supported", "Convert them to numbers.")
    edges, even = _edges_for(samples, bins, range)
    count = _count_of(edges)
    even = even and edges.dtype != FLOAT16  # too coarse to estimate a bin in
    ends = edges.load([0]), edges.load([count])

    def bin_of(i: Int) -> Int:
        x = samples.load([i])
        index, inside = _place_by_division(edges, *ends, x) if even else _place_by_search(edges, x)
        return integers.select(inside, index, count)

    wide = working_float(dtype) if dtype.kind in "fc" else dtype
    counts = maps.copy(tally(samples.size, count, bin_of, weights, wide), dtype)
    if not as_flag(density, "density"):
        return counts, edges
    widths = maps.generate(
        (count,), lambda point: cast(_width(edges, point[0]), _as_default(edges))
    )
    return counts / widths / reduce_with(np.add, counts), edges


def _bins_of_two_axes(bins: Any) -> Sequence[Any]:
    bins = _given_edges(bins) if isinstance(bins, Range | range) else bins
    shape = (len(bins),) if isinstance(bins, tuple | list) else maps.shape_of(bins)
    if len(shape) > 1 or shape in ((1,), (2,)):
        return _as_items(bins, 2, _BINS_MISMATCH)
    if shape:
        message = "an array of two elements or fewer is not supported as the `bins` of both axes"
        refuse_unless(integers.less(2, shape[0]), message, "Pass a tuple.")
    return bins, bins


def _count_in_grid(
    columns: Sequence[Array], bins: Sequence[Any], ranges: Any, density: Any, weights: Any
) -> tuple[Array, list[Array]]:
    """Make a histogram of points, given a vector for each of their coordinates."""
    size, dtype = columns[0].size, result_type(*columns)
    for column in columns:
        check(integers.equal(column.size, size), ValueError, "x and y must have the same length.")
    columns = [maps.copy(column, dtype) for column in columns]
    message = "range argument must have one entry per dimension"
    ranges = [None] * len(columns) if ranges is None else _as_items(ranges, len(columns), message)

    def edges_for(samples: Array, bins: Any, limits: Any) -> Array:
        if (edges := _given_edges(bins)) is not None:
            return edges
        if limits is None and inexact(dtype).itemsize < default_float().itemsize:
            message = f"a histogram of no {dtype} numbers needs a `range`"
            refuse_unless(integers.less(0, size), message)
        return _equal_edges(_limits(samples, limits), bins)

    edges = list(map(edges_for, columns, bins, ranges))
    shape = tuple(map(_count_of, edges))
    cells, strides = integers.product(shape), dense_strides(shape, c_order(len(shape)))
    if weights is not None:
        _require_real_weights(weights := as_vector(weights), size)

    def bin_of(i: Int) -> Int:
        index: Int = 0
        inside: Bit = True
        for column, lines, stride in zip(columns, edges, strides, strict=True):
            place, found = _place_by_search(lines, column.load([i]))
            index, inside = index + place * stride, all_of(inside, found)
        return integers.select(inside, index, cells)

    sums = tally(size, cells, bin_of, weights, INT64 if weights is None else _as_default(weights))
    flat = maps.copy(sums, _as_default(weights))
    counts = views.restride(flat, shape, strides)
    if not as_flag(density, "density"):
        return counts, edges
    total = reduce_with(np.add, flat)

    def density_at(point: Point) -> Any:
        return (
            functools.reduce(operator.truediv, map(_width, edges, point), counts.load(point))
            / total
        )

    return maps.generate(shape, density_at), edges


@function(np.histogram2d)
def _histogram2d(
    x: Any, y: Any, bins: Any = 10, range: Any = None, density: Any = None, weights: Any = None
) -> tuple[Array, ...]:
    columns = [as_vector(_as_samples(column)) for column in (x, y)]
    counts, edges = _count_in_grid(columns, _bins_of_two_axes(bins), range, density, weights)
    return counts, *edges


def _columns(points: Array, *per_axis: Any) -> Sequence[Any]:
    """Their number is the histogram's rank, which an argument with an item for each may tell."""
    told = (len(items) for items in per_axis if isinstance(items, tuple | list))
    count = points.shape[1] if isinstance(points.shape[1], int) else next(told, None)
    if count is None:
        message = "the rank of this histogram must be known at compile time"
        refuse(message, "Give `bins` as a tuple, with an item for each axis.")
    return _as_items(views.transpose(points, (1, 0)), count, _BINS_MISMATCH)


@function(np.histogramdd)
def _histogramdd(
    sample: Any, bins: Any = 10, range: Any = None, density: Any = None, weights: Any = None
) -> tuple[Array, list[Array]]:
    if isinstance(sample, Array):
        check(sample.ndim in (1, 2), ValueError, "the sample must have one or two axes")
        sample = _columns(sample, bins, range) if sample.ndim == 2 else [sample]
    columns = [sample] if all(map(is_number, sample)) else sample
    columns = [as_vector(_as_samples(column)) for column in columns]
    bins = (
        [bins] * len(columns) if is_number(bins) else _as_items(bins, len(columns), _BINS_MISMATCH)
    )
    counts, edges = _count_in_grid(columns, bins, range, density, weights)
    return counts, tracked(edges)
