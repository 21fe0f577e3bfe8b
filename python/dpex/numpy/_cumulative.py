"""Running sums and products, and a ufunc's ``accumulate``."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ..frontend import integers, maps, views
from ..frontend.arrays import Array, Point, allocate, order_like
from ..frontend.builder import all_of
from ..frontend.checks import check, errors_at_run_time, fail, refuse
from ..frontend.scalars import DType, Scalar, cast, select
from ..frontend.scans import flat_element, scan
from ..frontend.table import function, method, ufunc_method
from ..frontend.ufuncs import call_ufunc
from ..frontend.values import as_array, as_axes, as_dtype, static

_ASSOCIATIVE = {
    *(np.add, np.multiply, np.minimum, np.maximum, np.fmin, np.fmax),
    *(np.bitwise_and, np.bitwise_or, np.bitwise_xor, np.logical_and, np.logical_or, np.logical_xor),
}


def _result_dtype(ufunc: np.ufunc, a: Array, dtype: Any, out: Any) -> DType:
    """Ask NumPy, which also raises its errors for a ufunc that cannot accumulate."""
    if out is not None and not isinstance(out, Array):
        fail(TypeError, "output must be an array")
    dtype = None if dtype is None else as_dtype(dtype)
    if dtype is None and out is not None:
        with errors_at_run_time():
            given = out.dtype, a.dtype, None
            return ufunc.resolve_dtypes(given, casting="unsafe", reduction=True)[0]
    with errors_at_run_time():
        result: DType = ufunc.accumulate(np.empty(0, a.dtype), dtype=dtype).dtype
    return as_dtype(result)


def _running(
    ufunc: np.ufunc,
    a: Array,
    axis: Any,
    dtype: Any,
    out: Any,
    prepare: Callable[[Scalar], Any] = lambda x: x,
) -> Array:
    """Accumulate along an axis or, if that is None, over all elements in row-major order."""
    dtype = _result_dtype(ufunc, a, dtype, out)
    flat = axis is None or a.ndim == 0
    shape = (a.size,) if flat else a.shape
    [axis] = as_axes(0 if axis is None else axis, len(shape))

    def element(point: Point) -> Any:
        return prepare(flat_element(a, point[0]).load(()) if flat else a.load(point))

    # A block's product may overflow where the running product, being zero or tiny, does not.
    associative = ufunc in _ASSOCIATIVE and not (ufunc is np.multiply and dtype.kind in "fc")
    result = scan(
        shape,
        axis,
        element,
        lambda left, right: call_ufunc(ufunc, left, right),
        dtype,
        associative=associative,
        order=None if flat else order_like(a.ndim, a),
    )
    return _into(out, result)


def _into(out: Any, result: Array) -> Array:
    if out is None:
        return result
    fits = out.ndim == result.ndim and all_of(*map(integers.equal, out.shape, result.shape))
    check(fits, ValueError, "provided out is the wrong size for the accumulation")
    maps.assign(out, result)
    written: Array = out
    return written


@ufunc_method("accumulate")
def _accumulate(
    ufunc: np.ufunc, array: Any, axis: Any = 0, dtype: Any = None, out: Any = None
) -> Array:
    a = as_array(array)
    if ufunc.signature is not None:
        refuse(f"`numpy.{ufunc.__name__}.accumulate` is not supported")
    if a.ndim == 0:
        fail(TypeError, "cannot accumulate on a scalar")
    axes = as_axes(axis, a.ndim)
    if len(axes) != 1:
        fail(ValueError, "accumulate does not allow multiple axes")
    return _running(ufunc, a, axes[0], dtype, out[0] if isinstance(out, tuple) else out)


def _cumulative(name: str, ufunc: np.ufunc) -> None:
    @function(getattr(np, f"cum{name}"))
    @method(f"cum{name}")
    def plain(a: Any, axis: Any = None, dtype: Any = None, out: Any = None) -> Array:
        return _running(ufunc, as_array(a), axis, dtype, out)

    @function(getattr(np, f"nancum{name}"))
    def without_nans(a: Any, axis: Any = None, dtype: Any = None, out: Any = None) -> Array:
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
    ) -> Array:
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
        return _into(out, result)


_cumulative("sum", np.add)
_cumulative("prod", np.multiply)
