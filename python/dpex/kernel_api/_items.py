"""A work-item's place in its launch. In a linear id, the last dimension moves fastest."""

from __future__ import annotations

import math

# A work-group is cut, in the order of local linear ids, into sub-groups of this many items.
SUB_GROUP_SIZE = 32

type Index = tuple[int, ...]


class Item:
    """One work-item of a `Range`. The launch passes it as the kernel's first argument."""

    __slots__ = ("_extents", "_index")

    def __init__(self, extents: Index, index: Index) -> None:
        self._extents = extents
        self._index = index

    def __repr__(self) -> str:
        return f"<item {self._index} of {tuple(self._extents)}>"

    @property
    def dimensions(self) -> int:
        """The rank of the range."""
        return len(self._index)

    def get_id(self, idx: int) -> int:
        """Give the item's position along a dimension."""
        return _along(self._index, idx)

    def get_range(self, idx: int) -> int:
        """Give the number of items along a dimension."""
        return _along(self._extents, idx)

    def get_linear_id(self) -> int:
        """Give the item's position among all items."""
        linear = 0
        for position, extent in zip(self._index, self._extents, strict=True):
            linear = linear * extent + position
        return linear

    def get_linear_range(self) -> int:
        """Give the number of items."""
        return math.prod(self._extents)


class NdItem:
    """One work-item of an `NdRange`. The launch passes it as the kernel's first argument."""

    __slots__ = ("_global", "_group", "_local")

    def __init__(self, in_launch: Item, in_group: Item, group: Item) -> None:
        self._global = in_launch
        self._local = in_group
        self._group = group

    def __repr__(self) -> str:
        return f"<item {self._global._index}: {self._local._index} in group {self._group._index}>"

    @property
    def dimensions(self) -> int:
        """The rank of the range."""
        return self._global.dimensions

    def get_global_id(self, idx: int) -> int:
        """Give the item's position in the launch, along a dimension."""
        return self._global.get_id(idx)

    def get_global_range(self, idx: int) -> int:
        """Give the number of items of the launch along a dimension."""
        return self._global.get_range(idx)

    def get_global_linear_id(self) -> int:
        """Give the item's position among all items of the launch."""
        return self._global.get_linear_id()

    def get_global_linear_range(self) -> int:
        """Give the number of items of the launch."""
        return self._global.get_linear_range()

    def get_local_id(self, idx: int) -> int:
        """Give the item's position in its work-group, along a dimension."""
        return self._local.get_id(idx)

    def get_local_range(self, idx: int) -> int:
        """Give the number of items of a work-group along a dimension."""
        return self._local.get_range(idx)

    def get_local_linear_id(self) -> int:
        """Give the item's position among all items of its work-group."""
        return self._local.get_linear_id()

    def get_local_linear_range(self) -> int:
        """Give the number of items of a work-group."""
        return self._local.get_linear_range()

    def get_group(self) -> Group:
        """Give the item's work-group."""
        return Group(self._group, self._local)

    def get_sub_group(self) -> SubGroup:
        """Give the item's sub-group."""
        return SubGroup(self._local)


class Group:
    """The items that share local memory and barriers, as one of them sees it."""

    __slots__ = ("_group", "_local")

    def __init__(self, group: Item, in_group: Item) -> None:
        self._group = group
        self._local = in_group

    def __repr__(self) -> str:
        return f"<group {self._group._index} of {self._group._extents}>"

    @property
    def dimensions(self) -> int:
        """The rank of the range."""
        return self._group.dimensions

    @property
    def leader(self) -> bool:
        """Whether this item is the first of the group."""
        return self._local.get_linear_id() == 0

    def get_group_id(self, dim: int) -> int:
        """Give the group's position along a dimension."""
        return self._group.get_id(dim)

    def get_group_range(self, dim: int) -> int:
        """Give the number of groups along a dimension."""
        return self._group.get_range(dim)

    def get_group_linear_id(self) -> int:
        """Give the group's position among all groups."""
        return self._group.get_linear_id()

    def get_group_linear_range(self) -> int:
        """Give the number of groups."""
        return self._group.get_linear_range()

    def get_local_id(self, dim: int) -> int:
        """Give this item's position in the group, along a dimension."""
        return self._local.get_id(dim)

    def get_local_range(self, dim: int) -> int:
        """Give the number of items of the group along a dimension."""
        return self._local.get_range(dim)

    def get_local_linear_id(self) -> int:
        """Give this item's position among all items of the group."""
        return self._local.get_linear_id()

    def get_local_linear_range(self) -> int:
        """Give the number of items of the group."""
        return self._local.get_linear_range()


class SubGroup:
    """32 consecutive items of a work-group, as one of them sees it. The last may have fewer."""

    __slots__ = ("_local",)

    def __init__(self, in_group: Item) -> None:
        self._local = in_group

    def __repr__(self) -> str:
        return f"<sub-group {self.get_group_linear_id()} of {self.get_group_linear_range()}>"

    @property
    def dimensions(self) -> int:
        """The rank of a sub-group, which is 1."""
        return 1

    @property
    def leader(self) -> bool:
        """Whether this item is the first of the sub-group."""
        return self.get_local_linear_id() == 0

    def get_group_linear_id(self) -> int:
        """Give the sub-group's position in its work-group."""
        return self._local.get_linear_id() // SUB_GROUP_SIZE

    def get_group_linear_range(self) -> int:
        """Give the number of sub-groups of the work-group."""
        return -(-self._local.get_linear_range() // SUB_GROUP_SIZE)

    def get_local_linear_id(self) -> int:
        """Give this item's position in the sub-group."""
        return self._local.get_linear_id() % SUB_GROUP_SIZE

    def get_local_linear_range(self) -> int:
        """Give the number of items of the sub-group."""
        before = self.get_group_linear_id() * SUB_GROUP_SIZE
        return min(SUB_GROUP_SIZE, self._local.get_linear_range() - before)

    def get_group_id(self, dim: int = 0) -> int:
        """Give the sub-group's position in its work-group."""
        return _along((self.get_group_linear_id(),), dim)

    def get_group_range(self, dim: int = 0) -> int:
        """Give the number of sub-groups of the work-group."""
        return _along((self.get_group_linear_range(),), dim)

    def get_local_id(self, dim: int = 0) -> int:
        """Give this item's position in the sub-group."""
        return _along((self.get_local_linear_id(),), dim)

    def get_local_range(self, dim: int = 0) -> int:
        """Give the number of items of the sub-group."""
        return _along((self.get_local_linear_range(),), dim)

    def get_max_local_range(self, dim: int = 0) -> int:
        """Give the number of items of a full sub-group."""
        return _along((SUB_GROUP_SIZE,), dim)


def _along(values: Index, dimension: int) -> int:
    if not 0 <= dimension < len(values):
        raise IndexError(f"there is no dimension {dimension} in a range of rank {len(values)}")
    return values[dimension]
