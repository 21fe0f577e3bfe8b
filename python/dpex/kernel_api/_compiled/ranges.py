"""`Range` and `NdRange` in compiled code, where they are tuples of traced ints."""

from __future__ import annotations

from typing import Any

from ..._errors import UnmatchedNumberOfRangeDimsError, UnsupportedGroupWorkItemSizeError
from ..._frontend import integers
from ..._frontend.attributes import Method
from ..._frontend.builder import all_of, any_of
from ..._frontend.checks import TooDynamicError, check, check_number, fail
from ..._frontend.integers import Int
from ..._frontend.iteration import unpack
from ..._frontend.operators import get_item
from ..._frontend.scalars import is_number
from ..._frontend.table import Entry
from ..._frontend.values import as_index, is_index, static, type_name
from .._ranges import TOO_MANY_ITEMS, NdRange, Range
from .calling import means, readers


def constant_if_possible(size: Int) -> Int:
    """Compile in a size that depends only on int arguments."""
    try:
        return int(static(size, "a size"))
    except TooDynamicError:
        return size


def _extent(value: Any) -> Int:
    if not is_index(value):
        fail(TypeError, "an extent of a Range is an int, not {}", type_name(value))
    extent = as_index(value)
    message = "an extent of a Range cannot be negative, but one is {}"
    check(integers.at_most(0, extent), ValueError, message, extent)
    return extent


def _require_few_enough(extents: tuple[Int, ...]) -> None:
    """Raise where `Range` does. Extents that are sizes of arrays cost a launch no check."""

    def is_moderate(size: Int) -> bool:
        return size < 2**20 if isinstance(size, int) else integers.lower_bound(size) is not None

    if len(extents) > 1 and not all(map(is_moderate, extents)):
        room: Int = 2**63 - 1
        for size in extents:
            room = room // integers.maximum(size, 1)
        is_empty = (integers.at_most(size, 0) for size in extents)
        check_number(any_of(integers.less(0, room), *is_empty), ValueError, TOO_MANY_ITEMS)


@means(Range)
def make_range(dim0: Any, dim1: Any = None, dim2: Any = None) -> Any:
    given = (dim0, dim1, dim2)[: 3 if dim2 is not None else 2 if dim1 is not None else 1]
    extents = tuple(map(_extent, given))
    _require_few_enough(extents)
    return tuple.__new__(Range, extents)


def _as_range(extents: Any, role: str) -> Any:
    if is_number(extents) or extents is None:
        message = "the {} size of an NdRange is a Range or a sequence of ints, not {}"
        fail(TypeError, message, role, type_name(extents))
    values = unpack(extents)
    if not 1 <= len(values) <= 3:
        fail(TypeError, "the {} size of an NdRange has 1 to 3 extents, not {}", role, len(values))
    return make_range(*values)


@means(NdRange)
def make_nd_range(global_size: Any, local_size: Any) -> Any:
    whole, part = _as_range(global_size, "global"), _as_range(local_size, "local")
    if len(whole) != len(part):
        message = "the global range {} has rank {}, but the local range {} has rank {}"
        fail(UnmatchedNumberOfRangeDimsError, message, whole, len(whole), part, len(part))
    for axis, (total, extent) in enumerate(zip(whole, part, strict=True)):
        rest = total % integers.maximum(extent, 1)
        divides = all_of(integers.less(0, extent), integers.equal(rest, 0))
        message = "the local size {} does not divide the global size {}, in dimension {}"
        check(divides, UnsupportedGroupWorkItemSizeError, message, extent, total, axis)
    return tuple.__new__(NdRange, (whole, part))


def _of_range(space: Range, name: str) -> Any:
    if name == "get":
        return Method(Entry(name, lambda self, index: get_item(self, index)), space)  # noqa: PLW0108
    if name == "size":
        return Method(Entry(name, lambda self: integers.product(self)), space)  # noqa: PLW0108
    return getattr(space, name) if name in ("ndim", "dim0", "dim1", "dim2") else NotImplemented


def _of_nd_range(space: NdRange, name: str) -> Any:
    if name in ("get_global_range", "get_local_range"):
        return Method(Entry(name, getattr(NdRange, name)), space)
    return getattr(space, name) if name in ("global_range", "local_range") else NotImplemented


readers[Range] = _of_range
readers[NdRange] = _of_nd_range
