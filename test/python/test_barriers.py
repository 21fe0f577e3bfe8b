"""What items keep across barriers, under each schedule."""

import numpy as np
import pytest

import dpex
from dpex import _runtime
from dpex import kernel_api as api
from support import assert_same, sample

GROUP, GROUPS = 24, 5
SPACE = dpex.NdRange((GROUP * GROUPS,), (GROUP,))
OPENCL_DEVICES = [device for device in dpex.devices() if device.backend == "opencl"]
WAYS = {"host": (dpex.device("host"), False)} | {
    f"{device.spec}-{'gpu' if gpu else 'cpu'}": (device, gpu)
    for device in OPENCL_DEVICES
    for gpu in (False, True)
}


@pytest.fixture(autouse=True, params=WAYS.values(), ids=WAYS)
def _way(request):
    device, gpu = request.param
    _runtime.override_settings(device=device, offload_always=True, gpu_schedule=gpu)
    yield
    _runtime.override_settings()


def launch(function, *arguments, space=SPACE, **options):
    with dpex.profile() as profile:
        dpex.call_kernel(dpex.kernel(**options)(function), space, *arguments)
    assert len(profile.launches) == (dpex.device().backend != "host")


def local(size=GROUP, dtype=np.float64):
    return api.LocalAccessor((size,), dtype)


def test_numbers_swap_in_a_loop_of_barriers():
    def rotate(item, a, shared, steps):
        i, own = item.get_global_id(0), item.get_local_id(0)
        x, y = a[i], 1.0
        for _ in range(steps):
            shared[own] = x
            api.group_barrier(item.get_group())
            x, y = y + shared[(own + 1) % GROUP], x
            api.group_barrier(item.get_group())
        a[i] = x - y

    a = sample(GROUP * GROUPS)
    x, y = a.reshape(GROUPS, GROUP).copy(), 1.0
    for _ in range(4):
        x, y = y + np.roll(x, -1, axis=1), x
    launch(rotate, a, local(), 4)
    np.testing.assert_array_equal(a, (x - y).ravel())


def test_loop_ends_on_what_the_group_computes():
    def halve(item, a, rounds):
        i, count = item.get_global_id(0), 0
        while api.reduce_over_group(item.get_group(), a[i]) > 1:
            a[i] /= 2
            count += 1
        rounds[i] = count

    a = np.repeat(4.0 ** np.arange(GROUPS), GROUP)
    rounds = np.zeros(len(a), int)
    launch(halve, a, rounds)
    np.testing.assert_array_equal(rounds, np.repeat([5, 7, 9, 11, 13], GROUP))


def test_items_start_a_loop_apart_and_branch_on_memory():
    def reverse_blocks(item, a, wanted, shared):
        row, own = item.get_group().get_group_id(0), item.get_local_id(0)
        for j in range(own, a.shape[1], GROUP):
            x = a[row, j]
            if wanted[row]:
                shared[own] = x
                api.group_barrier(item.get_group())
                x = shared[GROUP - 1 - own]
                api.group_barrier(item.get_group())
            a[row, j] = x

    a, wanted = sample((GROUPS, 3 * GROUP)), np.arange(GROUPS) % 2 == 0
    want = a.copy()
    want[wanted] = a[wanted].reshape(-1, 3, GROUP)[..., ::-1].reshape(-1, 3 * GROUP)
    launch(reverse_blocks, a, wanted, local())
    np.testing.assert_array_equal(a, want)


def test_private_arrays_and_views_outlive_a_barrier():
    def mix(item, a, shared):
        row, own = a[item.get_global_id(0)], item.get_local_id(0)
        kept, doubled = api.PrivateArray(3, np.float32), row * 2
        for k in range(3):
            kept[k] = own + k
        shared[own] = row[0]
        api.group_barrier(item.get_group())
        row[:] = doubled + kept[own % 3] + shared[0]

    a = sample((GROUP * GROUPS, 4))
    own = np.arange(len(a)) % GROUP
    want = a * 2 + (own + own % 3)[:, None] + np.repeat(a[::GROUP, :1], GROUP, axis=0)
    launch(mix, a, local())
    np.testing.assert_array_equal(a, want)


def test_local_arrays_swap():
    def prefix_sums(item, a, old, new):
        i, own = item.get_global_id(0), item.get_local_id(0)
        old[own] = a[i]
        distance = 1
        while distance < GROUP:
            api.group_barrier(item.get_group())
            new[own] = old[own] + (old[own - distance] if own >= distance else 0)
            old, new, distance = new, old, distance * 2
        a[i] = old[own]

    a = np.arange(GROUP * GROUPS)
    want = a.reshape(GROUPS, GROUP).cumsum(axis=1).ravel()
    launch(prefix_sums, a, local(dtype=np.int64), local(dtype=np.int64))
    np.testing.assert_array_equal(a, want)


def test_local_arrays_swap_until_the_group_is_done():
    def settle(item, a, old, new):
        i, own = item.get_global_id(0), item.get_local_id(0)
        old[own] = a[i]
        api.group_barrier(item.get_group())
        while True:
            new[own] = (old[own] + old[GROUP - 1 - own]) // 3
            api.group_barrier(item.get_group())
            if new[0] < 2:
                break
            old, new = new, old
        a[i] = new[own]

    a, want = np.arange(GROUP * GROUPS) ** 2, np.arange(GROUP * GROUPS) ** 2
    shared = local(dtype=np.int64), local(dtype=np.int64)
    api.call_kernel(settle, SPACE, want, *shared)
    launch(settle, a, *shared)
    np.testing.assert_array_equal(a, want)


def test_atomics_on_local_and_global_memory():
    def count(item, keys, counts, largest, shared):
        own = item.get_local_id(0)
        shared[own] = 0
        api.group_barrier(item.get_group())
        key = keys[item.get_global_id(0)]
        api.AtomicRef(shared, key, address_space=api.AddressSpace.LOCAL).fetch_add(1)
        api.AtomicRef(largest, 0, api.MemoryOrder.SEQ_CST).fetch_max(key * 0.5)
        api.group_barrier(item.get_group())
        api.AtomicRef(counts, own).fetch_add(shared[own])

    keys = np.arange(GROUP * GROUPS) ** 2 % GROUP
    counts, largest = np.zeros(GROUP, np.int64), np.zeros(1)
    launch(count, keys, counts, largest, local(dtype=np.int32))
    np.testing.assert_array_equal(counts, np.bincount(keys, minlength=GROUP))
    assert largest[0] == keys.max() / 2


def test_barrier_that_some_items_miss_is_an_error():
    def uneven(item, a):
        for _ in range(item.get_local_id(0)):
            api.group_barrier(item.get_group())
            a[item.get_global_id(0)] += 1

    with pytest.raises(RuntimeError, match="only some items of a work-group reach a barrier"):
        launch(uneven, np.zeros(GROUP * GROUPS))


def test_failure_ends_a_loop_of_barriers():
    def chase(item, links, done):
        place = item.get_global_id(0)
        while not done[0]:
            place = links[place]
            api.group_barrier(item.get_group())

    links = np.arange(GROUP)
    links[7] = 1000
    with pytest.raises(IndexError, match="index 1000 is out of bounds"):
        launch(chase, links, np.zeros(1, bool), space=dpex.NdRange((GROUP,), (GROUP,)), debug=True)


def test_array_that_is_bound_again_across_a_barrier_is_refused():
    def grow(item, a, steps):
        row = a[item.get_global_id(0)] * 2
        for _ in range(steps):
            api.group_barrier(item.get_group())
            row = row * row
        a[item.get_global_id(0)] = row

    with pytest.raises(dpex.CompileError, match=r"barriers\.py:\d+: an array that an item keeps"):
        launch(grow, np.ones((GROUP * GROUPS, 3)), 2)


def test_many_private_arrays_in_a_large_group():
    """Intel's CPU runtime takes minutes over this, if it packs items into lanes a second time."""

    def pick(item, rows, places, doubled, out, tile):
        i, slot = item.get_global_id(0), item.get_local_id(0)
        j = places[i] % 3
        arrays = [api.PrivateArray(3, np.int8, fill_zeros=True) for _ in range(20)]
        for k, array in enumerate(arrays):
            array[(j + k) % 3] = rows[i, k]
        tile[slot] = j
        api.group_barrier(item.get_group())
        doubled[i, :] = rows[i, :] * 2.0
        total = tile[slot] + np.sum(rows[i, j:] * 1.0)
        for array in arrays:
            total += array[places[i + 1] % 3]
        out[i] = total

    size, random = 2048, np.random.default_rng(0)
    rows, places = random.integers(0, 4, (size, 41), np.int8), random.integers(0, 3, size + 1)
    doubled, out = np.zeros_like(rows), np.zeros(size)
    tile = api.LocalAccessor(1024, np.int8)
    launch(pick, rows, places, doubled, out, tile, space=dpex.NdRange((size,), (1024,)))
    j, columns = places[:-1, None], np.arange(41)
    picked = (columns < 20) & ((j + columns) % 3 == places[1:, None])
    assert_same(out, (rows * (picked * 1.0 + (columns >= j))).sum(axis=1) + places[:-1])
    assert_same(doubled, rows * 2)
