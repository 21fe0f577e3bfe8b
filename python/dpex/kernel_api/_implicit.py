"""The older kernel API, under OpenCL's names, whose kernels take no item.

In a plain `Range`, each item is a work-group of its own. Beyond the rank of the launch, an id is 0
and a size is 1.
"""

from __future__ import annotations

from typing import Any

from ._atomics import AtomicRef
from ._enums import MemoryOrder
from ._items import Index
from ._memory import Shape, as_dtype, as_shape
from ._running import work_item

LOCAL_MEM_FENCE = 1
GLOBAL_MEM_FENCE = 2


def get_work_dim() -> int:
    """Give the rank of the launch."""
    return work_item("get_work_dim").place.dimensions


def get_global_id(dim: int) -> int:
    """Give the item's position in the launch, along a dimension."""
    return _along(work_item("get_global_id").place._global._index, dim, 0)


def get_local_id(dim: int) -> int:
    """Give the item's position in its work-group, along a dimension."""
    return _along(work_item("get_local_id").place._local._index, dim, 0)


def get_group_id(dim: int) -> int:
    """Give the work-group's position along a dimension."""
    return _along(work_item("get_group_id").place._group._index, dim, 0)


def get_global_size(dim: int) -> int:
    """Give the number of items of the launch along a dimension."""
    return _along(work_item("get_global_size").place._global._extents, dim, 1)


def get_local_size(dim: int) -> int:
    """Give the number of items of a work-group along a dimension."""
    return _along(work_item("get_local_size").place._local._extents, dim, 1)


def get_num_groups(dim: int) -> int:
    """Give the number of work-groups along a dimension."""
    return _along(work_item("get_num_groups").place._group._extents, dim, 1)


def barrier(flags: int = GLOBAL_MEM_FENCE) -> None:
    """Wait until all items of the work-group are here. Local and global memory are both ordered."""
    work_item("barrier").meet("barrier", None, lambda values: values)


def mem_fence(flags: int = GLOBAL_MEM_FENCE) -> None:
    """Keep this item's accesses from being reordered across the call."""
    work_item("mem_fence").fence(MemoryOrder.SEQ_CST)


class local:  # noqa: N801
    """Memory that the items of a work-group share."""

    @staticmethod
    def array(shape: Shape, dtype: Any) -> Any:
        """Give the group's array for this place in the kernel. It starts undefined."""
        return work_item("local.array").local_array(as_shape(shape), as_dtype(dtype))


class private:  # noqa: N801
    """Memory that belongs to one work-item."""

    @staticmethod
    def array(shape: Shape, dtype: Any) -> Any:
        """Give a new array. It starts undefined."""
        return work_item("private.array").private_array(as_shape(shape), as_dtype(dtype))


class atomic:  # noqa: N801
    """Relaxed atomic updates."""

    @staticmethod
    def add(ary: Any, idx: Any, val: Any) -> Any:
        """Add `val` to ``ary[idx]``, and give its value before."""
        return AtomicRef(ary, idx).fetch_add(val)

    @staticmethod
    def sub(ary: Any, idx: Any, val: Any) -> Any:
        """Subtract `val` from ``ary[idx]``, and give its value before."""
        return AtomicRef(ary, idx).fetch_sub(val)


def _along(values: Index, dimension: int, beyond: int) -> int:
    return values[dimension] if 0 <= dimension < len(values) else beyond
