"""Stores and updates whose targets may collide, made in order and still in parallel.

Each of a few parts owns a range of the targets, and goes through all the items for its own. So the
last duplicate wins, and float sums are those of a serial loop, however many parts there are.
On a GPU a stable sort brings each target's items together, and the first of them runs them all.
"""

from __future__ import annotations

from collections.abc import Callable

from . import integers, sorting
from .arrays import Point, allocate
from .builder import IN_MAP, Bit, all_of, compute, negate, recall
from .control import branch, loop, loop_while, repeat
from .groups import has_groups
from .integers import Int
from .ir import INDEX
from .maps import for_each, generate
from .scalars import INT64, boolean, cast, nonzero, to_int
from .scans import known_index

# Every part reads every index, so more of them gain little.
_MAX_PARTS = 8
_MIN_WORK_OF_PART = 2**14
# A part first picks its own out of this many items, which takes no branch.
_BATCH = 512
# For less than this, one item of a GPU is faster than the launches of a sort.
_MIN_WORK_TO_SORT = 256

type TargetOf = Callable[[Int], Int]
type Visit = Callable[[Int, Int], object]


def scatter(count: Int, extent: Int, target_of: TargetOf, visit: Visit, weight: Int = 1) -> None:
    """Run ``visit(item, target_of(item))`` for each of ``range(count)``, in order for each target.

    An item whose target is outside ``range(extent)`` is skipped. Visits with different targets may
    not touch what the other stores. ``target_of`` is run by every part, so it should be little more
    than a load. ``weight`` is how many elements one visit stores.
    """

    def serially() -> None:
        repeat(0, count, lambda item: _visit_in_range(item, target_of(item), extent, visit))

    if recall(IN_MAP):
        serially()
    elif has_groups():
        # A serial loop over rows would stay on the host, and read each target from there.
        little = integers.equal(weight, 1) is True and integers.less(count, _MIN_WORK_TO_SORT)
        branch(little, serially, lambda: _by_sorting(count, extent, target_of, visit))
    else:
        _in_parts(count, extent, target_of, visit, weight)


def _by_sorting(count: Int, extent: Int, target_of: TargetOf, visit: Visit) -> None:
    targets, items = sorting.sort(
        *generate((count,), lambda at: (cast(target_of(at[0]), INT64), cast(at[0], INT64)))
    )

    def run_if_first(point: Point) -> None:
        [first], target = point, targets.load(point)

        def is_alike(slot: Int) -> Bit:
            clamped = integers.maximum(integers.minimum(slot, count - 1), 0)
            return all_of(integers.equal(slot, clamped), nonzero(targets.load([clamped]) == target))

        def step(slot: Int) -> Int:
            visit(known_index(items.load([slot])), known_index(target))
            return slot + 1

        def run() -> None:
            loop_while(first, is_alike, step)

        in_range = nonzero((target >= 0) & (target < cast(extent, INT64)))
        branch(all_of(in_range, negate(is_alike(first - 1))), run)

    for_each((count,), run_if_first)


def _in_parts(count: Int, extent: Int, target_of: TargetOf, visit: Visit, weight: Int) -> None:
    units = integers.wrap(compute(INDEX, "kernel.compute_units", hoist=True), 0)
    worthwhile = integers.minimum(count * weight // _MIN_WORK_OF_PART, _MAX_PARTS)
    parts = integers.maximum(integers.minimum(units, worthwhile), 1)
    width = integers.count_steps(extent, parts)

    def run_part(point: Point) -> None:
        low = point[0] * width
        high = integers.minimum(low + width, extent)
        items, targets = (allocate((_BATCH,), INT64) for _ in range(2))

        def pick(item: Int, picked: Int) -> Int:
            target = target_of(item)
            items.store((picked,), cast(item, INT64))
            targets.store((picked,), cast(target, INT64))
            mine = all_of(integers.at_most(low, target), integers.less(target, high))
            return picked + to_int(cast(boolean(mine), INT64))

        def visit_picked(slot: Int) -> None:
            visit(known_index(items.load((slot,))), known_index(targets.load((slot,))))

        def run_batch(batch: Int) -> None:
            start = batch * _BATCH
            repeat(0, loop(start, integers.minimum(start + _BATCH, count), 0, pick), visit_picked)

        repeat(0, integers.count_steps(count, _BATCH), run_batch)

    for_each((parts,), run_part)


def _visit_in_range(item: Int, target: Int, extent: Int, visit: Visit) -> None:
    def run() -> None:
        visit(item, target)

    branch(all_of(integers.at_most(0, target), integers.less(target, extent)), run)
