"""What a boolean mask selects, and how to use it without compacting.

``a[mask]`` is always an ordinary, compacted array. Beside it, a `Spread` is noted: how to compute
the same elements where they lie. A masked store or a reduction that finds one still true uses it,
and then nothing reads the compacted array, and its code is left out.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Any

from . import maps, views
from .arrays import Array, Point, Shape, c_order, order_like
from .builder import IN_MAP, inside, recall, remember
from .control import branch
from .history import Mark, discardable
from .integers import Int, value_of
from .ir import walk
from .joins import same
from .maps import Accumulator, Combine
from .scalars import Number, Scalar, cast, dtype_of, nonzero
from .scans import count_where, flat_element, known_index, positions_where, unravel

# An expression is traced again for each use, so its size is bounded.
_MAX_STEPS = 64
_MAX_MASKS = 8

type Elements = dict[Array, Scalar]


@dataclass(frozen=True, eq=False)
class Mask:
    """A boolean array, with the row-major positions at which it was true at ``mark``."""

    flags: Array
    positions: Array
    mark: Mark

    @property
    def count(self) -> Int:
        return self.positions.shape[0]

    def point(self, rank: Int) -> Point:
        return unravel(known_index(self.positions.load((rank,))), self.flags.shape)


@dataclass(frozen=True, eq=False)
class Spread:
    """An expression whose operands have the mask's axes in place of the compacted one."""

    sources: tuple[Array, ...]
    compute: Callable[[Elements], Number]
    steps: int = 0

    def read(self, shape: Shape, point: Point) -> Elements:
        return {source: maps.element_at(source, shape, point) for source in self.sources}


@dataclass(frozen=True, eq=False)
class _Selection:
    array: Array
    mask: Mask
    trailing: int  # how many axes follow the compacted one
    spread: Spread
    mark: Mark


@dataclass(frozen=True, eq=False)
class _Recipe:
    array: Array
    name: Hashable
    operands: tuple[Any, ...]
    mark: Mark


def _same_values(left: Any, right: Any, depth: int = 6) -> bool:
    """Whether two operands are known to be equal, as two results of ``x > 0`` may be."""
    if same(left, right):
        return True
    first, second = _recipe_of(left), _recipe_of(right)
    if first is None or second is None or first.name != second.name or not depth:
        return False
    return all(
        _same_values(a, b, depth - 1) for a, b in zip(first.operands, second.operands, strict=True)
    )


def _recipe_of(x: Any) -> _Recipe | None:
    recipe: _Recipe | None = recall(("recipe", x.root.buffer)) if isinstance(x, Array) else None
    if recipe is None or not same(recipe.array, x):
        return None
    arrays = (operand for operand in recipe.operands if isinstance(operand, Array))
    return recipe if recipe.mark.keeps(x, *arrays) else None


def _selection_of(x: Any) -> _Selection | None:
    found: _Selection | None = recall(("selected", x.root.buffer)) if isinstance(x, Array) else None
    if found is None or not same(found.array, x):
        return None
    return found if found.mark.keeps(x, found.mask.flags, *found.spread.sources) else None


def _note(array: Array, mask: Mask, trailing: int, spread: Spread) -> None:
    if spread.steps <= _MAX_STEPS:
        selection = _Selection(array, mask, trailing, spread, Mark.here())
        remember(("selected", array.root.buffer), selection)


def is_selection(x: Any) -> bool:
    return _selection_of(x) is not None


def mask_of(flags: Array) -> Mask:
    """Find the true elements of a boolean array. Equal masks share the work, and their count."""
    earlier: tuple[Mask, ...] = recall("masks") or ()
    for mask in earlier:
        alike = mask.flags.shape == flags.shape and _same_values(mask.flags, flags)
        if alike and mask.mark.keeps(mask.flags):
            return mask
    with discardable():
        # Counted apart from the blocks, so that a masked mean needs nothing else.
        order = order_like(flags.ndim, flags)
        count = count_where(flags.shape, lambda point: nonzero(flags.load(point)), order)
        dense = flags.ndim == 1 or flags.is_dense(c_order(flags.ndim))
        rows = flags if dense else maps.copy(flags, order=c_order(flags.ndim))
        positions = positions_where(
            flags.size, lambda position: nonzero(flat_element(rows, position).load(())), count
        )
    mask = Mask(flags, positions, Mark.here())
    remember("masks", (mask, *earlier)[:_MAX_MASKS])
    return mask


def _with_axes(shape: Shape, axis: int, sizes: Shape) -> Shape:
    return *shape[:axis], *sizes, *shape[axis + 1 :]


def _under(array: Array, flags: Array, axis: int) -> Array:
    """Give an array the sizes of a mask, which are its own or zero."""
    for offset, size in enumerate(flags.shape):
        array = views.narrow(array, axis + offset, 0, size)
    return array


def _covering(flags: Array, axis: int, shape: Shape) -> Array:
    mask_axes = range(axis, axis + flags.ndim)
    return views.view(
        flags, [(size, {a - axis: 1} if a in mask_axes else {}) for a, size in enumerate(shape)]
    )


def select(source: Array, flags: Array, axis: int) -> Array:
    """Copy what a mask selects. Its axes are known to fit those that start at ``axis``."""
    mask, end = mask_of(flags), axis + flags.ndim

    def element(point: Point) -> Scalar:
        if source.ndim == flags.ndim:
            return flat_element(source, known_index(mask.positions.load(point))).load(())
        return source.load(_with_axes(point, axis, mask.point(point[axis])))

    others = [a for a in order_like(source.ndim, source) if not axis <= a < end]
    order = axis, *(a if a < axis else a - flags.ndim + 1 for a in others)
    with discardable():
        shape = *source.shape[:axis], mask.count, *source.shape[end:]
        result: Array = maps.generate(shape, element, order)
    _note(result, mask, source.ndim - end, _leaf(_under(source, mask.flags, axis)))
    return result


def _leaf(array: Array) -> Spread:
    return Spread((array,), lambda elements: elements[array])


def _spread_of(x: Array | Number, mask: Mask, trailing: int) -> Spread | None:
    """Spread an operand that this mask selected, or that is broadcast along the compacted axis."""
    if not isinstance(x, Array):
        return Spread((), lambda _: x)
    selection = _selection_of(x)
    if selection is not None and selection.mask is mask and selection.trailing == trailing:
        return selection.spread
    axis = x.ndim - trailing - 1
    if axis < 0:
        return _leaf(x)
    if x.shape[axis] != 1:
        return None
    axes: list[views.Axis] = [(size, {a: 1}) for a, size in enumerate(x.shape)]
    axes[axis : axis + 1] = [(1, {})] * mask.flags.ndim
    return _leaf(views.view(x, axes))


def elementwise(name: Hashable, function: Callable[..., Any], *operands: Array | Number) -> Any:
    """Do `maps.elementwise` with a function that ``name`` stands for, and that reads no array."""
    selection = next(filter(None, map(_selection_of, operands)), None)
    if selection is None:
        result = maps.elementwise(function, *operands)
    else:
        with discardable():
            result = maps.elementwise(function, *operands)
    if not isinstance(result, Array):
        return result
    remember(("recipe", result.root.buffer), _Recipe(result, name, operands, Mark.here()))
    if selection is not None:
        mask, trailing = selection.mask, selection.trailing
        parts = [part for x in operands if (part := _spread_of(x, mask, trailing))]
        if len(parts) == len(operands):
            _note(result, mask, trailing, _applied(function, parts))
    return result


def _applied(function: Callable[..., Any], parts: Sequence[Spread]) -> Spread:
    def compute(elements: Elements) -> Scalar:
        result = function(*(part.compute(elements) for part in parts))
        return cast(result, dtype_of(result))

    sources = dict.fromkeys(source for part in parts for source in part.sources)
    return Spread(tuple(sources), compute, 1 + sum(part.steps for part in parts))


def assign(target: Array, flags: Array, axis: int, value: Array | Number) -> None:
    """Store a value, which is known to broadcast to it, in what `select` would copy."""
    mask, end = mask_of(flags), axis + flags.ndim
    if (spread := _spread_of(value, mask, target.ndim - end)) is not None:
        _assign_spread(_under(target, mask.flags, axis), mask.flags, axis, spread)
        return
    shape = *target.shape[:axis], mask.count, *target.shape[end:]
    staged = maps.copy(value, target.dtype)

    def store(point: Point) -> None:
        where = _with_axes(point, axis, mask.point(point[axis]))
        target.store(where, maps.element_at(staged, shape, point))

    maps.for_each(shape, store)


def _assign_spread(target: Array, flags: Array, axis: int, spread: Spread) -> None:
    covering = _covering(flags, axis, target.shape)

    def element(point: Point, otherwise: Scalar) -> Any:
        elements = spread.read(target.shape, point)
        return branch(
            nonzero(covering.load(point)),
            lambda: cast(spread.compute(elements), target.dtype),
            lambda: otherwise,
        )

    if not recall(IN_MAP):
        maps.overwrite(target, lambda point: element(point, target.load(point)))
        return
    # Storing an old value again could undo what another iteration of a prange has stored.
    wanted = maps.copy(covering)
    staged = maps.generate(target.shape, lambda point: element(point, cast(0, target.dtype)))

    def store(point: Point) -> None:
        new = staged.load(point)
        branch(nonzero(wanted.load(point)), functools.partial(target.store, point, new))

    maps.for_each(target.shape, store)


def reduce(
    array: Array,
    axes: Sequence[int],
    element: Callable[[Scalar, Point], Sequence[Number]],
    identities: Accumulator,
    combine: Combine,
    finish: Callable[..., Number] = lambda total: total,
    *,
    keepdims: bool = False,
) -> Any:
    """Do `maps.reduce`, over the elements where they lie if the array is a selection."""
    selection = _selection_of(array)
    axis = -1 if selection is None else array.ndim - selection.trailing - 1
    if (
        selection is None
        or axis not in axes
        or (keepdims and selection.mask.flags.ndim > 1)
        or _needs_index(array, axis, element)
    ):
        return maps.reduce(array, axes, element, identities, combine, finish, keepdims=keepdims)
    flags, spread = selection.mask.flags, selection.spread
    shape, end = _with_axes(array.shape, axis, flags.shape), axis + flags.ndim

    def masked(flag: Scalar, point: Point) -> Any:
        elements = spread.read(shape, point)

        def kept() -> Accumulator:
            value = cast(spread.compute(elements), array.dtype)
            parts = element(value, (*point[:axis], 0, *point[end:]))
            return tuple(cast(x, like.dtype) for x, like in zip(parts, identities, strict=True))

        return branch(nonzero(flag), kept, lambda: identities)

    wide = [*range(axis, end), *(a if a < axis else a + flags.ndim - 1 for a in axes if a != axis)]
    covering = _covering(flags, axis, shape)
    return maps.reduce(covering, wide, masked, identities, combine, finish, keepdims=keepdims)


def _needs_index(
    array: Array, axis: int, element: Callable[[Scalar, Point], Sequence[Number]]
) -> bool:
    """Trace an element in a block that is thrown away, to see if it uses one of its indices."""
    body, point = maps.open_map(array.shape)
    with inside(body):
        value = array.load((0,) * array.ndim)
        for part in element(value, point):
            cast(part, dtype_of(part))
    index = value_of(point[axis])
    return any(index in op.operands for op in walk(body.ops))
