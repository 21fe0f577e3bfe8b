"""Other shapes and dtypes for the same memory. Each is a view exactly where NumPy's is."""

import dataclasses
import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np

from .._frontend import integers, maps, views
from .._frontend.arrays import Array, Order, Shape, c_order, dense_strides, order_like
from .._frontend.builder import Bit, all_of, any_of, negate
from .._frontend.checks import check, fail, refuse, refuse_unless
from .._frontend.control import branch
from .._frontend.integers import Int, equal, product, select, unequal
from .._frontend.layouts import note_shown, view_or_copy
from .._frontend.scalars import DType, part_dtype, reinterpret
from .._frontend.sizes import is_countable, is_worth_checking
from .._frontend.table import function, method, setter
from .._frontend.values import as_array, as_dtype, as_indices, as_order, as_shape, as_size, static


def _new_shape(old: Shape, requested: Any) -> Shape:
    """Work out the size that is given as a negative number, and check the total."""
    sizes, total = as_indices(requested, as_size), product(old)
    unknown = [integers.less(size, 0) for size in sizes]
    for k, flag in enumerate(unknown):
        twice = all_of(flag, any_of(*unknown[:k]))
        check(negate(twice), ValueError, "can only specify one unknown dimension")
    given = [select(f, 1, integers.maximum(n, 0)) for f, n in zip(unknown, sizes, strict=True)]
    # Common factors cancel, so that `a.reshape(len(a), -1)` has sizes that fusion can recognise.
    above, below = list(old), []
    for size in given:
        if size in above:
            above.remove(size)
        else:
            below.append(size)
    missing, rest = integers.divide(product(above), product(below))
    divides = all_of(any_of(*unknown), unequal(product(given), 0), equal(rest, 0))
    matches = all_of(negate(any_of(*unknown)), equal(product(given), total))
    message = "cannot reshape array of size {} into shape {}"
    is_new = any(size != 1 for size in below)
    exact = is_countable(given) if is_new and is_worth_checking(sizes) else True
    check(all_of(exact, any_of(divides, matches)), ValueError, message, total, sizes)
    if len(sizes) == 1:
        return (total,)
    return tuple(select(f, missing, size) for f, size in zip(unknown, given, strict=True))


def _strides_for(a: Array, shape: Shape) -> tuple[Bit, tuple[Int, ...]]:
    """Give whether strides can lay a shape over an array's elements, and those strides.

    Going outwards, the elements are evenly spaced until an axis jumps. A view exists if a new axis
    starts at each jump.
    """
    axes = [axis for axis in zip(a.shape, a.strides, strict=True) if axis[0] != 1][::-1]
    stride = expected = axes[0][1] if axes else 1
    jumps: list[tuple[Bit, Int, Int]] = []
    passed: Int = 1
    for size, step in axes:
        jumps.append((all_of(unequal(size, 1), unequal(step, expected)), passed, step))
        expected, passed = select(equal(size, 1), expected, step * size), passed * size
    starts = dense_strides(shape, c_order(len(shape)))
    strides: list[Int] = []
    for size, start in zip(shape[::-1], starts[::-1], strict=True):
        for jumped, place, step in jumps:
            stride = select(all_of(jumped, equal(place, start)), step, stride)
        strides.append(stride)
        stride = stride * size
    met = (any_of(negate(jumped), *(equal(at, s) for s in starts)) for jumped, at, _ in jumps)
    return all_of(*met), tuple(strides[::-1])


def _viewed(a: Array, shape: Shape) -> tuple[Bit, Array]:
    """Give whether an array can be viewed with a shape of its size, and the view if so."""
    old = [axis for axis in views.axes_of(a) if axis[0] != 1]
    if [size for size, _ in old] == [size for size in shape if size != 1]:
        return True, views.view(a, [(1, {}) if size == 1 else old.pop(0) for size in shape])
    if a.is_dense(c_order(a.ndim)):
        return True, views.restride(a, shape, dense_strides(shape, c_order(len(shape))))
    possible, strides = _strides_for(a, shape)
    guessed = a.root.guessed or (len(shape) > 1 and not a.has_order(c_order(a.ndim)))
    return possible, views.restride(a, shape, strides, guessed=guessed)


def copy_with_shape(a: Array, shape: Shape) -> Array:
    """Copy the elements, in row-major order, to a new array of the same size."""
    return _viewed(maps.copy(a, order=c_order(a.ndim)), shape)[1]


def _view_or_fail(a: Array, shape: Shape, exception: type[Exception], message: str) -> Array:
    note_shown(a)
    possible, view = _viewed(a, shape)
    check(any_of(possible, equal(a.size, 0)), exception, message)
    return view


def _reading_order(a: Array, order: Any) -> Order:
    """Read an `order` that decides values, and so must not rest on a guess about strides."""
    axes = as_order(order, a.ndim, a)
    letter, rows = str(order).upper(), c_order(a.ndim)
    if letter not in ("A", "K") or a.ndim < 2:
        return axes
    note_shown(a)
    if a.is_dense(order_like(a.ndim, a)):
        return axes
    if letter == "A":
        guessed = any_of(negate(is_contiguous(a, rows[::-1])), is_contiguous(a, rows))
    else:
        guessed = all_of(*(_lies_outside(a, *pair) for pair in itertools.combinations(axes, 2)))
    message = f"order '{order}' is not supported for an array with these strides"
    refuse_unless(guessed, message, "Use 'C' or 'F'.")
    return axes


def _lies_outside(a: Array, outer: int, inner: int) -> Bit:
    """Whether one axis has a longer stride than another, or their order makes no difference."""
    long, short = (integers.maximum(a.strides[k], -a.strides[k]) for k in (outer, inner))
    trivial = (integers.less(a.shape[k], 2) for k in (outer, inner))
    return any_of(*trivial, all_of(integers.less(0, short), integers.less(short, long)))


@function(np.reshape)
def reshape(a: Any, /, shape: Any, order: Any = "C", *, copy: Any = None) -> Array:
    a = as_array(a)
    sizes, letter = _new_shape(a.shape, shape), str(static(order, "an order") or "C").upper()
    check(letter != "K", ValueError, "order 'K' is not permitted for reshaping")
    if _reading_order(a, letter) != c_order(a.ndim) or letter == "F":
        if letter == "A":
            several = sum(map(integers.never_one, a.shape)) > 1
            refuse_unless(several, "order 'A' is not supported for this array", "Use 'C' or 'F'.")
        turned = reshape(views.transpose(a, c_order(a.ndim)[::-1]), sizes[::-1], copy=copy)
        return views.transpose(turned, c_order(len(sizes))[::-1])
    if (copy := static(copy, "`copy`")) is not None:
        message = "Unable to avoid creating a copy while reshaping."
        return copy_with_shape(a, sizes) if copy else _view_or_fail(a, sizes, ValueError, message)
    possible, view = _viewed(a, sizes)
    result: Array = branch(possible, lambda: view, lambda: copy_with_shape(a, sizes))
    return view_or_copy(a, result) if a.ndim > 1 else result


@method("reshape")
def _reshape_method(a: Any, *shape: Any, order: Any = "C", copy: Any = None) -> Any:
    check(bool(shape), TypeError, "reshape() takes exactly 1 argument (0 given)")
    result = reshape(a, shape[0] if len(shape) == 1 else shape, order, copy=copy)
    return result if isinstance(a, Array) or result.ndim else a


@setter("shape")
def _set_shape(a: Array, shape: Any) -> Array:
    message = (
        "Incompatible shape for in-place modification. "
        "Use `.reshape()` to make a copy with the desired shape."
    )
    return _view_or_fail(a, _new_shape(a.shape, shape), AttributeError, message)


def is_contiguous(a: Array, order: Order) -> Bit:
    axes = zip(a.shape, a.strides, dense_strides(a.shape, order), strict=True)
    return all_of(*(any_of(equal(size, 1), equal(stride, dense)) for size, stride, dense in axes))


def contiguous(a: Array, order: Order) -> Array:
    """Give the array if its elements lie side by side in this order, and else a copy whose do."""
    if a.is_dense(order):
        return view_or_copy(a, a)
    result: Array = branch(
        is_contiguous(a, order),
        lambda: views.restride(
            a, a.shape, dense_strides(a.shape, order), order=order, guessed=False
        ),
        lambda: maps.copy(a, order=order),
    )
    return view_or_copy(a, result)


@function(np.ravel)
@method("ravel")
def ravel(a: Any, order: Any = "C") -> Array:
    a = as_array(a)
    rows = views.transpose(a, _reading_order(a, order))
    return _viewed(contiguous(rows, c_order(a.ndim)), (a.size,))[1]


@method("flatten")
def flatten(a: Any, order: Any = "C") -> Array:
    a = as_array(a)
    return copy_with_shape(views.transpose(a, _reading_order(a, order)), (a.size,))


def flat_for_reading(a: Any) -> Array:
    """Give the elements in row-major order, as a view or a copy, whichever needs no test."""
    a = as_array(a)
    possible, view = _viewed(a, (a.size,))
    return view if possible is True else flatten(a)


@function(np.resize)
def resize(a: Any, new_shape: Any) -> Array:
    items, shape = flat_for_reading(a), as_shape(new_shape)

    def element(point: Any) -> Any:
        zero = items.dtype.type(0)
        return branch(
            equal(items.size, 0), lambda: zero, lambda: items.load([point[0] % items.size])
        )

    return reshape(maps.generate((product(shape),), element), shape)


def _with_itemsize(a: Array, dtype: DType) -> Array:
    old, new = a.dtype.itemsize, dtype.itemsize
    if a.ndim == 0:
        message = "Changing the dtype of a 0d array is only supported if the itemsize is unchanged"
        fail(ValueError, message)
    note_shown(a)
    packed = any_of(equal(a.shape[-1], 1), equal(a.strides[-1], 1), equal(a.size, 0))
    message = "To change to a dtype of a different size, the last axis must be contiguous"
    check(packed, ValueError, message)
    grown, shrunk = max(new // old, 1), max(old // new, 1)
    last, rest = integers.divide(a.shape[-1] * shrunk, grown)
    message = (
        "When changing to a larger dtype, its size must be a divisor of the total size in bytes "
        "of the last axis of the array."
    )
    check(equal(rest, 0), ValueError, message)
    aligned = equal(a.offset % part_dtype(dtype).itemsize, 0)
    refuse_unless(aligned, f"this view would not be aligned for {dtype}", "View a copy.")
    shape = (*a.shape[:-1], last)
    if a.is_dense(c_order(a.ndim)):
        return views.restride(a, shape, dense_strides(shape, c_order(a.ndim)), dtype=dtype)
    outer = list(zip(a.shape[:-1], a.strides[:-1], strict=True))
    refuse_unless(
        all_of(*(any_of(equal(size, 1), equal(stride % grown, 0)) for size, stride in outer)),
        f"a stride of this view is no multiple of the size of {dtype}",
        "View a copy.",
    )
    strides = [*(stride * shrunk // grown for _, stride in outer), 1]
    return views.restride(a, shape, strides, order=order_like(a.ndim, a), dtype=dtype)


@method("view")
def _view(a: Any, dtype: Any = None) -> Any:
    target = a.dtype if dtype is np.ndarray else as_dtype(dtype, a.dtype)
    if not isinstance(a, Array):
        if target.itemsize == a.dtype.itemsize and {a.dtype.kind, target.kind} <= set("iuf"):
            return reinterpret(a, target)
        return _view(as_array(a), target).load(())
    if target == a.dtype:
        return views.view(a, views.axes_of(a))
    if target.itemsize != a.dtype.itemsize:
        return _with_itemsize(a, target)
    return views.restride(a, a.shape, a.strides, order=order_like(a.ndim, a), dtype=target)


def _reach(shape: Shape, strides: Sequence[Int]) -> tuple[Int, Int]:
    """Give the least and the greatest distance from the first element to any."""
    spans = [(size - 1) * stride for size, stride in zip(shape, strides, strict=True)]
    low: Int = sum(integers.minimum(span, 0) for span in spans)
    high: Int = sum(integers.maximum(span, 0) for span in spans)
    return low, high


@function(np.lib.stride_tricks.as_strided)
def _as_strided(x: Any, shape: Any = None, strides: Any = None, *, writeable: Any = True) -> Array:
    x = as_array(x)
    sizes, width = x.shape if shape is None else as_shape(shape), x.dtype.itemsize
    if strides is None:
        refuse("`as_strided` is supported only with `strides`")
    note_shown(x)
    distances = as_indices(strides)
    check(len(distances) == len(sizes), ValueError, "mismatch in length of strides and shape")
    whole = all_of(*(equal(distance % width, 0) for distance in distances))
    refuse_unless(whole, f"a stride of this view is no multiple of the size of {x.dtype}")
    steps = [distance // width for distance in distances]
    (low, high), (least, most) = _reach(sizes, steps), _reach(x.shape, x.strides)
    within = all_of(unequal(x.size, 0), integers.at_most(least, low), integers.at_most(high, most))
    message = "this view reaches outside the array that it is made from"
    refuse_unless(any_of(within, equal(product(sizes), 0)), message, "Make it from the whole.")
    # Its elements may overlap, which no store could allow for.
    return dataclasses.replace(views.restride(x, sizes, steps, guessed=True), writable=False)
