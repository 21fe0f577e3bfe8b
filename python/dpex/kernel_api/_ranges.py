"""The index spaces that a kernel is launched over. Each launch makes one, so they stay cheap."""

from __future__ import annotations

import math
import operator
from collections.abc import Iterable
from typing import Any, Self, SupportsIndex

from .._errors import UnmatchedNumberOfRangeDimsError, UnsupportedGroupWorkItemSizeError

TOO_MANY_ITEMS = "a Range has fewer than 2**63 items"


class _Record[T](tuple[T, ...]):
    """A tuple that dispatch and the tracer take apart and rebuild, as they do a named tuple."""

    __slots__ = ()

    @classmethod
    def _make(cls, items: Iterable[Any]) -> Self:
        return tuple.__new__(cls, items)

    def __getnewargs__(self) -> tuple[Any, ...]:
        return tuple(self)


class Range(_Record[int]):
    """The number of work-items along each of one to three dimensions.

    Parameters
    ----------
    dim0, dim1, dim2 : int
        A range with an extent of 0 has no items.
    """

    __slots__ = ()
    _fields = ("dim0", "dim1", "dim2")

    def __new__(
        cls,
        dim0: SupportsIndex,
        dim1: SupportsIndex | None = None,
        dim2: SupportsIndex | None = None,
    ) -> Self:
        if dim1 is None and dim2 is None:
            return tuple.__new__(cls, (dim0 if type(dim0) is int and dim0 >= 0 else _extent(dim0),))
        first, second = _extent(dim0), _extent(dim1)
        third = 1 if dim2 is None else _extent(dim2)
        if first * second * third >= 2**63:
            raise ValueError(TOO_MANY_ITEMS)
        return tuple.__new__(cls, (first, second) if dim2 is None else (first, second, third))

    def __repr__(self) -> str:
        return f"Range({', '.join(map(str, self))})"

    def get(self, index: int) -> int:
        """Give the extent of one dimension."""
        return self[index]

    def size(self) -> int:
        """Give the number of items."""
        return math.prod(self)

    @property
    def ndim(self) -> int:
        """The number of dimensions."""
        return len(self)

    @property
    def dim0(self) -> int:
        """The first extent."""
        return self[0]

    @property
    def dim1(self) -> int:
        """The second extent, or -1 if there is none."""
        return self[1] if len(self) > 1 else -1

    @property
    def dim2(self) -> int:
        """The third extent, or -1 if there is none."""
        return self[2] if len(self) > 2 else -1


class NdRange(_Record[Range]):
    """A range whose items are split into equal work-groups.

    Parameters
    ----------
    global_size : Range or sequence of int
        The number of items along each dimension.
    local_size : Range or sequence of int
        The number of items of one group along each dimension.

    Raises
    ------
    UnmatchedNumberOfRangeDimsError
        If the two differ in rank.
    UnsupportedGroupWorkItemSizeError
        If a local extent does not divide its global extent.
    """

    __slots__ = ()
    _fields = ("global_range", "local_range")

    def __new__(
        cls, global_size: Iterable[SupportsIndex], local_size: Iterable[SupportsIndex]
    ) -> Self:
        whole = global_size if type(global_size) is Range else _range(global_size, "global")
        part = local_size if type(local_size) is Range else _range(local_size, "local")
        if len(whole) != len(part):
            raise UnmatchedNumberOfRangeDimsError(
                f"the global range {tuple(whole)} has rank {len(whole)}, "
                f"but the local range {tuple(part)} has rank {len(part)}"
            )
        for axis, extent in enumerate(part):
            if not extent or whole[axis] % extent:
                raise UnsupportedGroupWorkItemSizeError(
                    f"the local size {extent} does not divide the global size {whole[axis]}, "
                    f"in dimension {axis}"
                )
        return tuple.__new__(cls, (whole, part))

    def __repr__(self) -> str:
        return f"NdRange({tuple(self[0])}, {tuple(self[1])})"

    @property
    def global_range(self) -> Range:
        """The extents of the whole launch."""
        return self[0]

    @property
    def local_range(self) -> Range:
        """The extents of one work-group."""
        return self[1]

    def get_global_range(self) -> Range:
        """Give the extents of the whole launch."""
        return self[0]

    def get_local_range(self) -> Range:
        """Give the extents of one work-group."""
        return self[1]


def _extent(value: SupportsIndex | None) -> int:
    try:
        extent = operator.index(value)  # type: ignore[arg-type]
    except TypeError:
        hint = ". Write Range(*shape)." if isinstance(value, tuple | list) else ""
        raise TypeError(
            f"an extent of a Range is an int, not {type(value).__name__}{hint}"
        ) from None
    if extent < 0:
        raise ValueError(f"an extent of a Range cannot be negative, but one is {extent}")
    return extent


def _range(extents: Iterable[SupportsIndex], role: str) -> Range:
    try:
        values = tuple(extents)
    except TypeError:
        raise TypeError(
            f"the {role} size of an NdRange is a Range or a sequence of ints, "
            f"not {type(extents).__name__}"
        ) from None
    if not 1 <= len(values) <= 3:
        raise TypeError(f"the {role} size of an NdRange has 1 to 3 extents, not {len(values)}")
    return Range(*values)
