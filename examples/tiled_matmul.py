"""Multiplies matrices with a kernel whose work-groups share tiles in local memory.

Each element of a tile is loaded once from global memory, and then used by a whole row or column of
the group. In `dpjit`, ``a @ b`` does this for you.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

import dpex
from dpex import kernel_api as kapi

type Array = NDArray[np.float32]

TILE = 8


@dpex.kernel
def multiply_tiles(
    item: kapi.NdItem, a: Array, b: Array, c: Array, a_tile: Array, b_tile: Array
) -> None:
    row, column = item.get_global_id(0), item.get_global_id(1)
    i, j = item.get_local_id(0), item.get_local_id(1)
    rows, depth = a.shape
    columns = b.shape[1]
    zero = c.dtype.type(0)

    # Items beyond the edge cannot return early: the whole group must reach each barrier.
    total = zero
    for start in range(0, depth, TILE):
        a_tile[i, j] = a[row, start + j] if row < rows and start + j < depth else zero
        b_tile[i, j] = b[start + i, column] if start + i < depth and column < columns else zero
        kapi.group_barrier(item.get_group())
        for k in range(TILE):
            total += a_tile[i, k] * b_tile[k, j]
        kapi.group_barrier(item.get_group())
    if row < rows and column < columns:
        c[row, column] = total


def matmul(a: Array, b: Array, launch: Callable[..., None] = dpex.call_kernel) -> Array:
    """Return ``a @ b``. With ``launch=kapi.call_kernel``, the simulator runs the kernel."""
    c = np.empty((a.shape[0], b.shape[1]), a.dtype)
    padded = [-(-extent // TILE) * TILE for extent in c.shape]
    a_tile = kapi.LocalAccessor((TILE, TILE), a.dtype)
    b_tile = kapi.LocalAccessor((TILE, TILE), b.dtype)
    launch(multiply_tiles, dpex.NdRange(padded, (TILE, TILE)), a, b, c, a_tile, b_tile)
    return c


def main() -> None:
    random = np.random.default_rng(0)
    a, b = random.random((500, 300), np.float32), random.random((300, 700), np.float32)
    error = np.abs(matmul(a, b) / (a @ b) - 1).max()
    print(f"{a.shape} @ {b.shape}: the largest relative difference from NumPy is {error:.1e}.")


if __name__ == "__main__":
    main()
