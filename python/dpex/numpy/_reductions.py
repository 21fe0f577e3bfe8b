"""Reductions by a ufunc, the positions of extremes, and a ufunc's ``outer``."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from .._frontend import integers, maps, selections, views
from .._frontend.arrays import Array, Point, c_order, dense_strides
from .._frontend.broadcasting import require_broadcast
from .._frontend.checks import check, errors_at_run_time, fail, refuse
from .._frontend.control import branch, loop
from .._frontend.integers import Int
from .._frontend.scalars import (
    BOOL,
    INT64,
    DType,
    Number,
    Scalar,
    as_python,
    cast,
    default_float,
    folded,
    narrowed,
    nonzero,
    select,
)
from .._frontend.table import function, method, ufunc_method
from .._frontend.ufuncs import call_ufunc
from .._frontend.values import (
    as_array,
    as_axes,
    as_axis,
    as_dtype,
    as_element,
    as_number,
    as_operand,
    definite,
    static,
)
from ._arguments import as_flag, as_output, deliver

_EXTREMES = np.minimum, np.maximum, np.fmin, np.fmax


def count_along(a: Array, axes: Sequence[int]) -> Int:
    return integers.product(a.shape[axis] for axis in axes)


def inexact(dtype: DType) -> DType:
    return dtype if dtype.kind in "fc" else default_float()


def as_mask(where: Any, a: Array) -> Callable[[Point], Number] | None:
    """Read the ``where`` of a reduction over ``a``. None stands for all elements."""
    mask = as_array(where, BOOL) if isinstance(where, list | tuple) else as_operand(where)
    if folded(mask) is True:
        return None
    if isinstance(mask, Array):
        if mask.dtype != BOOL:
            message = "Cannot cast array data from dtype('{}') to dtype('bool') by the rule 'safe'"
            fail(TypeError, message, mask.dtype.name)
        require_within(mask, a)
    return lambda point: cast(maps.element_at(mask, a.shape, point), BOOL)


def require_within(operand: Array, a: Array) -> None:
    message = "operands could not be broadcast together with shapes {} {}"
    check(operand.ndim <= a.ndim, ValueError, message, a.shape, operand.shape)
    require_broadcast(operand.shape, a.shape, message, a.shape, operand.shape)


def reduction_dtype(ufunc: np.ufunc, given: DType, dtype: Any, out: Any) -> DType:
    """Give the dtype in which NumPy accumulates."""
    target = as_output(out)
    operands = None if target is None else target.dtype, given, None
    signature = None if dtype is None else as_dtype(dtype), None, None
    with errors_at_run_time():
        found = ufunc.resolve_dtypes(
            operands, signature=signature, casting="unsafe", reduction=True
        )
    return as_dtype(narrowed(found[0], *operands, *signature))


def _neutral(ufunc: np.ufunc, dtype: DType) -> Scalar:
    """Give the identity or, for an extreme, the value that loses to all others."""
    if ufunc not in _EXTREMES:
        return cast(ufunc.identity, dtype)
    limits: tuple[Any, Any] = (np.nan, np.nan) if ufunc in (np.fmin, np.fmax) else (-np.inf, np.inf)
    if dtype.kind in "biu":
        limits = (False, True) if dtype.kind == "b" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    limit = limits[ufunc in (np.minimum, np.fmin)]
    return cast(complex(limit, limit) if dtype.kind == "c" else limit, dtype)


@ufunc_method("reduce")
def reduce_with(
    ufunc: np.ufunc,
    /,
    array: Any,
    axis: Any = 0,
    dtype: Any = None,
    out: Any = None,
    keepdims: Any = False,
    initial: Any = None,
    where: Any = True,
) -> Any:
    if (ufunc.nin, ufunc.nout) != (2, 1):
        fail(ValueError, "reduce only supported for binary functions returning a single value")
    a = as_array(definite(array))
    axes = () if a.ndim == 0 and static(axis, "an axis") in (0, -1) else as_axes(axis, a.ndim)
    dtype, mask = reduction_dtype(ufunc, a.dtype, dtype, out), as_mask(where, a)
    start = None if initial is None else as_element(as_number(definite(initial)), dtype)
    keepdims = as_flag(keepdims, "keepdims")
    if ufunc.identity is None and start is None:
        message = "reduction operation '{}' does not have an identity, "
        message += "so to use a where mask one has to specify 'initial'"
        check(mask is None, ValueError, message, ufunc.__name__)
        message = "zero-size array to reduction operation {} which has no identity"
        check(integers.less(0, count_along(a, axes)), ValueError, message, ufunc.__name__)
    # The combiner of a fold cannot hold the loop of `gcd`.
    if ufunc is np.gcd or (ufunc.identity is None and ufunc not in _EXTREMES):
        return deliver(_reduce_in_order(ufunc, a, axes, dtype, start, mask, keepdims), out)
    neutral = _neutral(ufunc, dtype)
    result = selections.reduce(
        a,
        axes,
        lambda x, point: [x if mask is None else select(mask(point), cast(x, dtype), neutral)],
        (neutral,),
        lambda left, right: [ufunc(left[0], right[0])],
        lambda total: total if start is None else ufunc(start, total),
        keepdims=keepdims,
    )
    return deliver(result, out)


def _reduce_in_order(
    ufunc: np.ufunc,
    a: Array,
    axes: Sequence[int],
    dtype: DType,
    start: Scalar | None,
    mask: Callable[[Point], Number] | None,
    keepdims: bool,
) -> Any:
    if len(axes) > 1 and ufunc.identity is None:
        message = "reduction operation '{}' is not reorderable, "
        fail(ValueError, message + "so at most one axis may be specified", ufunc.__name__)
    if len(axes) != 1:
        refuse(f"`numpy.{ufunc.__name__}.reduce` is supported along exactly one axis")
    [axis] = axes
    if start is None and ufunc.identity is not None:
        start = _neutral(ufunc, dtype)

    def result_at(kept: Point) -> Number:
        def point(position: Int) -> Point:
            return (*kept[:axis], position, *kept[axis + keepdims :])

        def step(position: Int, total: Number) -> Number:
            def taken() -> Number:
                return cast(ufunc(total, cast(a.load(point(position)), dtype)), dtype)

            return branch(mask is None or nonzero(mask(point(position))), taken, lambda: total)

        first = cast(a.load(point(0)), dtype) if start is None else start
        return cast(loop(int(start is None), a.shape[axis], first, step), dtype)

    shape = (*a.shape[:axis], *(1,) * keepdims, *a.shape[axis + 1 :])
    return maps.generate(shape, result_at) if shape else result_at(())


@ufunc_method("outer")
def _outer(
    ufunc: np.ufunc,
    left: Any,
    right: Any,
    /,
    *,
    out: Any = None,
    where: Any = True,
    dtype: Any = None,
    casting: str = "same_kind",
) -> Any:
    if ufunc.nin != 2:
        fail(ValueError, "outer product only supported for binary functions")
    a, b = as_array(definite(left)), as_array(definite(right))
    own: list[views.Axis] = [(size, {axis: 1}) for axis, size in enumerate(a.shape)]
    column = views.view(a, own + [(1, {})] * b.ndim)
    dtype = None if dtype is None else as_dtype(dtype)
    mask = as_operand(where)
    return call_ufunc(ufunc, column, b, out=out, where=mask, dtype=dtype, casting=casting)


def _register(name: str, implementation: Callable[..., Any]) -> None:
    """Enter one of NumPy's functions and, if arrays have it, the method of that name."""
    function(getattr(np, name))(implementation)
    if hasattr(np.ndarray, name):
        method(name)(implementation)


def _accumulation(name: str, ufunc: np.ufunc) -> None:
    def accumulate(
        a: Any,
        axis: Any = None,
        dtype: Any = None,
        out: Any = None,
        keepdims: Any = False,
        initial: Any = None,
        where: Any = True,
    ) -> Any:
        a = as_array(definite(a))
        if name.startswith("nan") and a.dtype.kind in "fc":
            a = maps.elementwise(lambda x: select(np.isnan(x), ufunc.identity, x), a)
        return reduce_with(ufunc, a, axis, dtype, out, keepdims, initial, where)

    _register(name, accumulate)


def _extreme(name: str, ufunc: np.ufunc) -> None:
    def extreme(
        a: Any,
        axis: Any = None,
        out: Any = None,
        keepdims: Any = False,
        initial: Any = None,
        where: Any = True,
    ) -> Any:
        return reduce_with(ufunc, a, axis, None, out, keepdims, initial, where)

    _register(name, extreme)


def _truth(name: str, ufunc: np.ufunc) -> None:
    def truth(
        a: Any, axis: Any = None, out: Any = None, keepdims: Any = False, *, where: Any = True
    ) -> Any:
        return reduce_with(ufunc, a, axis, BOOL, out, keepdims, where=where)

    _register(name, truth)


def _position(name: str, ufunc: np.ufunc, beats: np.ufunc) -> None:
    skips_nan = name.startswith("nan")

    def combine(left: maps.Accumulator, right: maps.Accumulator) -> list[Number]:
        (x, i, *_), (y, j, *_) = left, right
        wins = beats(x, y) | (x == y) & (i < j) | np.isnan(x) & (~np.isnan(y) | (i < j))
        seen = [left[2] | right[2]] if skips_nan else []
        return [select(wins, x, y), select(wins, i, j), *seen]

    def finish(_: Scalar, index: Scalar, seen: Number = True) -> Scalar:
        check(nonzero(seen), ValueError, "All-NaN slice encountered")
        return index

    def position(a: Any, axis: Any = None, out: Any = None, *, keepdims: Any = False) -> Any:
        a = as_array(definite(a))
        axes = c_order(a.ndim) if axis is None else (as_axis(axis, max(a.ndim, 1)),)[: a.ndim]
        message = f"attempt to get {name.removeprefix('nan')} of an empty sequence"
        check(integers.less(0, count_along(a, axes)), ValueError, message)
        if (target := as_output(out)) is not None and not np.can_cast(target.dtype, INT64):
            fail(TypeError, "Cannot cast array data from dtype('{}')", target.dtype.name)
        strides = dense_strides(tuple(a.shape[k] for k in axes), c_order(len(axes)))
        worst = _neutral(ufunc, a.dtype)

        def element(x: Scalar, point: Point) -> list[Number]:
            index = sum(point[k] * stride for k, stride in zip(axes, strides, strict=True))
            return [select(np.isnan(x), worst, x), index, ~np.isnan(x)] if skips_nan else [x, index]

        nothing = worst, _neutral(np.minimum, INT64), *[cast(False, BOOL)] * skips_nan
        keepdims = as_flag(keepdims, "keepdims")
        result = maps.reduce(a, axes, element, nothing, combine, finish, keepdims=keepdims)
        return deliver(result, out)

    _register(name, position)


for _prefix in "", "nan":
    _accumulation(f"{_prefix}sum", np.add)
    _accumulation(f"{_prefix}prod", np.multiply)
    _position(f"{_prefix}argmin", np.minimum, np.less)
    _position(f"{_prefix}argmax", np.maximum, np.greater)
for _prefix in "", "a":
    _extreme(f"{_prefix}min", np.minimum)
    _extreme(f"{_prefix}max", np.maximum)
_extreme("nanmin", np.fmin)
_extreme("nanmax", np.fmax)
_truth("any", np.logical_or)
_truth("all", np.logical_and)


@function(np.ptp)
def _ptp(a: Any, axis: Any = None, out: Any = None, keepdims: Any = False) -> Any:
    high, low = (reduce_with(f, a, axis, keepdims=keepdims) for f in (np.maximum, np.minimum))
    return call_ufunc(np.subtract, deliver(high, out), low, out=out)


@function(np.count_nonzero)
def _count_nonzero(a: Any, axis: Any = None, *, keepdims: Any = False) -> Any:
    truths = maps.elementwise(lambda x: cast(x, BOOL), as_array(definite(a)))
    count = reduce_with(np.add, truths, axis, keepdims=keepdims)
    # Before NumPy 2.3, the count of a whole array is a Python int.
    plain = axis is None and isinstance(count, Scalar) and isinstance(np.count_nonzero(()), int)
    return as_python(count) if plain else count
