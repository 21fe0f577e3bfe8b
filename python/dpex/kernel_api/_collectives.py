"""What the items of a group do together.

Each function here is a barrier for the whole work-group, even when it is given a sub-group.
"""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from ._enums import MemoryOrder, MemoryScope
from ._items import SUB_GROUP_SIZE, Group, Item, SubGroup
from ._running import work_item

type Operation = Callable[[Any, Any], Any]

# Each ufunc, the kinds of dtype that it combines, and the other ways to spell it.
_OPERATIONS: tuple[tuple[np.ufunc, str, tuple[Operation, ...]], ...] = (
    (np.add, "iufc", (operator.add,)),
    (np.multiply, "iufc", (operator.mul,)),
    (np.minimum, "biuf", (min,)),
    (np.maximum, "biuf", (max,)),
    (np.bitwise_and, "biu", (operator.and_,)),
    (np.bitwise_or, "biu", (operator.or_,)),
    (np.bitwise_xor, "biu", (operator.xor,)),
    (np.logical_and, "b", ()),
    (np.logical_or, "b", ()),
)


def group_barrier(
    group: Group | SubGroup, fence_scope: MemoryScope = MemoryScope.WORK_GROUP
) -> None:
    """Wait until all items of the work-group are here. Each then sees what the others wrote.

    Parameters
    ----------
    group : Group or SubGroup
    fence_scope : MemoryScope
    """
    item, wide = work_item("group_barrier"), MemoryScope(fence_scope) >= MemoryScope.DEVICE
    if wide:
        item.fence(MemoryOrder.ACQ_REL)
    _together("group_barrier", group, None, lambda values: values)
    if wide:
        item.fence(MemoryOrder.ACQ_REL)


def group_broadcast(group: Group | SubGroup, x: Any, local_id: int | tuple[int, ...] = 0) -> Any:
    """Give every item the value of one item.

    Parameters
    ----------
    group : Group or SubGroup
    x : scalar
    local_id : int or tuple of int
        The source's local linear id in `group`, or its local id along each dimension. All items of
        `group` give the same one.
    """
    _check_group("group_broadcast", group)
    if isinstance(local_id, tuple):
        extents = tuple(map(group.get_local_range, range(group.dimensions)))
        index = tuple(map(operator.index, local_id))
    else:
        extents, index = (group.get_local_linear_range(),), (operator.index(local_id),)
    if len(index) != len(extents) or not all(
        0 <= i < n for i, n in zip(index, extents, strict=True)
    ):
        raise IndexError(f"there is no item {local_id} in a group of size {extents}")

    def pick(given: list[tuple[Any, int]]) -> list[Any]:
        sources = sorted({source for _, source in given})
        if len(sources) > 1:
            raise ValueError(f"the items name different sources for one broadcast: {sources}")
        values, plain = _gather([value for value, _ in given])
        return _scatter(values[sources * len(given)], plain)

    return _together("group_broadcast", group, (x, Item(extents, index).get_linear_id()), pick)


def reduce_over_group(group: Group | SubGroup, x: Any, op: Operation = operator.add) -> Any:
    """Combine the values of all items, and give each item the result.

    Parameters
    ----------
    group : Group or SubGroup
    x : scalar
        The result has its type.
    op : callable
        ``min``, ``max``; ``add``, ``mul``, ``and_``, ``or_`` or ``xor`` of `operator`; the ufunc of
        NumPy for one of these; ``numpy.logical_and`` or ``numpy.logical_or``.
    """
    return _fold("reduce_over_group", group, x, op, lambda scan, _: scan[[-1] * len(scan)])


def inclusive_scan_over_group(group: Group | SubGroup, x: Any, op: Operation = operator.add) -> Any:
    """Combine this item's value with those of the items before it, by local linear id.

    The parameters are those of `reduce_over_group`.
    """
    return _fold("inclusive_scan_over_group", group, x, op, lambda scan, _: scan)


def exclusive_scan_over_group(group: Group | SubGroup, x: Any, op: Operation = operator.add) -> Any:
    """Combine the values of the items before this one. The first item gets the identity of `op`.

    The parameters are those of `reduce_over_group`.
    """
    return _fold(
        "exclusive_scan_over_group", group, x, op, lambda scan, first: np.append(first, scan[:-1])
    )


def combiner(op: object, dtype: np.dtype[Any]) -> tuple[np.ufunc, Any]:
    """Give the ufunc that `op` stands for, and its identity as a scalar of `dtype`."""
    for ufunc, kinds, spellings in _OPERATIONS:
        of_dpnp = type(op).__module__.startswith("dpnp.") and _dpnp_function(ufunc) is op
        if op is ufunc or of_dpnp or any(op is spelling for spelling in spellings):
            if dtype.kind not in kinds:
                raise TypeError(f"a group cannot combine {dtype} values with {ufunc.__name__}")
            return ufunc, _identity(ufunc, dtype)
    names = ", ".join(ufunc.__name__ for ufunc, _, _ in _OPERATIONS)
    raise TypeError(
        f"a group cannot combine values with {getattr(op, '__name__', op)}. It takes min, max, "
        f"NumPy's {names}, and their forms in the operator module."
    )


def _dpnp_function(ufunc: np.ufunc) -> object:
    return getattr(__import__("dpnp"), ufunc.__name__)


def _identity(ufunc: np.ufunc, dtype: np.dtype[Any]) -> Any:
    if ufunc.identity is not None:
        return np.array(ufunc.identity).astype(dtype)[()]
    if dtype.kind in "iu":
        ends: tuple[Any, Any] = np.iinfo(dtype).min, np.iinfo(dtype).max
    else:
        ends = (False, True) if dtype.kind == "b" else (-np.inf, np.inf)
    return dtype.type(ends[ufunc is np.minimum])


def _fold(name: str, group: Group | SubGroup, x: Any, op: Operation, finish: Operation) -> Any:
    def combine(given: list[Any]) -> list[Any]:
        values, plain = _gather(given)
        ufunc, identity = combiner(op, values.dtype)
        return _scatter(finish(ufunc.accumulate(values, dtype=values.dtype), identity), plain)

    return _together(name, group, x, combine)


def _gather(given: list[Any]) -> tuple[Any, bool]:
    """Give the items' values as one array, and whether all are Python's own scalars."""
    for value in given:
        if not isinstance(value, int | float | complex | np.number | np.bool_):
            raise TypeError(f"a group works on scalars, not on {type(value).__name__}")
    plain = not any(isinstance(value, np.generic) for value in given)
    return np.array(given, np.result_type(*given)), plain


def _scatter(results: Any, plain: bool) -> list[Any]:
    return list(results.tolist() if plain else results)


def _check_group(name: str, group: object) -> None:
    if not isinstance(group, Group | SubGroup):
        raise TypeError(
            f"{name} takes item.get_group() or item.get_sub_group(), not {type(group).__name__}"
        )


def _together(
    name: str, group: Group | SubGroup, value: Any, combine: Callable[[list[Any]], list[Any]]
) -> Any:
    _check_group(name, group)

    def by_sub_group(values: list[Any]) -> list[Any]:
        starts = range(0, len(values), SUB_GROUP_SIZE)
        return [x for start in starts for x in combine(values[start : start + SUB_GROUP_SIZE])]

    return work_item(name).meet(name, value, combine if isinstance(group, Group) else by_sub_group)
