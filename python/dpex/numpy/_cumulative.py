"""Running sums and products, and a ufunc's ``accumulate`` and ``reduceat``."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .._frontend import integers, maps, views
from .._frontend.arrays import Array, Point, allocate, order_like
from .._frontend.builder import all_of
from .._frontend.checks import check, fail
from .._frontend.integers import Int
from .._frontend.scalars import INT64, DType, Scalar, cast, select, to_int
from .._frontend.scans import flat_element, scan
from .._frontend.table import function, method, ufunc_method
from .._frontend.ufuncs import call_ufunc
from .._frontend.values import as_array, as_axes, as_index, static
from ._arguments import deliver
from ._reductions import reduce_with, reduction_dtype
from ._taking import as_integers

_ASSOCIATIVE = {
    *(np.add, np.multiply, np.minimum, np.maximum, np.fmin, np.fmax),
    *(np.bitwise_and, np.bitwise_or, np.bitwise_xor, np.logical_and, np.logical_or, np.logical_xor),
}


def _result_dtype(ufunc: np.ufunc, a: Array, dtype: Any, out: Any) -> DType:
    if ufunc.signature is not None:
        fail(RuntimeError, "Reduction not defined on ufunc with signature")
    if (ufunc.nin, ufunc.nout) != (2, 1):
        fail(ValueError, "only supported for binary functions returning a single value")
    return reduction_dtype(ufunc, a.dtype, dtype, out)


def _may_regroup(ufunc: np.ufunc, dtype: DType) -> bool:
    if ufunc is np.multiply and dtype.kind in "fc":
        return False  # a block's product may overflow where the running one, being tiny, does not
    # A sum in half precision soon stops growing, which blocks would hide.
    return ufunc in _ASSOCIATIVE and not (ufunc is np.add and dtype == np.float16)


def _running(
    ufunc: np.ufunc,
    a: Array,
    axis: Any,
    dtype: Any,
    out: Any,
    prepare: Callable[[Scalar], Any] = lambda x: x,
) -> Any:
    """Accumulate along an axis or, if that is None, over all elements in row-major order."""
    dtype = _result_dtype(ufunc, a, dtype, out)
    flat = axis is None or a.ndim == 0
    shape = (a.size,) if flat else a.shape
    [axis] = as_axes(0 if axis is None else as_index(axis), len(shape))

    def element(point: Point) -> Any:
        return prepare(flat_element(a, point[0]).load(()) if flat else a.load(point))

    result = scan(
        shape,
        axis,
        element,
        lambda left, right: call_ufunc(ufunc, left, right),
        dtype,
        associative=_may_regroup(ufunc, dtype),
        order=None if flat else order_like(a.ndim, a),
    )
    return deliver(result, out)


@ufunc_method("accumulate")
def _accumulate(
    ufunc: np.ufunc, array: Any, axis: Any = 0, dtype: Any = None, out: Any = None
) -> Any:
    a = as_array(array)
    if a.ndim == 0:
        fail(TypeError, "cannot accumulate on a scalar")
    axes = as_axes(axis, a.ndim)
    if len(axes) != 1:
        fail(ValueError, "accumulate does not allow multiple axes")
    return _running(ufunc, a, axes[0], dtype, out)


@ufunc_method("reduceat")
def _reduce_segments(
    ufunc: np.ufunc, array: Any, indices: Any, axis: Any = 0, dtype: Any = None, out: Any = None
) -> Any:
    a, starts = as_array(array), as_integers(indices)
    dtype = _result_dtype(ufunc, a, dtype, out)
    if a.ndim == 0:
        fail(TypeError, "cannot reduceat on a scalar")
    if starts.ndim != 1:
        fail(ValueError, "the indices of reduceat must have one dimension")
    [axis] = as_axes(axis, a.ndim)
    size, count = a.shape[axis], starts.size

    def start(segment: Int) -> Int:
        return to_int(cast(starts.load((segment,)), INT64))

    def check_start(point: Point) -> None:
        index, message = start(point[0]), "index {} out-of-bounds in {}.reduceat [0, {})"
        within = all_of(integers.at_most(0, index), integers.less(index, size))
        check(within, IndexError, message, index, ufunc.__name__, size)

    def element(point: Point) -> Any:
        first, following = start(point[axis]), point[axis] + 1
        next_start = start(integers.minimum(following, count - 1))
        end = integers.select(integers.less(following, count), next_start, size)
        corner = *point[:axis], first, *point[axis + 1 :]
        segment = views.view(a, [(integers.maximum(end - first, 1), {axis: 1})], corner)
        return reduce_with(ufunc, segment, dtype=dtype)

    maps.for_each((count,), check_start)
    return deliver(maps.generate((*a.shape[:axis], count, *a.shape[axis + 1 :]), element), out)


def _cumulative(name: str, ufunc: np.ufunc) -> None:
    @function(getattr(np, f"cum{name}"))
    @method(f"cum{name}")
    def plain(a: Any, axis: Any = None, dtype: Any = None, out: Any = None) -> Any:
        return _running(ufunc, as_array(a), axis, dtype, out)

    @function(getattr(np, f"nancum{name}"))
    def without_nans(a: Any, axis: Any = None, dtype: Any = None, out: Any = None) -> Any:
        def replaced(x: Scalar) -> Any:
            return select(np.isnan(x), ufunc.identity, x) if x.dtype.kind in "fc" else x

        return _running(ufunc, as_array(a), axis, dtype, out, replaced)

    @function(getattr(np, f"cumulative_{name}"))
    def standard(
        x: Any,
        /,
        *,
        axis: Any = None,
        dtype: Any = None,
        out: Any = None,
        include_initial: Any = False,
    ) -> Any:
        a = as_array(x)
        if axis is None and a.ndim > 1:
            message = "For arrays which have more than one dimension ``axis`` argument is required."
            fail(ValueError, message)
        if not static(include_initial, "`include_initial`"):
            return _running(ufunc, a, axis, dtype, out)
        rest = _running(ufunc, a, axis, _result_dtype(ufunc, a, dtype, out), None)
        [along] = as_axes(axis, rest.ndim)
        shape = tuple(size + 1 if k == along else size for k, size in enumerate(rest.shape))
        result = allocate(shape, rest.dtype)
        maps.assign(views.narrow(result, along, 0, 1), cast(ufunc.identity, rest.dtype))
        maps.assign(views.narrow(result, along, 1, rest.shape[along]), rest)
        return deliver(result, out)


_cumulative("sum", np.add)
_cumulative("prod", np.multiply)
