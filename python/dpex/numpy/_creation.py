"""Making arrays."""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from .._frontend import integers
from .._frontend.arrays import Array, allocate
from .._frontend.broadcasting import require_broadcast
from .._frontend.builder import all_of, any_of
from .._frontend.checks import check, fail, refuse, refuse_unless
from .._frontend.integers import Int
from .._frontend.iteration import Range
from .._frontend.layouts import note_shown
from .._frontend.maps import assign, copy, element_at, generate, overwrite, shape_of
from .._frontend.operators import operate
from .._frontend.scalars import (
    BOOL,
    INT64,
    as_exact_float,
    cast,
    coerce,
    default_float,
    dtype_of,
    fits_in,
    nonzero,
    promote,
    python_type,
    result_type,
    select,
    to_int,
)
from .._frontend.sizes import is_worth_checking
from .._frontend.table import function, functions, method
from .._frontend.values import (
    ArrayProxy,
    as_array,
    as_dtype,
    as_element,
    as_index,
    as_number,
    as_operand,
    as_order,
    as_shape,
    definite,
    static,
    type_name,
)
from ._axes import with_rank
from ._dtypes import converted, require_castable
from ._reshaping import is_contiguous


def _filled(array: Array, value: Any) -> Array:
    if value is not None:
        assign(array, value if isinstance(value, Array) else coerce(value, array.dtype))
    return array


def _new(value: Any, shape: Any, dtype: Any, order: Any) -> Array:
    sizes = as_shape(shape)
    return _filled(
        allocate(sizes, as_dtype(dtype, default_float()), as_order(order, len(sizes))), value
    )


def _new_like(value: Any, like: Any, dtype: Any, order: Any, shape: Any) -> Array:
    like = as_operand(like)
    sizes = shape_of(like) if shape is None else as_shape(shape)
    layout = as_order(order or "K", len(sizes), like)
    return _filled(allocate(sizes, as_dtype(dtype, dtype_of(like)), layout), value)


def _constructors(plain: Callable[..., Any], like: Callable[..., Any], value: int | None) -> None:
    @function(plain)
    def new(shape: Any, dtype: Any = None, order: Any = "C") -> Array:
        return _new(value, shape, dtype, order)

    @function(like)
    def new_like(a: Any, dtype: Any = None, order: Any = "K", *, shape: Any = None) -> Array:
        return _new_like(value, a, dtype, order, shape)


_constructors(np.empty, np.empty_like, None)
_constructors(np.zeros, np.zeros_like, 0)
_constructors(np.ones, np.ones_like, 1)


@function(np.full)
def _full(shape: Any, fill_value: Any, dtype: Any = None, order: Any = "C") -> Array:
    value = as_operand(fill_value)
    if dtype is None and isinstance(value, int):
        dtype = np.array(value).dtype  # a large one is no int64
    return _new(value, shape, as_dtype(dtype, dtype_of(value)), order)


@function(np.full_like)
def _full_like(
    a: Any, fill_value: Any, dtype: Any = None, order: Any = "K", *, shape: Any = None
) -> Array:
    return _new_like(as_operand(fill_value), a, dtype, order, shape)


@method("fill")
def _fill(a: Any, value: Any) -> None:
    if isinstance(a, Array):
        assign(a, as_element(as_number(definite(value)), a.dtype))


def _require_exact_distance(start: Int, stop: Int) -> None:
    """A range takes its ends to be less than 2**63 apart, as those of any loop that ends are."""
    if all(isinstance(x, int) for x in (start, stop)) or start == 0 or not is_worth_checking():
        return
    if integers.less(start, 0) is not False or integers.less(stop, 0) is not False:
        halves = (integers.operate("shrsi", x, 1) for x in (stop, start))
        half = integers.operate("subi", *halves)
        fits = all_of(integers.less(half, 2**62 - 1), integers.less(1 - 2**62, half))
        refuse_unless(fits, "the ends of this range are 2**63 or more apart")


@function(np.arange)
def _arange(start: Any = None, stop: Any = None, step: Any = None, dtype: Any = None) -> Any:
    if stop is None:
        start, stop = None, start
    if stop is None:
        fail(TypeError, "arange() requires stop to be specified.")
    given = 0 if start is None else start, stop, 1 if step is None else step
    start, stop, step = bounds = [as_number(definite(x)) for x in given]
    natural = promote(INT64, *map(dtype_of, bounds))
    if natural.kind == "c":
        refuse("`numpy.arange` is not supported for complex numbers")
    target = as_dtype(dtype, natural)
    if target.kind == "b":
        refuse("`numpy.arange` is not supported for bool")
    if natural.kind == "i":
        check(nonzero(step), ZeroDivisionError, "division by zero")
        count = Range(to_int(start), to_int(stop), to_int(step)).count
        _require_exact_distance(to_int(start), to_int(stop))
    else:
        steps = operate(operator.truediv, operate(operator.sub, stop, start), step)
        steps = np.ceil(as_exact_float(steps))
        check(nonzero(~np.isnan(steps)), ValueError, "arange: cannot compute length")
        check(nonzero(abs(steps) < 2.0**63), ValueError, "Maximum allowed size exceeded")
        count = integers.maximum(to_int(steps), 0)
    # NumPy converts the first two elements, and steps by their difference.
    first, second = cast(start, target), cast(operate(operator.add, start, step), target)
    if natural.kind == "i" and target.kind in "iu":
        for position in 0, 1:
            value = to_int(start) + position * to_int(step)
            fits = any_of(integers.at_most(count, position), fits_in(value, target))
            check(fits, OverflowError, "Python integer {} out of bounds for {}", value, target.name)

    def element(point: Any) -> Any:
        value = first + cast(point[0], target) * (second - first)
        return select(integers.equal(point[0], 1), second, value) if target.kind in "fc" else value

    return generate((count,), element)


@function(np.copy)
def _copy(a: Any, order: Any = "K") -> Array:
    a = as_array(a)
    return copy(a, order=as_order(order, a.ndim, a))


@method("copy")
def _copy_method(a: Any, order: Any = "C") -> Any:
    return _copy(a, order) if isinstance(a, Array) else a


def _as_array(source: Any, dtype: Any, order: Any, copy: Any) -> Array:
    if isinstance(source, range | Range):
        source = _arange(source.start, source.stop, source.step, dtype)
    array = as_array(source, None if dtype is None else as_dtype(dtype))
    target, copy = as_dtype(dtype, array.dtype), static(copy, "`copy`")
    shared = array is source or isinstance(source, ArrayProxy)
    if copy is not None and not copy:
        layout = str(order).upper()
        if layout in ("C", "F"):
            note_shown(array)
        fits = layout not in ("C", "F") or is_contiguous(array, as_order(layout, array.ndim))
        message = "Unable to avoid copy while creating an array as requested."
        check(all_of(shared, target == array.dtype, fits), ValueError, message)
    return converted(array, target, order, always=bool(copy) and shared)


@function(np.asarray, np.asanyarray)
def _asarray(a: Any, dtype: Any = None, order: Any = None, *, copy: Any = None) -> Array:
    return _as_array(a, dtype, order, copy)


@function(np.array)
def _array(
    object: Any, dtype: Any = None, *, copy: Any = True, order: Any = "K", ndmin: Any = 0
) -> Array:
    rank = static(as_index(ndmin), "`ndmin`")
    return with_rank(_as_array(object, dtype, order, copy), rank)


function(np.ascontiguousarray)(lambda a, dtype=None: with_rank(_asarray(a, dtype, "C"), 1))
function(np.asfortranarray)(lambda a, dtype=None: with_rank(_asarray(a, dtype, "F"), 1))


@function(np.ndarray)
def _ndarray(shape: Any, dtype: Any = None, *, order: Any = None) -> Array:
    return _new(None, shape, dtype, order)


@function(np.copyto)
def _copyto(dst: Any, src: Any, casting: Any = "same_kind", where: Any = True) -> None:
    if not isinstance(dst, Array):
        fail(TypeError, "copyto() argument 1 must be a numpy.ndarray, not {}", type_name(dst))
    source, mask = as_operand(src), as_operand(where)
    if python_type(source):
        source = coerce(source, result_type(source, dst))
    require_castable(source.dtype, dst.dtype, casting)
    if mask is True:
        assign(dst, source)
        return
    require_castable(dtype_of(mask), BOOL, "safe" if isinstance(where, Array) else "unsafe")
    dst.require_writable()
    for x in source, mask:
        message = "could not broadcast input array from shape {} into shape {}"
        require_broadcast(shape_of(x), dst.shape, message, shape_of(x), dst.shape)

    def element(point: Any) -> Any:
        new = cast(element_at(source, dst.shape, point), dst.dtype)
        return select(element_at(mask, dst.shape, point), new, dst.load(point))

    overwrite(dst, element)


@function(np.asarray_chkfinite)
def _asarray_chkfinite(a: Any, dtype: Any = None, order: Any = None) -> Any:
    array = functions[np.asarray].call([a, dtype, order], {})
    finite = functions[np.all].call([np.isfinite(array)], {})
    check(nonzero(finite), ValueError, "array must not contain infs or NaNs")
    return array


@function(np.fromiter)
def _fromiter(iter: Any, dtype: Any, count: Any = -1) -> Any:
    items = iter if isinstance(iter, Array) else functions[list].call([iter], {})
    array, wanted = functions[np.array].call([items, as_dtype(dtype)], {}), as_index(count)
    check(array.ndim == 1, ValueError, "setting an array element with a sequence.")
    check(integers.at_most(wanted, array.size), ValueError, "iterator too short")
    whole = any_of(integers.less(wanted, 0), integers.equal(wanted, array.size))
    refuse_unless(whole, "`numpy.fromiter` is not supported for a part of an iterator")
    return array
