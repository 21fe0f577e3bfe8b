"""The faults that the simulator reports, and correct kernels that it must not report."""

import inspect

import dpnp
import numpy as np
import pytest

from dpex import SimulationError
from dpex import kernel_api as kapi
from dpex.kernel_api import AtomicRef, LocalAccessor, MemoryOrder, MemoryScope, NdRange, Range

ONE_GROUP = NdRange((4,), (4,))


def report(kernel, space, *arguments):
    with pytest.raises(SimulationError) as caught:
        kapi.call_kernel(kernel, space, *arguments)
    return str(caught.value)


def at(function, text):
    """Give the two lines by which a report shows the statement that holds `text`."""
    lines, first = inspect.getsourcelines(function)
    ((number, line),) = [(n, line) for n, line in enumerate(lines, first) if text in line]
    return f"  {__file__}:{number}, in {function.__name__}\n      {line.strip()}"


def test_a_barrier_after_an_early_return():
    def kernel(item):
        if item.get_global_id(0) >= 13:
            return
        kapi.group_barrier(item.get_group())

    assert report(kernel, NdRange((20,), (10,))).startswith(
        "only some items of group 1 reach a barrier\n"
        f"items 10, 11, 12: waiting at\n{at(kernel, 'group_barrier')}\n"
        "items 13, 14, 15, 16, 17, 18 and 1 more: finished\n"
    )


def test_one_barrier_reached_by_two_ways():
    def wait(item):
        kapi.reduce_over_group(item.get_sub_group(), 1)

    def kernel(item):
        if item.get_local_id(1):
            wait(item)  # odd
        else:
            wait(item)  # even

    text = report(kernel, NdRange((1, 2), (1, 2)))
    assert f"item (0, 0): waiting at\n{at(wait, 'reduce')}\n{at(kernel, '# even')}" in text
    assert f"item (0, 1): waiting at\n{at(wait, 'reduce')}\n{at(kernel, '# odd')}" in text


def test_local_memory_is_new_for_each_group():
    def kernel(item, tile, out):
        if item.get_global_id(0) < 3:
            tile[0, item.get_local_id(0)] = 1
        kapi.group_barrier(item.get_group())
        out[item.get_global_id(0)] = tile[0].sum()

    text = report(kernel, NdRange((4,), (2,)), LocalAccessor((2, 2), int), np.zeros(4))
    assert text.startswith(
        "a read of local memory that was never written\n"
        f"item 2 of group 1 reads tile[0, 1]\n{at(kernel, 'sum')}"
    )


def test_an_atomic_update_reads_but_a_store_does_not():
    def kernel(item, tile):
        AtomicRef(tile, 0).store(0)
        AtomicRef(tile, 0).fetch_add(1)
        AtomicRef(tile, 1).fetch_add(1)

    assert "atomically reads tile[1]" in report(kernel, ONE_GROUP, LocalAccessor(2, int))


def test_private_memory_starts_undefined():
    def kernel(item):
        kapi.PrivateArray(2, int)[1] += 1

    assert "a read of private memory" in report(kernel, Range(1))


def test_a_missing_barrier():
    def kernel(item, tile, out):
        i = item.get_local_id(0)
        tile[i] = i
        kapi.group_barrier(item.get_group())
        out[i] = tile[3 - i]
        tile[i] = 0

    assert report(kernel, ONE_GROUP, LocalAccessor(4, int), np.zeros(4)).startswith(
        "a data race within a work-group\n"
        f"item 1 of group 0 writes tile[1]\n{at(kernel, 'tile[i] = 0')}\n"
        f"item 2 of group 0 reads tile[1]\n{at(kernel, 'out[i]')}"
    )


def test_a_barrier_does_not_order_two_groups():
    def kernel(item, a):
        first = a[0]
        kapi.group_barrier(item.get_group(), MemoryScope.DEVICE)
        if item.get_global_id(0) == 7:
            a[0] = first + 1

    assert report(kernel, NdRange((8,), (4,)), np.zeros(1)).startswith(
        "a data race between work-groups\n"
        f"item 0 of group 0 reads a[0]\n{at(kernel, 'first = ')}\n"
        f"item 7 of group 1 writes a[0]\n{at(kernel, 'first + 1')}"
    )


def test_a_read_is_remembered_behind_the_writers_own():
    def kernel(item, a):
        first = a[0]
        kapi.group_barrier(item.get_group())
        if item.get_local_id(0) >= 2:
            first = a[0] + a[0] + a[0]
        if item.get_local_id(0) == 3:
            a[0] = first

    assert "item 2 of group 0 reads a[0]" in report(kernel, ONE_GROUP, np.zeros(1))


@pytest.mark.parametrize("module", [np, dpnp])
def test_a_race_between_overlapping_arguments(module):
    def kernel(item, source, target):
        target[item.get_id(0)] = source[item.get_id(0)]

    a = module.arange(8, device="cpu")
    text = report(kernel, Range(7), a[:-1], a[1:])
    assert "between items\nitem 0 writes target[0]" in text
    assert "item 1 reads source[1]" in text
    kapi.call_kernel(kernel, Range(4), a[::2], a[::-2])
    assert a[::-2].tolist() == a[::2].tolist()


@pytest.mark.parametrize(
    ("first", "second", "races"),
    [
        ("a[0, 1:3] = 1", "a[:, 2].sum()", True),
        ("a[0, 1:3] = 1", "a[:, 3].sum(); a[1:] + 1; a.T; a[0].shape; print(a)", False),
        ("a[0] += 1", "np.zeros(4)[:] = a[0]", True),
        ("a.T[1, 0] = 1", "a.reshape(-1)[[1, 5]]", True),
        ("a[0, 0] = 1", "np.zeros_like(a); a.take([1]); a.item(2); a.flat[3]", False),
        ("a[0, 0] = 1", "np.trace(a)", True),
        ("np.dot(a, a)", "np.negative(1, out=a[3])", True),
        ("np.dot(np.eye(4), np.ones(4), a[0])", "a[0, 1]", True),
        ("np.copyto(a, 1, where=np.eye(4) > 0)", "a[0, 1]", False),
        ("np.fill_diagonal(a, 0)", "a[0, 1]", False),
        ("np.fill_diagonal(a, 0)", "a[1, 1]", True),
        ("a[0, 0] = 1", "a.view('u1')[0, 7]", True),
        ("a.view('u1')[0, 0] = 1", "a.view('u1')[0, 1] = 2", False),
        ("a[0, 0] = 1", "a[0, 0] = 2", True),
        ("a[0, 0] = 1", "a[0] = 1", False),
        ("a[0, 0] = 1", "a[0, 0] = 1; a[0, 0] = 2", True),
        ("ref.fetch_add(1)", "ref.store(5); ref.load()", False),
        ("ref.fetch_add(1)", "a[0, 0]", True),
        ("ref.load()", "a[0, 0]", False),
        ("a[0, 0] = 0", "ref.fetch_add(1)", True),
    ],
)
def test_which_pairs_of_statements_race(first, second, races):
    def kernel(item, a):
        exec((first, second)[item.get_id(0)], {"np": np, "a": a, "ref": AtomicRef(a, (0, 0))})

    if races:
        assert "a data race" in report(kernel, Range(2), np.zeros((4, 4)))
    else:
        a = np.zeros((4, 4))
        kapi.call_kernel(kernel, Range(2), a)
        assert not a[3, :3].any()


@pytest.mark.parametrize(
    ("order", "fence", "races"),
    [
        (MemoryOrder.ACQ_REL, MemoryOrder.RELAXED, False),
        (MemoryOrder.RELAXED, MemoryOrder.ACQ_REL, False),
        (MemoryOrder.RELAXED, MemoryOrder.RELAXED, True),
        (MemoryOrder.RELEASE, MemoryOrder.RELAXED, True),
    ],
)
def test_the_last_group_may_read_what_the_others_released(order, fence, races):
    def kernel(item, parts, tickets, total):
        group, ticket = item.get_group(), 0
        parts[item.get_global_id(0)] = 1
        kapi.group_barrier(group)
        if group.leader:
            kapi.atomic_fence(fence, MemoryScope.DEVICE)
            ticket = AtomicRef(tickets, 0, order).fetch_add(1)
            kapi.atomic_fence(fence, MemoryScope.DEVICE)
        if kapi.group_broadcast(group, ticket) == 2 and item.get_local_id(0) == 1:
            total[0] = parts.sum()

    arguments = np.zeros(6), np.zeros(1, int), np.zeros(1)
    if races:
        assert "between work-groups" in report(kernel, NdRange((6,), (2,)), *arguments)
    else:
        kapi.call_kernel(kernel, NdRange((6,), (2,)), *arguments)
        assert arguments[2][0] == 6


def test_a_write_after_the_release_still_races():
    def kernel(item, a, flag):
        ref = AtomicRef(flag, 0, MemoryOrder.SEQ_CST)
        if item.get_id(0) == 0:
            a[0] = 1
            ref.store(1)
            a[1] = 1
        elif ref.load():
            a[2] = a[0] + a[1]

    assert "item 1 reads a[1]" in report(kernel, Range(2), np.zeros(3), np.zeros(1))
