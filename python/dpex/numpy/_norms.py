"""Norms of vectors and matrices."""

import operator
from collections.abc import Sequence
from typing import Any

import numpy as np

from .._frontend import maps, table, views
from .._frontend.arrays import Array
from .._frontend.checks import fail
from .._frontend.control import branch
from .._frontend.operators import operate
from .._frontend.scalars import cast, default_float, part_dtype
from .._frontend.table import function
from .._frontend.values import as_array, as_axes, as_number, definite, static, truth
from ._arguments import as_flag
from ._reductions import reduce_with
from ._statistics import squared_magnitude


def _as_inexact(x: Any) -> Array:
    array = as_array(definite(x))
    return array if array.dtype.kind in "fc" else maps.copy(array, default_float())


def _vector_norm(x: Any, order: Any, axes: Sequence[int], keepdims: bool) -> Any:
    real = part_dtype(x.dtype)

    def total(term: Any, ufunc: np.ufunc = np.add, initial: Any = None) -> Any:
        terms = maps.elementwise(term, x)
        return reduce_with(ufunc, terms, tuple(axes), real, keepdims=keepdims, initial=initial)

    def is_order(value: float) -> Any:
        return truth(operate(operator.eq, order, value))

    def general() -> Any:
        power = cast(order, real)
        return total(lambda element: abs(element) ** power) ** (1 / power)

    if isinstance(order, str):
        fail(ValueError, "Invalid norm order '{}' for vectors", order)
    order = 2 if order is None else as_number(order)
    special = [
        (2, lambda: np.sqrt(total(squared_magnitude))),
        (1, lambda: total(abs)),
        (0, lambda: total(lambda element: element != 0)),
        (np.inf, lambda: total(abs, np.maximum, 0)),
        (-np.inf, lambda: total(abs, np.minimum)),
    ]

    def choose(cases: Sequence[tuple[float, Any]]) -> Any:
        if not cases:
            return general()
        (value, norm), *rest = cases
        return branch(is_order(value), norm, lambda: choose(rest))

    return choose(special)


def _singular_values(x: Array, rows: int, columns: int) -> Any:
    """Give them along the axis ``rows``, with an axis of size 1 at ``columns``."""
    others = [axis for axis in range(x.ndim) if axis not in (rows, columns)]
    matrices = views.transpose(x, [*others, rows, columns])
    values = table.functions[np.linalg.svd].call([matrices], {"compute_uv": False})
    own = {axis: k for k, axis in enumerate([*others, rows])}
    return views.view(
        values,
        [(values.shape[own[k]], {own[k]: 1}) if k in own else (1, {}) for k in range(x.ndim)],
    )


def _matrix_norm(x: Array, order: Any, rows: int, columns: int, keepdims: bool) -> Any:
    order, axes = static(order, "the `ord` of a matrix norm"), (rows, columns)
    if order in (None, "fro", "f"):
        return _vector_norm(x, 2, axes, keepdims)
    if order == "nuc":
        return _vector_norm(_singular_values(x, *axes), 1, axes, keepdims)
    if order not in (1, -1, 2, -2, np.inf, -np.inf):
        fail(ValueError, "Invalid norm order for matrices.")
    if abs(order) == 2:
        sizes = _singular_values(x, *axes)
    else:
        sizes = _vector_norm(x, 1, [rows if abs(order) == 1 else columns], keepdims=True)
    return _vector_norm(sizes, np.copysign(np.inf, order), axes, keepdims)


@function(np.linalg.norm)
def _norm(x: Any, ord: Any = None, axis: Any = None, keepdims: Any = False) -> Any:
    x, ord, keepdims = _as_inexact(x), definite(ord), as_flag(keepdims, "keepdims")
    axes = as_axes(axis, x.ndim)
    if len(axes) == 1 or (axis is None and ord is None):
        return _vector_norm(x, ord, axes, keepdims)
    if len(axes) != 2:
        fail(ValueError, "Improper number of dimensions to norm.")
    return _matrix_norm(x, ord, axes[0], axes[1], keepdims)


@function(np.linalg.vector_norm)
def _norm_of_vectors(x: Any, /, *, axis: Any = None, keepdims: Any = False, ord: Any = 2) -> Any:
    x = _as_inexact(x)
    return _vector_norm(x, definite(ord), as_axes(axis, x.ndim), as_flag(keepdims, "keepdims"))


@function(np.linalg.matrix_norm)
def _norm_of_matrices(x: Any, /, *, keepdims: Any = False, ord: Any = "fro") -> Any:
    return _norm(x, ord, (-2, -1), keepdims)
