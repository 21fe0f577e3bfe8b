"""Copies that repeat or shift an array."""

from typing import Any

import numpy as np

from .._frontend import integers, sizes, views
from .._frontend.arrays import Array, Point, order_like
from .._frontend.checks import check
from .._frontend.integers import Int, less, select
from .._frontend.maps import generate
from .._frontend.scalars import FLOAT32, INT64, cast, nonzero, to_int
from .._frontend.table import function, functions, method
from .._frontend.values import (
    as_array,
    as_axis,
    as_indices,
    as_shape,
    is_index,
)
from ._axes import broadcast_to, repeatable_axes, with_rank
from ._dtypes import require_castable
from ._reshaping import copy_with_shape, flat_for_reading, reshape


def _repeat_each(a: Array, counts: Array, axis: int) -> Array:
    """Repeat each position its own number of times, by searching the running total."""
    if counts.shape != (0,):
        require_castable(counts.dtype, INT64, "safe")
    counts = broadcast_to(counts, a.shape[axis])
    least = functions[np.min].call([counts], {"initial": 0})
    check(nonzero(least >= 0), ValueError, "repeats may not contain negative values.")
    roughly = functions[np.sum].call([counts], {"dtype": FLOAT32})
    sizes.require_total(nonzero(roughly < float(sizes.MAX_ELEMENTS)))
    total = integers.maximum(to_int(functions[np.sum].call([counts], {"dtype": INT64})), 0)
    ends = functions[np.cumsum].call([counts], {"dtype": INT64})
    positions = generate((total,), lambda point: cast(point[0], INT64))
    sources = functions[np.searchsorted].call([ends, positions], {"side": "right"})

    def element(point: Point) -> Any:
        return a.load((*point[:axis], to_int(sources.load([point[axis]])), *point[axis + 1 :]))

    return as_array(generate((*a.shape[:axis], total, *a.shape[axis + 1 :]), element))


@function(np.repeat)
@method("repeat")
def _repeat(a: Any, repeats: Any, axis: Any = None) -> Array:
    a = flat_for_reading(a) if axis is None else with_rank(a, 1)
    axis = as_axis(0 if axis is None else axis, a.ndim)
    if not is_index(repeats):
        return _repeat_each(a, as_array(repeats), axis)
    [count] = as_shape(repeats)
    sizes.require_countable((*a.shape, count))
    axes = views.axes_of(a)
    axes.insert(axis + 1, (count, {}))
    shape = (*a.shape[:axis], a.shape[axis] * count, *a.shape[axis + 1 :])
    return copy_with_shape(views.view(a, axes), shape)


@function(np.tile)
def _tile(A: Any, reps: Any) -> Array:  # noqa: N803
    counts = as_shape(reps)
    a = with_rank(A, len(counts))
    sizes.require_countable((*a.shape, *counts))
    pairs = list(zip((1,) * (a.ndim - len(counts)) + counts, views.axes_of(a), strict=True))
    copies = views.view(a, [axis for count, own in pairs for axis in ((count, {}), own)])
    return copy_with_shape(copies, tuple(count * size for count, (size, _) in pairs))


@function(np.roll)
def roll(a: Any, shift: Any, axis: Any = None) -> Array:
    a = as_array(a)
    if axis is None:
        return reshape(roll(flat_for_reading(a), shift, 0), a.shape)
    shifts, axes = as_indices(shift), repeatable_axes(axis, a.ndim)
    count = len(axes) if len(shifts) == 1 else len(shifts)
    check(
        len(axes) in (1, count), ValueError, "shape mismatch: `shift` and `axis` do not broadcast"
    )
    totals: dict[int, Int] = {}
    for k in range(count):
        along = axes[k % len(axes)]
        totals[along] = totals.get(along, 0) + shifts[k % len(shifts)]
    distances: dict[int, Int] = {
        k: total % integers.maximum(a.shape[k], 1) for k, total in totals.items()
    }

    def source(k: int, index: Int) -> Int:
        if k not in distances:
            return index
        return index - distances[k] + select(less(index, distances[k]), a.shape[k], 0)

    def element(point: Point) -> Any:
        return a.load([source(k, index) for k, index in enumerate(point)])

    return as_array(generate(a.shape, element, order_like(a.ndim, a)))
