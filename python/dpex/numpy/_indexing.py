"""Reading and writing with an index."""

import operator
from typing import Any

from ..frontend import integers, views
from ..frontend.arrays import Array
from ..frontend.builder import settled
from ..frontend.checks import fail, refuse
from ..frontend.integers import Int
from ..frontend.maps import assign, copy
from ..frontend.scalars import cast, dtype_of, is_number
from ..frontend.state import Partial
from ..frontend.table import function
from ..frontend.values import as_array, as_element, as_index, definite, is_index


def _bound(bound: Any, default: Int | None) -> Int | None:
    """Read a part of a slice. One that is None only at run time selects its default."""
    if isinstance(bound, Partial) and default is not None:
        given = _bound(bound.value, default)
        assert given is not None
        return integers.select(settled(bound.present), given, default)
    if (bound := definite(bound)) is None:
        return None
    if not is_index(bound):
        fail(TypeError, "slice indices must be integers or None or have an __index__ method")
    return as_index(bound)


def _slice(size: Int, part: slice) -> tuple[Int, Int, Int]:
    step = _bound(part.step, 1)
    falls = integers.less(1 if step is None else step, 0)
    start = _bound(part.start, integers.select(falls, -1, 0))
    stop = _bound(part.stop, integers.select(falls, -size - 1, size))
    return views.slice_axis(size, start, stop, step)


def _parts(index: Any) -> list[Any]:
    parts = [definite(part) for part in (index if isinstance(index, tuple) else [index])]
    for part in parts:
        if part is None or part is Ellipsis or isinstance(part, slice):
            continue
        typed = is_number(part) or isinstance(part, Array)
        if isinstance(part, tuple | list) or (typed and dtype_of(part).kind == "b"):
            _refuse_advanced()
        if isinstance(part, Array) and part.dtype.kind in "iu" and part.ndim:
            _refuse_advanced()
        if not is_index(part):
            fail(
                IndexError,
                "only integers, slices (`:`), ellipsis (`...`), numpy.newaxis (`None`) and "
                "integer or boolean arrays are valid indices",
            )
    return parts


def _refuse_advanced() -> None:
    refuse(
        "indexing with an array, a list or a bool is not supported", "Use numpy.where, or a loop."
    )


def _select(array: Array, parts: list[Any]) -> tuple[Array, bool]:
    """Give the view for a basic index, and whether NumPy gives its one element instead."""
    ellipses = [k for k, part in enumerate(parts) if part is Ellipsis]
    used = sum(part is not None for part in parts) - len(ellipses)
    if len(ellipses) > 1:
        fail(IndexError, "an index can only have a single ellipsis ('...')")
    if used > array.ndim:
        message = "too many indices for array: array is {}-dimensional, but {} were indexed"
        fail(IndexError, message, array.ndim, used)
    gap = ellipses[0] if ellipses else len(parts)
    axes: list[views.Axis] = []
    start: list[Int] = []
    for part in [*parts[:gap], *[slice(None)] * (array.ndim - used), *parts[gap + 1 :]]:
        axis = len(start)
        if part is None:
            axes.append((1, {}))
        elif isinstance(part, slice):
            first, step, size = _slice(array.shape[axis], part)
            axes.append((size, {axis: step}))
            start.append(first)
        else:
            start.append(views.position(as_index(part), array.shape[axis], axis))
    return views.view(array, axes, start), not axes and not ellipses


@function(operator.getitem)
def _get(a: Any, index: Any, /) -> Any:
    parts = _parts(index)
    selected, is_element = _select(as_array(a), parts)
    if is_element:
        return selected.load(())
    # A 0-d array as an index counts as an index array, and so makes a copy.
    return copy(selected) if any(isinstance(part, Array) for part in parts) else selected


@function(operator.setitem)
def _set(a: Array, index: Any, value: Any, /) -> None:
    a.require_writable()
    target, is_element = _select(a, _parts(index))
    value = definite(value)
    source = as_element(value, a.dtype) if is_number(value) else as_array(value, a.dtype)
    if not is_element:
        assign(target, source)
    elif not isinstance(source, Array):
        target.store((), source)
    elif source.ndim == 0:
        target.store((), cast(source.load(()), a.dtype))
    else:
        fail(ValueError, "setting an array element with a sequence.")
