"""Sums, products, extremes and means."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ..frontend import integers, maps
from ..frontend.arrays import Array
from ..frontend.checks import check
from ..frontend.scalars import FLOAT64, INT64, UINT64, DType, Scalar, cast
from ..frontend.table import function, method
from ..frontend.values import as_array, as_axes, as_dtype, as_element, as_number, definite, static


def reduce_with(
    ufunc: np.ufunc,
    a: Array,
    axis: Any,
    identity: Scalar,
    keepdims: Any = False,
    finish: Callable[[Scalar], Any] = lambda total: total,
) -> Any:
    """Reduce some axes with a ufunc, in the dtype of its identity."""
    return maps.reduce(
        a,
        as_axes(axis, a.ndim),
        lambda element, _: [element],
        (identity,),
        lambda left, right: [ufunc(left[0], right[0])],
        finish,
        keepdims=bool(static(keepdims, "`keepdims`")),
    )


def count_along(a: Array, axis: Any) -> integers.Int:
    return integers.product(a.shape[k] for k in as_axes(axis, a.ndim))


def _starting_from(initial: Any, ufunc: np.ufunc, dtype: DType) -> Callable[[Scalar], Any]:
    if initial is None:
        return lambda total: total
    start = as_element(as_number(definite(initial)), dtype)
    return lambda total: ufunc(start, total)


def _accumulation(target: Callable[..., Any], ufunc: np.ufunc) -> None:
    @function(target)
    @method(target.__name__)
    def accumulate(
        a: Any, axis: Any = None, dtype: Any = None, *, keepdims: Any = False, initial: Any = None
    ) -> Any:
        a = as_array(definite(a))
        dtype = as_dtype(dtype, {"b": INT64, "i": INT64, "u": UINT64}.get(a.dtype.kind, a.dtype))
        finish = _starting_from(initial, ufunc, dtype)
        return reduce_with(ufunc, a, axis, cast(ufunc.identity, dtype), keepdims, finish)


_accumulation(np.sum, np.add)
_accumulation(np.prod, np.multiply)


def _worst(dtype: DType, ufunc: np.ufunc) -> Scalar:
    """Give the value that loses to all others."""
    limits: tuple[Any, Any] = -np.inf, np.inf
    if dtype.kind in "biu":
        limits = (False, True) if dtype.kind == "b" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    limit = limits[ufunc is np.minimum]
    return cast(complex(limit, limit) if dtype.kind == "c" else limit, dtype)


def _extreme(name: str, ufunc: np.ufunc) -> None:
    @function(getattr(np, name), getattr(np, f"a{name}"))
    @method(name)
    def extreme(a: Any, axis: Any = None, *, keepdims: Any = False, initial: Any = None) -> Any:
        a = as_array(definite(a))
        if initial is None:
            message = "zero-size array to reduction operation {} which has no identity"
            check(integers.less(0, count_along(a, axis)), ValueError, message, ufunc.__name__)
        finish = _starting_from(initial, ufunc, a.dtype)
        return reduce_with(ufunc, a, axis, _worst(a.dtype, ufunc), keepdims, finish)


_extreme("min", np.minimum)
_extreme("max", np.maximum)


@function(np.mean)
@method("mean")
def _mean(a: Any, axis: Any = None, dtype: Any = None, *, keepdims: Any = False) -> Any:
    a = as_array(definite(a))
    dtype = as_dtype(dtype, a.dtype if a.dtype.kind in "fc" else FLOAT64)
    count = cast(count_along(a, axis), INT64)
    return reduce_with(np.add, a, axis, cast(0, dtype), keepdims, lambda s: cast(s / count, dtype))
