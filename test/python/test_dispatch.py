"""How a call is read, placed, and matched with compiled code."""

import gc
import signal
import time
import weakref
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

import dpex
from dpex import _runtime
from support import counted

GRID = np.zeros((4, 6))


class Pair(NamedTuple):
    first: object
    second: object


@pytest.fixture(autouse=True)
def _restore_settings():
    yield
    _runtime.override_settings()


@pytest.fixture(params=dpex.devices(), ids=lambda d: d.spec)
def place(request):
    _runtime.override_settings(device=request.param, offload_always=True)
    return request.param


def add(a, b):
    return a + b


def identity(x):
    return x


def shift(out, a, b):
    out[1:] = a[:-1] + b[:-1]


class TestReadingArguments:
    @staticmethod
    def plain(a, /, b, c=3, *, d, e=5):
        return a, b, c, d, e

    @pytest.mark.parametrize(
        ("args", "kwargs"),
        [((1, 2), {"d": 4}), ((1,), {"e": 9, "d": 4, "b": 2}), ((1, 2, 7), {"d": 4})],
    )
    def test_binding_is_pythons(self, args, kwargs):
        bound, *_ = dpex.dpjit(self.plain)._describe_call(args, kwargs)
        assert bound == self.plain(*args, **kwargs)

    @pytest.mark.parametrize(
        ("args", "kwargs"),
        [
            ((1, 2), {}),
            ((1,), {"d": 4}),
            ((1, 2, 3, 4), {"d": 4}),
            ((1, 2), {"b": 2, "d": 4}),
            ((1, 2), {"d": 4, "z": 0}),
            ((), {"a": 1, "b": 2, "d": 4}),
        ],
    )
    def test_a_bad_call_is_a_type_error(self, args, kwargs):
        with pytest.raises(TypeError, match=r"plain\(\)"):
            dpex.dpjit(self.plain)(*args, **kwargs)

    def test_defaults_are_read_at_each_call(self):
        def f(a=1, *, b=2):
            return a + b

        compiled = dpex.dpjit(f)
        f.__defaults__, f.__kwdefaults__ = (3,), {"b": 4}
        assert compiled._describe_call((), {})[0] == (3, 4)

    def test_tuples_are_flattened_depth_first(self):
        def f(a, *rest, **named):
            return a

        args = Pair((1, None), GRID), (np.float32(2),), {3: 4}, GRID[0]
        _, leaves, _, groups = dpex.dpjit(f)._describe_call(args, {"z": 5})
        kinds = ["scalar", "constant", "array", "scalar", "constant", "array", "constant"]
        assert [leaf.kind for leaf in leaves] == kinds
        assert (leaves[0].type, leaves[3].type) == (int, np.float32)
        assert groups == [None, None, 0, None, None, 0, None]

    @pytest.mark.parametrize(
        ("a", "layout", "unit_axis", "self_overlapping"),
        [
            (GRID, "C", None, False),
            (GRID.T, "F", None, False),
            (GRID[:1], "C", None, False),
            (GRID[:, 1:], "strided", 1, False),
            (GRID[::-1].T, "strided", 0, False),
            (GRID[:, ::2], "strided", None, False),
            (np.broadcast_to(GRID[0], (2, 6)), "strided", 1, True),
            (sliding_window_view(GRID[0], 3), "strided", 1, True),
        ],
    )
    def test_layouts(self, a, layout, unit_axis, self_overlapping):
        leaf = _runtime.describe(a, "a")
        assert (leaf.layout, leaf.unit_axis) == (layout, unit_axis)
        assert leaf.self_overlapping == self_overlapping
        assert (leaf.dtype, leaf.ndim, leaf.writable) == (a.dtype, 2, a.flags.writeable)
        assert leaf.unit_extents == tuple(n == 1 for n in a.shape)

    def test_alias_groups_are_transitive(self):
        a = np.zeros(10)
        views = a[:3], a[5:8], a[8:], a[5:1:-1], a[1:1]
        assert _runtime.alias_groups([_runtime.describe(v, "v") for v in views]) == [0, 0, 1, 0, 2]

    @pytest.mark.parametrize(
        ("value", "message"),
        [
            (np.ma.zeros(3), "^argument `x` is a MaskedArray"),
            (np.zeros(3, object), "^argument `x` has the dtype object"),
            ((1, np.zeros(3, "M8[s]")), "^an item of argument `x` has the dtype datetime64"),
            (np.zeros(3, GRID.dtype.newbyteorder()), "^argument `x` is byte-swapped"),
            (np.zeros(3, "f8,i4")["f0"], "^argument `x` has a stride of 12 bytes"),
            (np.zeros(17, np.uint8)[1:].view(float), "^argument `x` is not aligned"),
        ],
    )
    def test_odd_arrays_are_refused_by_name(self, value, message):
        with pytest.raises(dpex.CompileError, match=message):
            dpex.dpjit(identity)(value)

    def test_a_huge_integer_is_refused(self):
        with pytest.raises(OverflowError, match="argument `x` does not fit"):
            dpex.dpjit(identity)(2**63)

    def test_a_list_that_holds_itself_is_refused(self):
        loop = []
        loop.append(loop)
        with pytest.raises(dpex.CompileError, match="a container that holds itself"):
            dpex.dpjit(identity)(loop)


class TestPlacement:
    def test_two_devices_are_refused_by_name(self):
        a, b = dpex.asarray(GRID, device="opencl"), dpex.asarray(GRID, device="host")
        with pytest.raises(dpex.PlacementError, match=r"`a` is on opencl:cpu:0.*`b` is on host"):
            dpex.dpjit(add)(a, b)

    def test_two_kinds_are_refused_by_name(self):
        with pytest.raises(dpex.PlacementError, match=r"`a` is a NumPy array.*`b` is on host"):
            dpex.dpjit(add)(GRID, dpex.asarray(GRID, device="host"))

    def test_results_are_of_the_arguments_kind(self, place):
        @dpex.dpjit
        def f(a):
            return a + 1, a.sum(), len(a)

        assert [type(r) for r in f(np.ones(3))] == [np.ndarray, np.float64, int]
        for other in dpex.devices():
            array, total, length = f(dpex.asarray(np.ones(3), device=other))
            assert array.device == total.device == other
            assert (total.shape, float(total), length) == ((), 3, 3)

    def test_a_captured_device_array_must_be_where_the_call_is(self):
        table = dpex.asarray(GRID, device="host")

        @dpex.dpjit
        def f(a):
            return a + table

        assert f(table).device == table.device
        with pytest.raises(dpex.PlacementError, match="on host, but the call runs on opencl"):
            f(dpex.asarray(GRID, device="opencl"))


class TestMatching:
    def test_sizes_and_scalar_values_never_recompile(self):
        f = counted(add)
        for n in (2, 0, 300):
            np.testing.assert_array_equal(f(np.ones(n), n), np.ones(n) + n)
        assert f.compilations == 1

    def test_each_part_of_the_key_recompiles_once(self):
        f = counted(add)
        cases = [(GRID, 1), (GRID, 1.0), (GRID.T, 1), (GRID[:1], 1), (GRID.astype("f4"), 1)]
        for a, b in cases * 2:
            np.testing.assert_array_equal(f(a, b), a + b, strict=True)
        assert f.compilations == len(cases)

    def test_equal_constants_are_one_key(self):
        @counted
        def f(a, part):
            return a[part]

        assert f(GRID, slice(1, 3)).shape == f(GRID, slice(1, 3)).shape == (2, 6)
        assert f.compilations == 1
        assert f(GRID, slice(1, 2)).shape == (1, 6)

    def test_only_overlap_with_a_written_array_recompiles(self, place):
        f = counted(shift)
        out, a = np.zeros(100), np.arange(100.0)
        f(out, a, a.copy())
        f(out, a, a)
        assert f.compilations == 1
        expected = a.copy()
        shift(expected, expected, out)
        f(a, a, out)
        assert f.compilations == 2
        np.testing.assert_array_equal(a, expected)

    def test_a_captured_value_is_read_again(self):
        table, function = np.ones(3), np.sin

        @counted
        def f(a):
            return function(a) + table

        assert f(np.zeros(3)).tolist() == [1, 1, 1]
        table = np.full(3, 2.0)
        assert f(np.zeros(3)).tolist() == [2, 2, 2]
        assert f.compilations == 1
        function = np.cos
        assert f(np.zeros(3)).tolist() == [3, 3, 3]
        table = np.ones((2, 3))
        assert f(np.zeros(3)).shape == (2, 3)

    def test_threads_compile_a_signature_once(self, place):
        f = counted(add)
        with ThreadPoolExecutor(8) as pool:
            results = list(pool.map(lambda k: f(np.ones(50), k), range(64)))
        assert f.compilations == 1
        assert all((result == 1 + k).all() for k, result in enumerate(results))

    def test_a_dropped_function_is_freed(self):
        def make():
            def helper(a):
                return a

            @dpex.dpjit
            def f(a):
                return helper(a)

            f(1)
            helper.cycle = f
            return weakref.ref(f)

        reference = make()
        gc.collect()
        assert reference() is None


class TestResults:
    @pytest.mark.parametrize(
        "value",
        [True, -(2**63), 0.1, np.True_, np.int8(-3), np.uint64(2**64 - 1), np.float32(0.1)],
        ids=repr,
    )
    def test_a_scalar_keeps_its_type(self, on_host, value):
        result = dpex.dpjit(identity)(value)
        assert (type(result), result) == (type(value), value)

    def test_arguments_and_repeats_keep_their_identity(self):
        @dpex.dpjit
        def f(a):
            b = a + 1
            return a, a[1:], b, b, b[1:]

        a = np.zeros(4)
        same, view, new, again, part = f(a)
        assert same is a
        assert view.base is a
        assert again is new
        assert np.shares_memory(part, new)

    def test_a_result_can_be_frozen_and_thawed(self):
        result = dpex.dpjit(add)(GRID, 1)
        result.flags.writeable = False
        result.flags.writeable = True
        result += 1
        assert (result == 2).all()

    def test_memory_returns_to_the_pool_with_the_last_view(self):
        f = dpex.dpjit(add)
        with dpex.profile() as p:
            view = f(GRID, 1)[1:]
            f(GRID, 2)
            assert (view == 1).all()
            del view
            kept = [f(GRID, 3), f(GRID, 4)]
        assert p.peak_bytes == sum(a.nbytes for a in kept)


class TestErrors:
    def test_a_failed_check_names_its_line_and_frees_memory(self, place):
        def f(a, k):
            b = a + 1
            b[k] = 0
            return b

        compiled = dpex.dpjit(f)
        a = dpex.asarray(np.zeros(100))
        with dpex.profile() as p:
            for _ in range(3):
                with pytest.raises(IndexError, match="index 100 is out of bounds") as caught:
                    compiled(a, 100)
        assert caught.value.__notes__ == [f"at {__file__}:{f.__code__.co_firstlineno + 2}"]
        assert p.peak_bytes <= a.nbytes

    def test_impossible_sizes(self):
        @dpex.dpjit
        def f(n):
            return np.empty((n, n))

        with pytest.raises(MemoryError, match=f"cannot allocate {2**59} bytes"):
            f(2**28)
        with pytest.raises(ValueError, match="array is too big"):
            f(2**40)

    # On a GPU the loop over scalars is one kernel, which nothing can interrupt.
    @pytest.mark.parametrize(
        ("place", "whole"),
        [pytest.param(d, True, id=f"{d.spec}-arrays") for d in dpex.devices()]
        + [
            pytest.param(d, False, id=f"{d.spec}-scalars")
            for d in dpex.devices()
            if d.host_accessible
        ],
        indirect=["place"],
    )
    def test_a_long_loop_can_be_interrupted(self, place, whole):
        @dpex.dpjit
        def f(a, steps):
            for _ in range(steps):
                if whole:
                    a[:] = np.sin(a)
                else:
                    a[0] = np.sin(a[0])

        if not whole:
            _runtime.override_settings(device=place, offload_always=True, gpu_schedule=False)
        a = np.ones(1000)
        f(a, 1)
        previous = signal.signal(signal.SIGALRM, signal.default_int_handler)
        start = time.monotonic()
        signal.setitimer(signal.ITIMER_REAL, 0.1)
        try:
            with pytest.raises(KeyboardInterrupt):
                f(a, 10**7 if whole else 10**10)
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)
            signal.signal(signal.SIGALRM, previous)
        assert time.monotonic() - start < 5
        a[:] = 1
        f(a, 1)
        np.testing.assert_allclose(a if whole else a[0], np.sin(1))


@pytest.mark.usefixtures("on_host")
@pytest.mark.filterwarnings("ignore::dpex.RecompileWarning")
def test_objects_that_were_passed_are_not_all_kept():
    class Model:
        scale = 2.0

    scaled, models, functions = dpex.dpjit(lambda model, f: f(model.scale)), [], []
    for _ in range(20):
        model, function = Model(), lambda x: x
        models.append(weakref.ref(model))
        functions.append(weakref.ref(function))
        assert scaled(model, function) == 2.0
    del model
    gc.collect()
    assert [sum(x() is not None for x in kept) for kept in (models, functions)] == [0, 16]
