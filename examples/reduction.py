"""Sums an array in two ways: with a tree in local memory, and with a group function.

Each launch leaves one partial sum for each work-group, so it is repeated until one is left.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

import dpex
from dpex import kernel_api as kapi

type Array = NDArray[np.float32]

GROUP = 64


@dpex.kernel
def sum_by_tree(item: kapi.NdItem, values: Array, sums: Array, tree: Array) -> None:
    group, i, lane = item.get_group(), item.get_global_id(0), item.get_local_id(0)
    tree[lane] = values[i] if i < len(values) else values.dtype.type(0)
    half = GROUP // 2
    while half > 0:
        kapi.group_barrier(group)
        if lane < half:
            tree[lane] += tree[lane + half]
        half //= 2
    if group.leader:
        sums[group.get_group_id(0)] = tree[0]


@dpex.kernel
def sum_by_group(item: kapi.NdItem, values: Array, sums: Array) -> None:
    group, i = item.get_group(), item.get_global_id(0)
    value = values[i] if i < len(values) else values.dtype.type(0)
    total = kapi.reduce_over_group(group, value, np.add)
    if group.leader:
        sums[group.get_group_id(0)] = total


def total(values: Array, *, tree: bool, launch: Callable[..., None] = dpex.call_kernel) -> float:
    """Return the sum. With ``launch=kapi.call_kernel``, the simulator runs the kernels."""
    while len(values) > 1:
        sums = np.empty(-(-len(values) // GROUP), values.dtype)
        space = dpex.NdRange((len(sums) * GROUP,), (GROUP,))
        if tree:
            launch(sum_by_tree, space, values, sums, kapi.LocalAccessor(GROUP, values.dtype))
        else:
            launch(sum_by_group, space, values, sums)
        values = sums
    return float(values[0]) if len(values) else 0.0


def main() -> None:
    values = np.random.default_rng(0).random(1_000_000, np.float32)
    print(f"tree   {total(values, tree=True):.1f}")
    print(f"group  {total(values, tree=False):.1f}")
    print(f"NumPy  {values.sum():.1f}")


if __name__ == "__main__":
    main()
