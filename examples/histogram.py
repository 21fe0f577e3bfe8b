"""Counts the grey levels of an image with atomics.

Each work-group counts into local memory, and adds its counts to the global ones only at the end,
so that groups seldom contend for an element.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

import dpex
from dpex import kernel_api as kapi

type Pixels = NDArray[np.uint8]
type Counts = NDArray[np.int32]

LEVELS = 256
GROUP = 64
PIXELS_PER_ITEM = 32


@dpex.kernel
def count_levels(item: kapi.NdItem, pixels: Pixels, counts: Counts, group_counts: Counts) -> None:
    group, lane = item.get_group(), item.get_local_id(0)
    for level in range(lane, LEVELS, GROUP):
        group_counts[level] = 0
    kapi.group_barrier(group)

    for i in range(item.get_global_id(0), len(pixels), item.get_global_range(0)):
        kapi.AtomicRef(group_counts, pixels[i]).fetch_add(1)
    kapi.group_barrier(group)

    for level in range(lane, LEVELS, GROUP):
        kapi.AtomicRef(counts, level).fetch_add(group_counts[level])


def histogram(image: Pixels, launch: Callable[..., None] = dpex.call_kernel) -> Counts:
    """Return each level's count. With ``launch=kapi.call_kernel``, the simulator counts."""
    counts = np.zeros(LEVELS, np.int32)
    groups = -(-image.size // (GROUP * PIXELS_PER_ITEM))
    space = dpex.NdRange((groups * GROUP,), (GROUP,))
    launch(count_levels, space, image.ravel(), counts, kapi.LocalAccessor(LEVELS, np.int32))
    return counts


def main() -> None:
    image = np.random.default_rng(0).normal(128, 40, (1080, 1920)).clip(0, 255).astype(np.uint8)
    bands = histogram(image).reshape(16, -1).sum(axis=1)
    for band, count in enumerate(bands):
        print(f"{band * 16:3}-{band * 16 + 15:3} {count:7} {'#' * (50 * count // bands.max())}")


if __name__ == "__main__":
    main()
