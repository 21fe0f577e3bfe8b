"""Functions that take, put and choose elements by index or by condition."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .._frontend import integers, maps, selections, views
from .._frontend.arrays import Array, Point, c_order
from .._frontend.broadcasting import broadcast_point, broadcast_shapes
from .._frontend.builder import all_of, any_of
from .._frontend.checks import check, fail, refuse
from .._frontend.integers import Int
from .._frontend.iteration import items_of
from .._frontend.scalars import BOOL, INT64, Scalar, cast, dtype_of, result_type, select, to_int
from .._frontend.scans import flat_element, known_index
from .._frontend.scatter import scatter
from .._frontend.subscripts import as_indices, checked, true_indices
from .._frontend.table import function, method
from .._frontend.values import as_array, as_operand, static, type_name
from ._arguments import along_or_flat, same_shape
from ._indexing import get_item, set_item
from ._reshaping import flat_for_reading


def as_mode(mode: Any) -> str:
    """Read what to do with an index that is out of range."""
    mode = "raise" if mode is None else static(mode, "`mode`")
    if mode not in ("raise", "wrap", "clip"):
        fail(ValueError, "clipmode must be one of 'clip', 'raise', or 'wrap' (got '{}')", str(mode))
    return str(mode)


def as_integers(indices: Any) -> Array:
    """Read indices as `take` does: bools are numbers, and only a float array is an error."""
    array = as_indices(indices)
    if array.dtype.kind not in "biu" and isinstance(indices, Array):
        message = "Cannot cast array data from dtype('{}') to dtype('int64') by the rule 'safe'"
        fail(TypeError, message, array.dtype.name)
    return array


def confined(index: Scalar, size: Int, mode: str) -> Int:
    """Wrap or clip an index to a size that is not zero."""
    number = to_int(cast(index, INT64))
    if mode == "wrap":
        return number % size
    return integers.maximum(integers.minimum(number, size - 1), 0)


def _position(index: Scalar, size: Int, axis: int, mode: str) -> Int:
    return checked(index, size, axis) if mode == "raise" else confined(index, size, mode)


def _into(out: Any, result: Any, name: str) -> Any:
    if out is None:
        return result
    if not isinstance(out, Array):
        fail(TypeError, "output must be an array")
    if out.dtype != result.dtype:
        refuse(f"`numpy.{name}` of {result.dtype} into an `out` of {out.dtype} is not supported")
    shape = maps.shape_of(result)
    fits = same_shape(out.shape, shape)
    check(fits, ValueError, "output array does not match result of ndarray.{}", name)
    maps.assign(out, result)
    return out


def _require_array(a: Any, name: str) -> Array:
    if not isinstance(a, Array):
        fail(TypeError, "{}: first argument must be an array, not {}", name, type_name(a))
    a.require_writable()
    return a


@function(np.take)
@method("take")
def _take(a: Any, indices: Any, axis: Any = None, out: Any = None, mode: Any = "raise") -> Any:
    (source, axis), keys, mode = along_or_flat(a, axis), as_integers(indices), as_mode(mode)
    size, end = source.shape[axis], axis + keys.ndim
    shape = *source.shape[:axis], *keys.shape, *source.shape[axis + 1 :]
    possible = any_of(integers.less(0, size), integers.equal(integers.product(shape), 0))
    check(possible, IndexError, "cannot do a non-empty take from an empty axes.")

    def element(point: Point) -> Scalar:
        position = _position(keys.load(point[axis:end]), size, axis, mode)
        return source.load((*point[:axis], position, *point[end:]))

    def check_key(point: Point) -> None:
        checked(keys.load(point[1:]), size, axis)

    if mode == "raise" and axis + 1 < source.ndim:
        # The rows may be empty, and their indices are still checked.
        some = integers.minimum(integers.product(source.shape[:axis]), 1)
        maps.for_each((some, *keys.shape), check_key)
    return _into(out, maps.generate(shape, element) if shape else element(()), "take")


def _index_along(a: Array, indices: Any, axis: int) -> tuple[Array, ...]:
    """Make the index that has ``indices`` on one axis, and counts along each of the others."""
    if not isinstance(indices, Array) or indices.dtype.kind not in "iu":
        fail(IndexError, "`indices` must be an integer array")
    if indices.ndim != a.ndim:
        fail(ValueError, "`indices` and `arr` must have the same number of dimensions")

    def counter(along: int) -> Any:
        shape = tuple(size if k == along else 1 for k, size in enumerate(a.shape))
        return maps.generate(shape, lambda point: point[along])

    return tuple(indices if k == axis else counter(k) for k in range(a.ndim))


@function(np.take_along_axis)
def _take_along_axis(arr: Any, indices: Any, axis: Any = -1) -> Any:
    source, axis = along_or_flat(arr, axis)
    return get_item(source, _index_along(source, indices, axis))


@function(np.put_along_axis)
def _put_along_axis(arr: Any, indices: Any, values: Any, axis: Any) -> None:
    arr = _require_array(arr, "put_along_axis")
    if axis is None and arr.ndim != 1 and not arr.is_dense(c_order(arr.ndim)):
        refuse("`numpy.put_along_axis` needs an axis for this array", "Use numpy.put.")
    target, axis = along_or_flat(arr, axis)
    set_item(target, _index_along(target, indices, axis), values)


@function(np.put)
def _put(a: Any, ind: Any, v: Any, mode: Any = "raise") -> None:
    target, keys, mode = _require_array(a, "put"), flat_for_reading(as_integers(ind)), as_mode(mode)
    possible = any_of(integers.less(0, target.size), integers.equal(keys.size, 0))
    check(possible, IndexError, "cannot replace elements of an empty array")
    values = maps.copy(flat_for_reading(as_array(v, target.dtype)), target.dtype)
    count = integers.select(integers.equal(values.size, 0), 0, keys.size)
    positions = maps.generate((count,), lambda p: _position(keys.load(p), target.size, 0, mode))

    def visit(item: Int, position: Int) -> None:
        flat_element(target, position).store((), values.load((item % values.size,)))

    scatter(count, target.size, lambda item: known_index(positions.load((item,))), visit)


@method("put")
def _put_method(a: Any, indices: Any, values: Any, mode: Any = "raise") -> None:
    _put(a, indices, values, mode)


def as_flags(condition: Any) -> Array:
    flags = as_array(condition)
    return flags if flags.dtype == BOOL else maps.copy(flags, BOOL)


def _put_where(a: Any, mask: Any, values: Any, name: str) -> None:
    """Store values, repeated as needed: by position for `putmask`, and in turn for `place`."""
    target, flags = _require_array(a, name), as_flags(mask)
    message = "{}: mask and data must be the same size"
    check(integers.equal(flags.size, target.size), ValueError, message, name)
    if isinstance(values, Array) and not np.can_cast(values.dtype, target.dtype):
        message = "Cannot cast array data from dtype('{}') to dtype('{}') by the rule 'safe'"
        fail(TypeError, message, values.dtype.name, target.dtype.name)
    source = maps.copy(flat_for_reading(as_array(values, target.dtype)), target.dtype)
    chosen = selections.mask_of(flags)
    some = integers.less(0, source.size)
    if name == "place":
        possible = any_of(some, integers.equal(chosen.count, 0))
        check(possible, ValueError, "Cannot insert from an empty array!")

    def store(point: Point) -> None:
        position = known_index(chosen.positions.load(point))
        turn = point[0] if name == "place" else position
        flat_element(target, position).store((), source.load((turn % source.size,)))

    maps.for_each((integers.select(some, chosen.count, 0),), store)


@function(np.putmask)
def _putmask(a: Any, /, mask: Any, values: Any) -> None:
    _put_where(a, mask, values, "putmask")


@function(np.place)
def _place(arr: Any, mask: Any, vals: Any) -> None:
    _put_where(arr, mask, vals, "place")


@function(np.compress)
def _compress(condition: Any, a: Any, axis: Any = None, out: Any = None) -> Any:
    flags = as_flags(condition)
    if flags.ndim != 1:
        fail(ValueError, "condition must be a 1-d array")
    return _take(a, true_indices(flags)[0], axis, out)


@method("compress")
def _compress_method(a: Any, condition: Any, axis: Any = None, out: Any = None) -> Any:
    return _compress(condition, a, axis, out)


@function(np.extract)
def _extract(condition: Any, arr: Any) -> Any:
    return _compress(flat_for_reading(as_array(condition)), arr)


@function(np.select)
def _select(condlist: Any, choicelist: Any, default: Any = 0) -> Array:
    if not isinstance(condlist, tuple | list) or not isinstance(choicelist, tuple | list):
        refuse("`numpy.select` takes its conditions and choices in lists or tuples")
    if len(condlist) != len(choicelist):
        fail(ValueError, "list of cases must be same length as list of conditions")
    if not condlist:
        fail(ValueError, "select with an empty condition list is not possible")
    conditions, choices = (list(map(as_operand, x)) for x in (condlist, (*choicelist, default)))
    for number, condition in enumerate(conditions):
        if dtype_of(condition) != BOOL:
            fail(TypeError, "invalid entry {} in condlist: should be boolean ndarray", number)
    dtype = result_type(*choices)

    def element(*numbers: Any) -> Any:
        tests, (*values, result) = numbers[: len(conditions)], numbers[len(conditions) :]
        for test, value in reversed(list(zip(tests, values, strict=True))):
            result = select(test, cast(value, dtype), cast(result, dtype))
        return result

    return as_array(maps.elementwise(element, *conditions, *choices))


@function(np.choose)
@method("choose")
def _choose(a: Any, choices: Any, out: Any = None, mode: Any = "raise") -> Any:
    keys, mode = as_integers(as_array(a)), as_mode(mode)
    if not isinstance(choices, Array | tuple | list):
        refuse("`numpy.choose` takes its choices in a list, a tuple or an array")
    count = items_of(choices).count
    check(integers.less(0, count), ValueError, "0-length sequence.")

    def number_of(key: Scalar) -> Int:
        if mode != "raise":
            return confined(key, count, mode)
        number = to_int(cast(key, INT64))
        valid = all_of(integers.at_most(0, number), integers.less(number, count))
        check(valid, ValueError, "invalid entry in choice array")
        return number

    if isinstance(choices, Array):
        return _into(out, _choose_rows(keys, choices, number_of), "choose")
    operands = list(map(as_operand, choices))
    dtype = result_type(*operands)

    def element(key: Scalar, *values: Any) -> Any:
        number, result = number_of(key), cast(values[0], dtype)
        for k, value in enumerate(values[1:], 1):
            result = select(integers.equal(number, k), cast(value, dtype), result)
        return result

    return _into(out, maps.elementwise(element, keys, *operands), "choose")


def _choose_rows(keys: Array, rows: Array, number_of: Callable[[Scalar], Int]) -> Any:
    first = views.take(rows, 0, 0)
    shape = broadcast_shapes(keys.shape, first.shape)

    def element(point: Point) -> Scalar:
        number = number_of(maps.element_at(keys, shape, point))
        return rows.load((number, *broadcast_point(first, shape, point)))

    return maps.generate(shape, element) if shape else element(())
