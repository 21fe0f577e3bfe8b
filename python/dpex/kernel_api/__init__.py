"""What a kernel is written with, under SYCL's names."""

from ._atomics import AtomicRef, atomic_fence
from ._collectives import (
    exclusive_scan_over_group,
    group_barrier,
    group_broadcast,
    inclusive_scan_over_group,
    reduce_over_group,
)
from ._enums import AddressSpace, MemoryOrder, MemoryScope
from ._items import Group, Item, NdItem, SubGroup
from ._memory import LocalAccessor, PrivateArray
from ._ranges import NdRange, Range
from ._simulator import call_kernel

__all__ = [
    "AddressSpace",
    "AtomicRef",
    "Group",
    "Item",
    "LocalAccessor",
    "MemoryOrder",
    "MemoryScope",
    "NdItem",
    "NdRange",
    "PrivateArray",
    "Range",
    "SubGroup",
    "atomic_fence",
    "call_kernel",
    "exclusive_scan_over_group",
    "group_barrier",
    "group_broadcast",
    "inclusive_scan_over_group",
    "reduce_over_group",
]
