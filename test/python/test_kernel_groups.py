"""Kernels over an NdRange: local memory, barriers, atomics and what groups compute together."""

import operator
import re

import numpy as np
import pytest

import dpex
from dpex import NdRange, Range, _runtime, call_kernel, dpjit, kernel
from dpex import kernel_api as kapi
from kernels import assert_launched, assert_matches_simulator, launch
from support import SIZE, sample


@pytest.fixture
def schedule(mode):
    """The modes, with the GPU schedule in place of "auto", which would run all these inline."""
    if not mode.offload_always and mode.device.backend != "host":
        _runtime.override_settings(offload_always=True, gpu_schedule=True)


def test_ids(schedule):
    @kernel
    def where(item, out):
        group, sub_group = item.get_group(), item.get_sub_group()
        row = out[item.get_global_id(0), item.get_global_id(1)]
        row[0] = item.get_global_linear_id() + 1000 * item.get_global_linear_range()
        row[1] = item.get_local_linear_id() + 1000 * item.get_local_linear_range()
        row[2] = group.get_group_linear_id() + 1000 * group.get_group_linear_range()
        row[3] = 100 * item.get_local_id(1) + 10 * group.get_group_id(0) + group.leader
        row[4] = 100 * item.get_global_range(1) + group.get_group_range(1) * group.dimensions
        row[5] = 100 * sub_group.get_local_linear_id() + sub_group.get_local_range()
        row[6] = 10 * sub_group.get_group_id() + sub_group.get_group_range() + sub_group.leader

    assert_matches_simulator(where, NdRange((10, 24), (5, 8)), np.zeros((10, 24, 7), np.int64))


def test_tiled_product_has_barriers_in_a_loop(schedule):
    @kernel
    def multiply(item, a, b, c, left, right):
        row, column = item.get_global_id(0), item.get_global_id(1)
        i, j, tile = item.get_local_id(0), item.get_local_id(1), item.get_local_range(0)
        total = 0.0
        for start in range(0, a.shape[1], tile):
            left[i, j], right[i, j] = a[row, start + j], b[start + i, column]
            kapi.group_barrier(item.get_group())
            for k in range(tile):
                total += left[i, k] * right[k, j]
            kapi.group_barrier(item.get_group())
        c[row, column] = total

    a, b, tile = sample((16, 40)), sample((40, 24), seed=1), kapi.LocalAccessor((8, 8), "f8")
    got = launch(multiply, NdRange((16, 24), (8, 8)), a, b, np.zeros((16, 24)), tile, tile)
    np.testing.assert_allclose(got[2], a @ b, atol=1e-12)


def test_older_form_has_barriers_in_branches_and_helpers(schedule):
    @dpex.func
    def reverse(value):
        tile = dpex.local.array(dpex.get_local_size(0), np.int64)
        tile[dpex.get_local_id(0)] = value
        dpex.barrier(dpex.LOCAL_MEM_FENCE)
        return tile[-1 - dpex.get_local_id(0)]

    @kernel
    def sums(a, out):
        i, group = dpex.get_local_id(0), dpex.get_group_id(0)
        if group == 3:
            return
        kept = dpex.private.array(2, np.int64)
        kept[0] = kept[1] = a[dpex.get_global_id(0)]
        if group % 2:
            kept[1] = reverse(kept[0])
        tile = dpex.local.array(16, np.int64)
        tile[i] = kept[1] * i
        stride = dpex.get_local_size(0) // 2
        while stride > 0:
            dpex.barrier()
            if i < stride:
                tile[i] += tile[i + stride]
            stride >>= 1
        if i == 0:
            dpex.atomic.add(out, dpex.get_num_groups(0) - 1 - group, tile[0] + kept[0])

    a, out = np.arange(80) ** 2, np.zeros(5, np.int64)
    with dpex.profile() as profile:
        sums[NdRange((80,), (16,))](a, out)
    assert_launched(profile)
    rows = a.reshape(5, 16)
    want = [
        (g != 3) * (r[0] + r[:: -1 if g % 2 else 1] @ np.arange(16)) for g, r in enumerate(rows)
    ]
    assert out.tolist() == want[::-1]


def test_a_barrier_that_some_items_miss_is_an_error(schedule):
    @kernel
    def uneven(item, a):
        if a[item.get_global_id(0)] > 0:
            kapi.group_barrier(item.get_group(), kapi.MemoryScope.DEVICE)

    launch(uneven, NdRange((8,), (4,)), np.arange(8) // 4)
    with pytest.raises(RuntimeError, match="barrier"):
        launch(uneven, NdRange((8,), (4,)), np.arange(8))


@kernel
def together(item, a, out, by_sub_group, op):
    i = item.get_global_linear_id()
    group = item.get_sub_group() if by_sub_group else item.get_group()
    x = a[i]
    for turn in range(out.shape[1]):
        out[i, turn, 0] = kapi.reduce_over_group(group, x, op)
        out[i, turn, 1] = kapi.inclusive_scan_over_group(group, x, op)
        out[i, turn, 2] = kapi.exclusive_scan_over_group(group, x, op)
        out[i, turn, 3] = kapi.group_broadcast(group, x, turn + 2)
        x = a[-1 - i]


@pytest.mark.parametrize("by_sub_group", [False, True])
def test_reduce_scan_and_broadcast(schedule, by_sub_group):
    a, out = sample(144), np.zeros((144, 2, 4))
    space = NdRange((2, 72), (1, 72))
    _, out = assert_matches_simulator(together, space, a, out, by_sub_group, operator.add)
    np.testing.assert_allclose(out[:32, 0, 1], a[:32].cumsum(), atol=1e-12)


@pytest.mark.parametrize(
    ("op", "dtype"),
    [(min, "f4"), (np.maximum, "i2"), (operator.xor, "u8"), (np.logical_or, "?"), (np.add, "c16")],
)
def test_operations_of_groups(on_host, op, dtype):
    a, out = sample(80, dtype), np.zeros((80, 2, 4), dtype)
    assert_matches_simulator(together, NdRange((80,), (40,)), a, out, False, op)


def test_groups_keep_python_numbers_weak_and_take_tuples_of_ids(on_host):
    @kernel
    def count(item, out):
        group, i = item.get_group(), item.get_global_linear_id()
        total = kapi.reduce_over_group(group, 10)
        out[i] = total + isinstance(total, int)
        out[i] += 1000 * kapi.group_broadcast(group, i, (1, 2))

    [out] = assert_matches_simulator(count, NdRange((2, 3), (2, 3)), np.zeros(6, np.int64))
    assert out.tolist() == [5061] * 6


def test_local_sizes_that_only_the_run_knows(schedule):
    @kernel
    def centre(item, a, row):
        i, j = item.get_global_id(0), item.get_local_id(1)
        row[j] = a[i, j]
        mean = kapi.reduce_over_group(item.get_group(), a[i, j]) / row.size
        a[i, j] = row[-1 - j] - mean

    @dpjit
    def outer(a):
        row = kapi.LocalAccessor(a.shape[1], a.dtype)
        call_kernel(centre, NdRange(a.shape, (1, a.shape[1])), a, row)

    for columns in 5, 37:
        a = sample((3, columns))
        want = a[:, ::-1] - a.mean(1, keepdims=True)
        with dpex.profile() as profile:
            outer(a)
        assert_launched(profile)
        np.testing.assert_allclose(a, want, atol=1e-12)


def test_print_between_barriers(mode, capsys):
    @kernel
    def show(item, a):
        print("before", item.get_local_id(0))
        kapi.group_barrier(item.get_group())
        print("after", a[item.get_local_id(0)])

    call_kernel(show, NdRange((2,), (2,)), np.array([7, 8]))
    lines = capsys.readouterr().out.splitlines()
    assert [sorted(lines[:2]), sorted(lines[2:])] == [
        ["before 0", "before 1"],
        ["after 7", "after 8"],
    ]


def test_histogram_with_local_and_global_atomics(schedule):
    @kernel
    def count(item, values, counts, bins):
        i, group = item.get_local_id(0), item.get_group()
        if i < bins.size:
            bins[i] = 0
        kapi.group_barrier(group)
        kapi.AtomicRef(bins, values[item.get_global_id(0)]).fetch_add(1)
        kapi.group_barrier(group)
        if i < bins.size:
            kapi.AtomicRef(counts, i).fetch_add(bins[i])

    values = sample(64 * 300, np.uint8) % 10
    bins = kapi.LocalAccessor(10, np.int32)
    _, counts = launch(count, NdRange(values.shape, (64,)), values, np.zeros(10, np.int64), bins)
    np.testing.assert_array_equal(counts, np.bincount(values))


def test_each_atomic_operation(schedule):
    @kernel
    def update(item, ints, floats, whole, real, tickets):
        i = item.get_id(0)
        tickets[i, 0] = kapi.AtomicRef(whole, 0).fetch_add(1)
        kapi.AtomicRef(whole, 1).fetch_sub(2)
        kapi.AtomicRef(whole, 2).fetch_min(ints[i])
        kapi.AtomicRef(whole, 3).fetch_max(ints[i])
        kapi.AtomicRef(whole, 4).fetch_and(~(1 << i % 8))
        kapi.AtomicRef(whole, 5).fetch_or(1 << i % 8)
        kapi.AtomicRef(whole, 6, kapi.MemoryOrder.SEQ_CST).fetch_xor(ints[i])
        tickets[i, 1] = kapi.AtomicRef(whole, 7).exchange(i + 1)
        kapi.atomic_fence(kapi.MemoryOrder.ACQ_REL, kapi.MemoryScope.DEVICE)
        kapi.AtomicRef(real, (0, 0)).fetch_add(0.5)
        kapi.AtomicRef(real, (0, 1)).fetch_min(floats[i])
        kapi.AtomicRef(real, (1, 0)).fetch_max(floats[i])
        counter, seen = kapi.AtomicRef(real, (1, 1)), kapi.PrivateArray(1, real.dtype)
        seen[0] = counter.load()
        while not counter.compare_exchange(seen, seen[0] + 1):
            pass

    ints, floats = sample(SIZE, np.int32), sample(SIZE, np.float32)
    given = np.array([0, 0, 0, 0, -1, 0, 0, 0], np.int32), np.zeros((2, 2), np.float32)
    *_, whole, real, tickets = launch(
        update, Range(SIZE), ints, floats, *given, np.zeros((SIZE, 2))
    )
    mixed = np.bitwise_xor.reduce(ints)
    assert whole[:7].tolist() == [SIZE, -2 * SIZE, ints.min(), ints.max(), -256, 255, mixed]
    assert real.ravel().tolist() == [SIZE / 2, floats.min(), floats.max(), SIZE]
    assert sorted(tickets[:, 0]) == list(range(SIZE))
    assert sorted([*tickets[:, 1], whole[7]]) == list(range(SIZE + 1))


@pytest.mark.parametrize("dtype", ["u4", "i8", "u8", "f8"])
def test_atomics_of_each_type(on_host, dtype):
    @kernel
    def update(item, a, out):
        value = a[item.get_id(0)]
        kapi.AtomicRef(out, 0).fetch_max(value)
        kapi.AtomicRef(out, 1).fetch_min(value)
        kapi.AtomicRef(out, 2).store(kapi.AtomicRef(a, -1).load())

    a = sample(50, dtype)
    assert launch(update, Range(50), a, a[:3])[1].tolist() == [a.max(), a.min(), a[-1]]


@pytest.mark.parametrize(
    ("message", "action"),
    [
        ("an atomic int32 cannot take a float", lambda a: kapi.AtomicRef(a, 0).fetch_add(0.5)),
        ("`fetch_or` needs an array of int", lambda a: kapi.AtomicRef(a * 0.5, 0).fetch_or(1)),
        ("32 or 64 bits, not on bool", lambda a: kapi.AtomicRef(a > 0, 0)),
        ("needs 1 indices, not 2", lambda a: kapi.AtomicRef(a, (0, 0))),
        (
            "is not in local memory",
            lambda a: kapi.AtomicRef(a, 0, address_space=kapi.AddressSpace.LOCAL),
        ),
        ("must be known before the launch", lambda a: dpex.local.array(a[0], "f8")),
        ("inside an array operation", lambda a: np.vectorize(lambda x: dpex.barrier() or x)(a)),
    ],
)
def test_refusals(on_host, message, action):
    with pytest.raises(dpex.CompileError, match=re.escape(message)):
        call_kernel(kernel(lambda a: (action(a), None)[1]), NdRange((2,), (2,)), np.ones(2, "i4"))
