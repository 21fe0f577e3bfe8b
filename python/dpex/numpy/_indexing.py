"""Reading, writing and updating with an index."""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from .._frontend import maps, selections
from .._frontend.arrays import Array, Point, order_like
from .._frontend.broadcasting import require_broadcast
from .._frontend.checks import fail, refuse
from .._frontend.integers import Int, product
from .._frontend.scalars import Number, Scalar, cast, is_number, python_type
from .._frontend.scans import flat_element, known_index, unravel
from .._frontend.scatter import scatter
from .._frontend.subscripts import Picks, Subscript, read_index
from .._frontend.table import function, ufunc_method
from .._frontend.ufuncs import call_ufunc
from .._frontend.values import as_array, as_element, definite

_MISMATCH = (
    "shape mismatch: value array of shape {} could not be broadcast to indexing result of shape {}"
)


function(np.s_, subscripted=True)(lambda index: index)
function(np.index_exp, subscripted=True)(
    lambda index: index if isinstance(index, tuple) else (index,)
)


@function(operator.getitem)
def get_item(a: Any, index: Any, /) -> Any:
    subscript = read_index(as_array(a), index)
    view = subscript.view
    if (mask := subscript.mask) is not None:
        return selections.select(subscript.placed(view, mask.ndim), mask, subscript.place)
    if subscript.keys:
        return _gather(subscript)
    if subscript.is_element:
        return view.load(())
    return maps.copy(view) if subscript.copies else view


def _gather(subscript: Subscript) -> Array:
    view, picked, picks = subscript.view, subscript.picked, Picks(subscript)
    rank = len(picks.shape)
    if picked == view.ndim:
        result: Array = maps.generate(picks.shape, lambda p: view.load(picks.at(p)), picks.order)
        return result
    # Apart from the checks, which then come once for each row, the copy can fuse into its reader.
    positions = picks.stored()

    def element(point: Point) -> Scalar:
        return view.load((*(known_index(p.load(point[:rank])) for p in positions), *point[rank:]))

    kept = (axis - picked + rank for axis in order_like(view.ndim, view) if axis >= picked)
    rows = maps.generate((*picks.shape, *view.shape[picked:]), element, (*range(rank), *kept))
    return subscript.placed(rows, rank)


@function(operator.setitem)
def set_item(a: Array, index: Any, value: Any, /) -> None:
    a.require_writable()
    subscript = read_index(a, index)
    target, value = subscript.view, definite(value)
    if not is_number(value):
        source: Any = as_array(value, a.dtype)
    elif subscript.keys and not python_type(value):
        source = cast(value, a.dtype)
    else:
        source = as_element(value, a.dtype)
    if (mask := subscript.mask) is not None:
        _set_masked(subscript, mask, source, alone=not isinstance(index, tuple) or len(index) == 1)
    elif subscript.keys:
        _update(subscript, source, lambda point, new: target.store(point, cast(new, a.dtype)))
    elif not subscript.is_element:
        maps.assign(target, source)
    elif not isinstance(source, Array):
        target.store((), source)
    elif source.ndim == 0:
        target.store((), cast(source.load(()), a.dtype))
    else:
        fail(ValueError, "setting an array element with a sequence.")


def _set_masked(subscript: Subscript, flags: Array, source: Array | Number, alone: bool) -> None:
    view, given = subscript.view, maps.shape_of(source)
    shape = subscript.arrange((selections.mask_of(flags).count, *view.shape[flags.ndim :]), 1)
    if alone and len(shape) == 1:
        prefix = "NumPy boolean array indexing assignment "
        if len(given) > 1:
            message = "requires a 0 or 1-dimensional input, input has {} dimensions"
            fail(TypeError, prefix + message, len(given))
        message = "cannot assign {} input values to the {} output values where the mask is true"
        require_broadcast(given, shape, prefix + message, *given, *shape)
    else:
        require_broadcast(given, shape, _MISMATCH, given, shape)
    selections.assign(subscript.placed(view, flags.ndim), flags, subscript.place, source)


def _update(
    subscript: Subscript, source: Array | Number, store: Callable[[Point, Number], None]
) -> None:
    """Call ``store`` with each point of the view that is indexed, and its value, in order."""
    view, picks = subscript.view, Picks(subscript)
    rank, row = len(picks.shape), view.shape[subscript.picked :]
    shape = subscript.arrange((*picks.shape, *row), rank)
    require_broadcast(maps.shape_of(source), shape, _MISMATCH, maps.shape_of(source), shape)
    first, *others = picks.stored()
    # The copy stays only where the values may overlap the target.
    staged = maps.copy(source) if isinstance(source, Array) else source

    def position(positions: Array, item: Int) -> Int:
        return known_index(flat_element(positions, item).load(()))

    def visit(item: Int, target: Int) -> None:
        where, outer = (target, *(position(p, item) for p in others)), unravel(item, picks.shape)

        def store_in_row(inner: Point) -> None:
            point = subscript.arrange((*outer, *inner), rank)
            store((*where, *inner), maps.element_at(staged, shape, point))

        if row:
            maps.for_each(row, store_in_row)
        else:
            store_in_row(())

    scatter(first.size, view.shape[0], lambda item: position(first, item), visit, product(row))


@ufunc_method("at")
def _at(ufunc: np.ufunc, a: Any, indices: Any, b: Any = None, /) -> None:
    if ufunc.signature is not None:
        refuse(f"`numpy.{ufunc.__name__}.at` is not supported")
    if ufunc.nout != 1:
        fail(ValueError, "Only single output ufuncs supported at this time")
    if (b is None) != (ufunc.nin == 1):
        unary = "second operand provided when ufunc is unary"
        fail(ValueError, "second operand needed for ufunc" if b is None else unary)
    if not isinstance(a, Array):
        fail(TypeError, "first operand must be array")
    a.require_writable("output array")
    subscript = read_index(a, indices)
    view = subscript.view
    operands = [] if b is None else [as_array(b)]
    if not subscript.keys:
        call_ufunc(ufunc, view, *operands, out=view, casting="unsafe")
        return

    def store(point: Point, operand: Number) -> None:
        new = call_ufunc(ufunc, view.load(point), *([operand] if operands else []))
        view.store(point, cast(new, a.dtype))

    _update(subscript, operands[0] if operands else 0, store)
