"""Work-groups and their local memory, for algorithms that suit a GPU.

The body of `for_each_group` is uniform code: it runs once for the group. Maps inside it are spread
over the group's items, and the compiler puts barriers between them. It means the same on every
target, and is only slow where there are no work-groups.
"""

from __future__ import annotations

from collections.abc import Callable

from .arrays import Array, Point, Shape, allocate
from .builder import IN_MAP, active, inside, recall
from .maps import close_map, open_map
from .scalars import DType


def has_groups() -> bool:
    """Whether a map that starts here can have work-groups of a GPU to itself."""
    return active().target.gpu and not recall(IN_MAP)


def for_each_group(shape: Shape, group_size: int, visit: Callable[[Point], None]) -> None:
    """Run ``visit`` at each point, in any order, on a work-group of ``group_size`` items."""
    body, point = open_map(shape)
    with inside(body):
        visit(point)
    close_map(shape, body, attribute=f"group_size = {group_size} : i64")


def allocate_local(shape: Shape, dtype: DType) -> Array:
    """Make an uninitialised array that belongs to the work-group, directly in its body.

    It is local memory if its size is constant and fits. It becomes registers if its leading axes
    are only indexed by the points of maps of that shape, with at most one point for each item.
    """
    return allocate(shape, dtype, local=True)


def local_capacity(itemsize: int) -> int:
    """Give how many elements a group should hold at most: a power of two, in half its memory."""
    return 1 << max(active().target.local_bytes // (2 * itemsize), 1).bit_length() - 1
