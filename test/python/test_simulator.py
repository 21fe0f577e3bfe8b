"""The kernel API as plain Python: what the simulator computes, and what it refuses."""

import dataclasses
import operator
import os
import pickle
import signal
import subprocess
import sys
import textwrap
import threading
from typing import NamedTuple

import dpnp
import numpy as np
import pytest
from dpnp import tensor
from dpnp.scipy.special import erf

import dpex
from dpex import kernel_api as kapi
from dpex.kernel_api import AtomicRef, LocalAccessor, NdRange, Range, call_kernel


@pytest.fixture(autouse=True)
def _no_thread_is_left():
    before = set(threading.enumerate())
    yield
    assert set(threading.enumerate()) == before


def test_a_range_is_a_tuple_of_ints():
    space = Range(np.int32(4), 0)
    assert (space, space.ndim, space.size(), space.dim1, space.dim2) == ((4, 0), 2, 0, 0, -1)
    assert type(space.get(0)) is int
    nd = pickle.loads(pickle.dumps(NdRange([4, 6], Range(2, 3))))
    assert (nd.get_global_range(), nd.local_range) == ((4, 6), (2, 3))
    assert repr(nd) == "NdRange((4, 6), (2, 3))"


@pytest.mark.parametrize(
    ("make", "error", "message"),
    [
        (lambda: Range(1.5), TypeError, "is an int, not float"),
        (lambda: Range((2, 3)), TypeError, r"Write Range\(\*shape\)"),
        (lambda: Range(2, None, 3), TypeError, "not NoneType"),
        (lambda: Range(-1), ValueError, "one is -1"),
        (lambda: NdRange(8, 4), TypeError, "sequence of ints, not int"),
        (lambda: NdRange((1,) * 4, (1,) * 4), TypeError, "1 to 3 extents, not 4"),
        (lambda: NdRange((8, 8), (4,)), dpex.UnmatchedNumberOfRangeDimsError, "has rank 1"),
        (lambda: NdRange((8,), (3,)), dpex.UnsupportedGroupWorkItemSizeError, "3 does not .* 8"),
        (lambda: NdRange((8,), (0,)), dpex.UnsupportedGroupWorkItemSizeError, "0 does not"),
        (lambda: LocalAccessor(0, "f4"), ValueError, "positive extents"),
        (lambda: LocalAccessor(2.0, "f4"), TypeError, "not 2.0"),
        (lambda: LocalAccessor(2, object), TypeError, "cannot hold object"),
        (lambda: LocalAccessor(2, "f4")[0], NotImplementedError, "only inside a kernel"),
        (lambda: AtomicRef(1, 0), TypeError, "an array and an index, not int"),
        (lambda: AtomicRef(np.zeros(2, "i2"), 0), TypeError, "not on int16"),
        (lambda: AtomicRef(np.zeros((2, 2)), 0), TypeError, "needs 2 indices, not 1"),
        (lambda: AtomicRef(np.zeros(2, int), 0).store(0.5), TypeError, "cannot take float"),
        (lambda: dpex.get_global_id(0), RuntimeError, "get_global_id works only inside"),
        (lambda: call_kernel(3, Range(1)), TypeError, "a function, not int"),
        (lambda: call_kernel(lambda item: None, (1,)), TypeError, "NdRange, not tuple"),
        (lambda: call_kernel(lambda item, a, b: None, Range(1), 1), TypeError, "1 argument"),
        (lambda: call_kernel(lambda item: 1, Range(1)), dpex.KernelHasReturnValueError, "int"),
        (lambda: call_kernel(lambda item: item.get_id(1), Range(1)), IndexError, "no dimension 1"),
        (
            lambda: call_kernel(lambda item, tile: None, Range(1), LocalAccessor(1, int)),
            dpex.UnsupportedKernelArgumentError,
            "`tile` .* needs an NdRange",
        ),
    ],
)
def test_bad_input_is_named(make, error, message):
    with pytest.raises(error, match=message):
        make()


def test_ids_of_both_forms():
    def kernel(item, out):
        group, old = item.get_group(), dpex
        index = tuple(item.get_global_id(d) for d in range(item.dimensions))
        out[index] = (
            item.get_global_linear_id(),
            item.get_local_linear_id(),
            group.get_group_linear_id(),
            group.leader,
            old.get_global_id(1) + old.get_global_id(2),
            old.get_group_id(1) * old.get_local_size(1) + old.get_local_id(1),
            old.get_num_groups(1) * old.get_global_size(0) * old.get_global_size(2),
        )

    out = np.zeros((4, 6, 7), int)
    call_kernel(kernel, NdRange((4, 6), (2, 3)), out)
    i, j = np.indices((4, 6))
    local = i % 2 * 3 + j % 3
    want = [i * 6 + j, local, i // 2 * 2 + j // 3, local == 0, j, j, np.full_like(i, 8)]
    np.testing.assert_array_equal(out, np.stack(want, -1))


def test_items_take_turns_in_order_between_barriers(capsys):
    def kernel(item):
        print(f"a{item.get_global_id(0)}", end=" ")
        kapi.group_barrier(item.get_group())
        print(f"b{item.get_global_id(0)}", end=" ")

    call_kernel(kernel, NdRange((4,), (2,)))
    call_kernel(kernel, NdRange((1,), (1,)))
    call_kernel(kernel, NdRange((0,), (2,)))
    assert capsys.readouterr().out == "a0 a1 b0 b1 a2 a3 b2 b3 a0 b0 "


def test_the_older_form_with_local_private_and_atomic():
    def kernel(a, total):
        i, j = dpex.get_global_id(0), dpex.get_local_id(0)
        one, two = dpex.local.array(4, a.dtype), dpex.local.array(4, a.dtype)
        mine = dpex.private.array(1, a.dtype)
        one[j], two[j], mine[0] = a[i], 100, i
        dpex.barrier(dpex.LOCAL_MEM_FENCE)
        a[i] = one[3 - j] + two[j]
        dpex.atomic.add(total, (0, 1), mine[0])
        dpex.atomic.sub(total, (0, 0), 1)

    a, total = np.arange(8), np.zeros((1, 2))
    call_kernel(kernel, NdRange((8,), (4,)), a, total)
    assert (a - 100).tolist() == [3, 2, 1, 0, 7, 6, 5, 4]
    assert total.tolist() == [[-8, 28]]


@pytest.mark.parametrize(
    ("op", "ufunc", "dtype", "identity"),
    [
        (operator.add, np.add, "i1", 0),
        (dpnp.add, np.add, "c8", 0),
        (operator.mul, np.multiply, "u4", 1),
        (min, np.minimum, "i4", 2**31 - 1),
        (max, np.maximum, "f4", -np.inf),
        (operator.and_, np.bitwise_and, "u1", 255),
        (np.bitwise_xor, np.bitwise_xor, "i8", 0),
        (np.logical_and, np.logical_and, "?", True),
    ],
)
@pytest.mark.parametrize("width", [40, 32], ids=["group", "sub-group"])
def test_group_functions(op, ufunc, dtype, identity, width):
    def kernel(item, a, out):
        group = item.get_group() if width == 40 else item.get_sub_group()
        i = item.get_global_linear_id()
        last = group.get_local_linear_range() - 1
        results = (
            kapi.reduce_over_group(group, a[i], op),
            kapi.inclusive_scan_over_group(group, a[i], op),
            kapi.exclusive_scan_over_group(group, a[i], op),
            kapi.group_broadcast(group, a[i], last),
        )
        assert {result.dtype for result in results} == {a.dtype}
        out[i] = results

    a = np.random.default_rng(0).integers(0, 30, 80).astype(dtype)
    out = np.zeros((80, 4), dtype)
    call_kernel(kernel, NdRange((10, 8), (5, 8)), a, out)
    cuts = sorted({0, width, 40, 40 + width, 80})
    for part in map(slice, cuts, cuts[1:]):
        scan = ufunc.accumulate(a[part], dtype=dtype)
        want = np.broadcast_arrays(scan[-1], scan, [identity, *scan[:-1]], a[part][-1])
        np.testing.assert_array_equal(out[part], np.stack(want, -1))


def test_sub_group_ids_and_a_broadcast_by_position():
    seen = []

    def kernel(item):
        sub = item.get_sub_group()
        source = kapi.group_broadcast(item.get_group(), item.get_local_linear_id(), (1, 2))
        ids = sub.get_group_id(), sub.get_group_range(), sub.get_local_id(), sub.get_local_range()
        seen.append((*ids, sub.get_max_local_range(), sub.leader, source, type(source)))

    call_kernel(kernel, NdRange((2, 17), (2, 17)))
    assert seen[31:] == [
        (0, 2, 31, 32, 32, False, 19, int),
        (1, 2, 0, 2, 32, True, 19, int),
        (1, 2, 1, 2, 32, False, 19, int),
    ]


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda g: kapi.reduce_over_group(g, 1, operator.sub), TypeError, "values with sub"),
        (lambda g: kapi.reduce_over_group(g, 1.0, operator.xor), TypeError, "float64 values"),
        (lambda g: kapi.reduce_over_group(g, np.ones(2)), TypeError, "scalars, not on ndarray"),
        (lambda g: kapi.group_broadcast(g, 1, 2), IndexError, "no item 2"),
        (lambda g: kapi.group_broadcast(g, 1, g.get_local_id(0)), ValueError, "different sources"),
        (lambda g: kapi.group_barrier(0), TypeError, r"takes item.get_group\(\)"),
    ],
)
def test_a_bad_group_function_is_named(call, error, message):
    with pytest.raises(error, match=message):
        call_kernel(lambda item: call(item.get_group()), NdRange((2,), (2,)))


def test_atomics_give_the_old_value():
    def kernel(item, a, log):
        ref, expected = AtomicRef(a, -1), kapi.PrivateArray(1, a.dtype, fill_zeros=True)
        log += [ref.fetch_add(3), ref.fetch_sub(1), ref.fetch_min(6), ref.fetch_max(7)]
        log += [ref.fetch_and(5), ref.fetch_or(8), ref.fetch_xor(1), ref.exchange(2)]
        log += [ref.compare_exchange(expected, 9), expected[0], ref.compare_exchange(expected, 9)]
        log.append(ref.load())
        ref.store(4)

    a, log = np.array([0, 10], "i4"), []
    call_kernel(kernel, Range(1), a, log)
    assert log == [10, 13, 12, 6, 7, 5, 13, 12, False, 2, True, 9]
    assert a.tolist() == [0, 4]


class Pair(NamedTuple):
    values: np.ndarray
    scale: float


@dataclasses.dataclass(frozen=True)
class Job:
    source: Pair
    tile: LocalAccessor
    out: np.ndarray


def mirror(item, job):
    i, j = item.get_global_id(0), item.get_local_id(0)
    job.tile[j] = job.source.values[i] * job.source.scale
    kapi.group_barrier(item.get_group())
    job.out[i] = job.tile[::-1][j]


def to_dpnp(values):
    return dpnp.asarray(values, device="cpu")


class Foreign:
    """Another library's array in SYCL's memory."""

    def __init__(self, array, read_only=False):
        self.array = array
        layout = array.__sycl_usm_array_interface__
        self.__sycl_usm_array_interface__ = layout | {"data": (layout["data"][0], read_only)}


def check_records(put):
    job = Job(Pair(put(np.arange(4.0)), 2.0), LocalAccessor(2, float), put(np.zeros(4)))
    call_kernel(mirror, NdRange((4,), (2,)), job)
    assert [float(job.out.item(i)) for i in range(4)] == [2, 0, 6, 4]


@pytest.mark.parametrize("put", [np.asarray, to_dpnp])
def test_records_of_arrays(put):
    check_records(put)


def test_records_of_dpex_arrays(on_host):
    check_records(dpex.asarray)


@pytest.mark.parametrize("expose", [lambda a: a, dpnp.get_usm_ndarray, Foreign])
def test_views_of_a_device_array_still_overlap(expose):
    def kernel(item, forward, backward):
        forward[0] = 50
        backward[0] = backward[1] + backward[2]

    a = to_dpnp(range(6))
    call_kernel(kernel, Range(1), expose(a[1:]), expose(a[::-2]))
    assert dpnp.asnumpy(a).tolist() == [0, 50, 2, 3, 4, 53]


def test_interleaved_transposed_and_empty_views_of_a_device_array():
    def kernel(item, even, odd, empty):
        i, j = item.get_id(0), item.get_id(1)
        even[i, j], odd[j, i] = 10 * i + j, empty.size - 1

    a = to_dpnp(np.full((3, 5), 7))
    call_kernel(kernel, Range(2, 2), a[1:, 0:4:2], a[1:, 1::2].T, a[:0])
    assert a.tolist() == [[7] * 5, [0, -1, 1, -1, 7], [10, -1, 11, -1, 7]]


def test_a_read_only_device_array_is_not_written():
    def kernel(item, a):
        a[0] = 1

    with pytest.raises(ValueError, match="read-only"):
        call_kernel(kernel, Range(1), Foreign(to_dpnp([0]), read_only=True))


@dpex.dpjit
def norm(row):
    return dpnp.sqrt((row * row).sum())


def test_helpers_and_dpnp_functions_are_run_as_numpy():
    def kernel(item, a, out):
        i = item.get_id(0)
        out[i] = norm(a[i]) + erf(dpnp.float32(0)) + tensor.int32.type(0)

    out = np.zeros(2)
    call_kernel(kernel, Range(2), np.array([[3.0, 4.0], [5.0, 12.0]]), out)
    assert out.tolist() == [5, 13]


@pytest.mark.parametrize(
    "statement",
    [
        "a[0] += b[1] * 2",
        "a[...] = b.T @ b",
        "a.T[1] = np.where(b[0] > 0, b[1], -1)",
        "np.add(b, 1, out=a, where=b > 1)",
        "a[b > 1] = b.max() + b.item(1) + len(b) + sum(x for x in b[0])",
        "a.reshape(-1)[[0, 3]] = np.take(b, [1, 2])",
        "a.flat[1] = b.flat[-1] + np.trace(b) + sum(b.flat)",
        "a[0].fill(7); a[1] = b[0, ::-1]; a[1].sort(); a[0] += np.sort(-b[1])",
        "np.add.at(a, ([0, 0], [1, 1]), b[1])",
        "np.fill_diagonal(a, 5); np.copyto(a[1], np.zeros_like(b[0]) + 3)",
        "a.view('i4')[0, 1] = 1 << 30; a[1] = a[0].copy()",
        "x, y = np.split(a, 2); y += np.concatenate([b[:1, :1], x[:, 1:]], axis=1)",
    ],
)
def test_array_expressions_give_what_numpy_does(statement):
    def kernel(item, a, b):
        exec(statement, {"np": np, "a": a, "b": b})

    got, want, b = np.ones((2, 2)), np.ones((2, 2)), np.arange(4.0).reshape(2, 2)
    call_kernel(kernel, Range(1), got, b)
    kernel(None, want, b)
    np.testing.assert_array_equal(got, want)


def test_an_exception_keeps_its_class_and_names_the_item():
    def kernel(item, a):
        kapi.group_barrier(item.get_group())
        a[item.get_global_id(0)] = 1
        kapi.group_barrier(item.get_group())

    with pytest.raises(IndexError, match="index 6 is out of bounds") as caught:
        call_kernel(kernel, NdRange((8,), (4,)), np.zeros(6))
    assert caught.value.__notes__ == ["in item 6 of group 1"]
    assert "kernel" in [entry.name for entry in caught.traceback]


def test_the_callers_errstate_holds():
    def kernel(item, a):
        a[0] / a[0]

    with np.errstate(invalid="raise"), pytest.raises(FloatingPointError):
        call_kernel(kernel, NdRange((2,), (2,)), np.zeros(1))


def test_an_interrupt_ends_an_item_that_spins():
    def kernel(item, flag):
        kapi.group_barrier(item.get_group())
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        while not AtomicRef(flag, 0).load():
            pass

    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            call_kernel(kernel, NdRange((2,), (2,)), np.zeros(1))
    finally:
        signal.signal(signal.SIGINT, previous)


def test_pdb_stops_in_an_item_and_may_look_at_any_element(tmp_path):
    script = tmp_path / "debugged.py"
    script.write_text(
        textwrap.dedent("""\
        from dpex import kernel_api as kapi
        def kernel(item, tile):
            i = item.get_global_id(0)
            kapi.group_barrier(item.get_group())
            tile[i] = 40 + i
        kapi.call_kernel(kernel, kapi.NdRange((4,), (4,)), kapi.LocalAccessor(4, int))
        """)
    )
    session = subprocess.run(
        [sys.executable, "-m", "pdb", script],
        input="break 5, i == 2\ncontinue\np (i, int(tile[1]), int(tile[3]))\ncontinue\nquit\n",
        capture_output=True,
        text=True,
        timeout=120,
        env={**os.environ, "HOME": str(tmp_path)},
    )
    assert "(2, 41, 0)" in session.stdout
    assert "The program finished" in session.stdout


@pytest.mark.parametrize("module", [np, dpnp])
def test_an_atomic_ref_works_outside_a_kernel(module):
    a = module.asarray([1, 5], device="cpu")
    assert AtomicRef(a, 0).fetch_add(a[1]) == 1
    assert not AtomicRef(a, 0).compare_exchange(expected_ref=a, desired=0, expected_idx=1)
    assert a.tolist() == [6, 6]


def test_decorated_kernels_and_device_functions():
    @dpex.device_func
    def shifted(item, tile, value):
        tile[item.get_local_id(0)] = value
        kapi.group_barrier(item.get_group())
        return tile[item.get_local_id(0) - 1]

    @dpex.kernel
    def newer(item, tile, *arrays):
        arrays[1][item.get_global_id(0)] = shifted(item, tile, arrays[0][item.get_global_id(0)])

    @dpex.kernel
    def older(a, scale=10):
        a[dpex.get_global_id(0)] *= scale

    out = np.zeros(3)
    call_kernel(newer, NdRange((3,), (3,)), LocalAccessor(3, float), np.arange(3), out)
    call_kernel(older, Range(3), out)
    assert out.tolist() == [20, 0, 10]
