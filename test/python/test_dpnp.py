"""Calls on dpnp's arrays, and on others in SYCL's memory."""

import gc
import os
import subprocess
import sys
import textwrap
import types
import weakref

import dpctl
import dpctl.memory
import dpnp
import dpnp.tensor as dpt
import numpy as np
import pytest

import dpex
from dpex import ExecutionQueueInferenceError, _runtime, _usm, dpjit, prange
from support import ROWS, SIZE, sample

KINDS = "device", "shared", "host"


@pytest.fixture(autouse=True)
def _offload_always():
    _runtime.override_settings(offload_always=True)
    yield
    _runtime.override_settings()


@pytest.fixture
def inline():
    """For tests of dispatch alone, which need no driver to build anything."""
    _runtime.override_settings(offload_always=False)


@pytest.fixture(scope="module")
def remote_queue():
    """A queue in a context that dpex drives as it would a GPU's, never touching its memory."""
    device = dpctl.SyclDevice()
    queue = dpctl.SyclQueue(dpctl.SyclContext([device]), device)
    adopt = _runtime.adopt_context
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            _runtime, "adopt_context", lambda d, **k: adopt(d, **k | {"host_accessible": False})
        )
        assert not _usm.devices_for(queue)[0].host_accessible
    return queue


def assert_equal(got, want):
    assert type(got) is dpnp.ndarray
    assert (got.dtype, got.shape) == (want.dtype, want.shape)
    np.testing.assert_allclose(got.asnumpy(), dpnp.asnumpy(want), rtol=1e-13, atol=1e-13)


@dpjit
def add_by_operator(a, b):
    return a + b


@dpjit
def add_by_ufunc(a, b):
    return dpnp.add(a, b)


@dpjit
def add_by_loop(a, b):
    c = dpnp.empty_like(a)
    for i in prange(len(a)):
        c[i] = a[i] + b[i]
    return c


@dpjit
def double(a):
    return a * 2


@pytest.mark.parametrize("add", [add_by_operator, add_by_ufunc, add_by_loop])
@pytest.mark.parametrize(
    "view", [np.s_[:], np.s_[::-1], np.s_[7:]], ids=["whole", "reversed", "offset"]
)
def test_an_addition_is_one_launch_and_no_transfer(add, view):
    x, y = sample(SIZE), sample(SIZE, seed=1)
    a, b = dpnp.asarray(x)[view], dpnp.asarray(y)[view]
    with dpex.profile() as p:
        c = add(a, b)
    assert (len(p.launches), p.inlined, p.transfers) == (1, [], [])
    assert p.launches[0].device in dpex.devices()
    assert p.launches[0].device.name == a.sycl_device.name.strip()
    assert 0 <= p.launches[0].seconds < 60
    assert c.sycl_queue == a.sycl_queue
    assert_equal(c, x[view] + y[view])


@pytest.mark.parametrize("kind", KINDS)
def test_writes_reach_the_argument_in_each_kind_of_memory(kind):
    @dpjit
    def scale(a):
        a *= 3
        return a

    x = sample((ROWS, 40))
    whole = dpnp.asarray(x, usm_type=kind)
    part = whole[::-2, 3::4].T
    with dpex.profile() as p:
        assert scale(part) is part
    assert (len(p.launches), p.transfers, p.peak_bytes) == (1, [], 0)
    x[::-2, 3::4] *= 3
    assert_equal(whole, x)


@pytest.mark.parametrize("dtype", "?bBhHiIlLefdFD")
def test_each_dtype(inline, dtype):
    x = np.arange(6).astype(dtype)
    assert_equal(add_by_operator(dpnp.asarray(x), dpnp.asarray(x)), x + x)


def test_scalars_of_each_width_reach_a_kernel():
    @dpjit
    def mix(a, tiny, short, single, wide, flag):
        return a * single + tiny + short + wide + (a > 0) * flag

    x, numbers = sample(SIZE), (np.int8(-3), np.int16(-300), np.float32(0.5), 2.5, True)
    with dpex.profile() as p:
        assert_equal(mix(dpnp.asarray(x), *numbers), mix.py_func(x, *numbers))
    assert p.launches


def test_a_call_follows_pending_work_and_precedes_the_next():
    a = dpnp.zeros(2**20)
    for round in range(1, 4):
        for _ in range(10):
            a += 1
        assert float((double(a) + 1).min()) == 20 * round + 1


def test_views_of_arguments_stay_views(inline):
    @dpjit
    def cut(a):
        return a[1:, ::-2], a.T, a[:0], a[2, 3, ...]

    x = np.arange(24.0).reshape(4, 6)
    a = dpnp.asarray(x)
    views = cut(a)
    a += 1
    for got, want in zip(views, cut.py_func(x + 1), strict=True):
        assert_equal(got, want)
    assert views[0].get_array().usm_data is a.get_array().usm_data


def test_a_view_may_start_between_elements_of_its_memory(inline):
    @dpjit
    def pairs(a):
        return a[1:7].view(np.complex128)

    a = dpnp.arange(8.0)
    view = pairs(a)
    a += 1
    del a
    assert_equal(view, pairs.py_func(np.arange(8.0) + 1))


def test_results_that_share_new_memory_still_do(inline):
    @dpjit
    def make(a):
        b = a + 1
        return b[::-1], b, b[2:]

    backward, whole, tail = make(dpnp.zeros(5))
    whole[4] = 7
    assert (float(backward[0]), float(tail[2])) == (7, 7)


def test_results_are_dpctls_own_and_outlive_later_calls(inline):
    results = [double(dpnp.full(100, float(k))) for k in range(20)]
    assert all(r.get_array().usm_data.reference_obj is None for r in results)
    assert [float(r.sum()) for r in results] == [200.0 * k for k in range(20)]


def test_reductions_are_arrays_without_axes_and_sizes_are_ints():
    @dpjit
    def summary(a):
        return a.sum(), (a > 0).any(), len(a)

    x = sample(SIZE)
    total, found, count = summary(dpnp.asarray(x, usm_type="shared"))
    np.testing.assert_allclose(total.asnumpy(), x.sum())
    assert (total.shape, total.usm_type) == ((), "shared")
    assert_equal(found, np.True_)
    assert (type(count), count) == (int, SIZE)


def test_empty_arrays_and_fortran_order(inline):
    assert_equal(double(dpnp.empty((0, 3))), np.empty((0, 3)))
    x = np.asfortranarray(sample((3, 4)))
    result = double(dpnp.asarray(x, order="F"))
    assert_equal(result, x * 2)
    assert result.flags.f_contiguous


def test_read_only_arrays_stay_so(inline):
    @dpjit
    def clear(a):
        a[:] = 0

    a = dpnp.ones(4)
    a.flags["W"] = False
    assert not dpjit(lambda a: a[1:])(a).flags.writable
    with pytest.raises(ValueError, match="read-only"):
        clear(a)
    with pytest.raises(ValueError, match="read-only"):
        clear(Foreign(a))

    a.flags["W"] = True
    clear(Foreign(a))
    assert_equal(a, np.zeros(4))


def test_overlapping_arguments():
    @dpjit
    def shift(to, source):
        to[:] = source + 1

    x = sample(SIZE)
    a = dpnp.asarray(x)
    shift(a[1:], a[:-1])
    shift.py_func(x[1:], x[:-1])
    assert_equal(a, x)


def test_tensors_give_tensors(inline):
    tensor = dpt.arange(5.0)
    result = double(tensor[::-1])
    assert type(result) is dpt.usm_ndarray
    assert dpt.asnumpy(result).tolist() == [8, 6, 4, 2, 0]
    assert type(dpjit(lambda a: a[::2])(tensor)) is dpt.usm_ndarray
    assert_equal(add_by_operator(tensor, dpnp.ones(5)), np.arange(5.0) + 1)


class Foreign:
    def __init__(self, array, **changes):
        self.array = array
        self.__sycl_usm_array_interface__ = array.__sycl_usm_array_interface__ | changes


@pytest.mark.parametrize("syclobj", ["sycl_queue", "sycl_context"])
def test_any_object_with_the_interface(inline, syclobj):
    a = dpnp.arange(10.0, usm_type="host")[7::-2]
    foreign = Foreign(a, syclobj=getattr(a, syclobj))
    result, view = dpjit(lambda x: (x + 1, x[1:]))(foreign)
    assert_equal(result, a + 1)
    assert result.usm_type == "host"
    alive = weakref.ref(foreign)
    del foreign, a
    gc.collect()
    assert_equal(view, np.array([5.0, 3, 1]))
    assert alive() is not None


def test_dpctls_memory_is_an_array_of_bytes(inline):
    memory = dpctl.memory.MemoryUSMShared(4)
    memory.copy_from_host(b"\1\2\3\4")
    assert_equal(double(memory), np.array([2, 4, 6, 8], np.uint8))
    dpjit(lambda a: a.fill(7))(memory)
    assert memory.tobytes() == b"\7" * 4


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"version": 2}, "its version is not 1"),
        ({"shape": None}, "it has no 'shape'"),
        ({"shape": ("3",)}, "must be integers"),
        ({"shape": (-1,)}, "negative dimensions"),
        ({"strides": (1, 1)}, "differ in length"),
        ({"data": (0, True)}, "its pointer is null"),
        ({"data": (np.ones(3).ctypes.data, True)}, "malformed"),
        ({"typestr": "|O"}, "has the dtype object"),
    ],
)
def test_a_malformed_interface_is_refused(changes, message):
    with pytest.raises(dpex.CompileError, match=f"argument `a` .*{message}"):
        double(Foreign(dpnp.ones(3), **changes))


def test_an_object_that_raises_for_unknown_attributes_is_no_array(inline):
    class Settings:
        def __getattr__(self, name):
            return {"__class__": Settings}[name]

    captured = Settings()
    check = dpjit(lambda given: given is not None and captured is not None)
    assert check(Settings()) is True


def test_asnumpy_and_asarray_copy_dpnps_arrays():
    a = dpnp.arange(4)[::-1]
    assert dpex.asnumpy(a).tolist() == dpex.asnumpy(dpex.asarray(a)).tolist() == [3, 2, 1, 0]


def test_dpnp_can_wait_for_work_on_a_result_in_an_in_order_queue(tmp_path):
    source = """
        import dpctl, dpnp, dpex
        double = dpex.dpjit(lambda a: a * 2)
        a = dpnp.eye(200, sycl_queue=dpctl.SyclQueue(property="in_order"))
        print({float(dpnp.linalg.inv(double(a) + a)[0, 0] * 3) for _ in range(10)})
    """
    assert run_script(tmp_path, source) == "{1.0}\n"


def test_results_stay_on_the_arguments_queue_without_a_new_compilation(inline, monkeypatch):
    double(dpnp.ones(3))
    monkeypatch.setattr(double, "_specialize", None)
    for queue in dpctl.SyclQueue(), dpctl.SyclQueue(property="in_order"):
        assert double(dpnp.ones(3, sycl_queue=queue)).sycl_queue == queue


def test_a_sub_device():
    part = dpctl.SyclDevice().create_sub_devices(partition=1)[0]
    a = dpnp.ones(SIZE, sycl_queue=dpctl.SyclQueue(part))
    with dpex.profile() as p:
        result = double(a)
    assert (len(p.launches), result.sycl_device) == (1, part)
    assert_equal(result, np.full(SIZE, 2.0))


def test_incompatible_queues_are_refused():
    a, b = dpnp.ones(3), dpnp.ones(3, sycl_queue=dpctl.SyclQueue())
    assert dpt.get_execution_queue([a.sycl_queue, b.sycl_queue]) is None
    message = r"argument `a` is on the SYCL queue 0x\w+ of \S+, but argument `b` is on the SYCL"
    with pytest.raises(ExecutionQueueInferenceError, match=message):
        add_by_operator(a, b)


@pytest.mark.parametrize("other", [np.ones, lambda n: dpex.asarray(np.ones(n))])
def test_other_arrays_do_not_mix_with_dpnps(other):
    for pair in (dpnp.ones(3), other(3)), (other(3), dpnp.ones(3)):
        with pytest.raises(dpex.PlacementError, match=r"`a` is .*, but argument `b` is .*asnumpy"):
            add_by_operator(*pair)


def test_captured_arrays(inline):
    table = dpnp.arange(3.0)
    shifted, alone = dpjit(lambda a: a + table), dpjit(lambda: table * 2)
    assert_equal(shifted(dpnp.ones(3)), np.arange(3.0) + 1)
    table += 1
    assert_equal(alone(), np.array([2.0, 4, 6]))
    with pytest.raises(dpex.PlacementError, match=r"the captured `.*` is on the SYCL queue"):
        shifted(np.ones(3))

    queue = dpctl.SyclQueue()
    table = dpnp.ones(3, sycl_queue=queue)
    assert alone().sycl_queue == queue
    with pytest.raises(ExecutionQueueInferenceError, match="but the call runs on the SYCL queue"):
        shifted(dpnp.ones(3))


def test_a_failed_check_in_a_kernel(remote_queue):
    pick = dpjit(lambda a, at: a[at])
    for queue in None, remote_queue:
        a, at = dpnp.ones(5, sycl_queue=queue), dpnp.arange(SIZE, sycl_queue=queue)
        with dpex.profile() as p, pytest.raises(IndexError, match="out of bounds"):
            pick(a, at)
        assert p.launches
        assert_equal(pick(a, at % 5), np.ones(SIZE))


@pytest.mark.parametrize("kind", ["device", "host"])
def test_memory_that_the_host_cannot_reach(remote_queue, kind):
    @dpjit
    def work(a):
        centred = a[::-1] - a.mean()
        return centred, centred.max(), np.concatenate((a[len(a) :], a[:3]))

    x = sample(SIZE)
    with dpex.profile() as p:
        results = work(dpnp.asarray(x, sycl_queue=remote_queue, usm_type=kind))
    assert p.launches
    assert not p.inlined
    assert all(transfer.nbytes <= 8 for transfer in p.transfers)
    for got, want in zip(results, work.py_func(x), strict=True):
        assert_equal(got, want)
        assert (got.sycl_queue, got.usm_type) == (remote_queue, kind)


def test_linear_algebra(remote_queue):
    solve = dpjit(lambda a, b: dpnp.linalg.solve(a, b))
    x, y = sample((5, 5)) + 5 * np.eye(5), sample(5)
    for queue in None, remote_queue:
        a, b = (dpnp.asarray(v, sycl_queue=queue) for v in (x, y))
        assert_equal(solve(a, b), np.linalg.solve(x, y))


def run_script(folder, source):
    script = folder / "script.py"
    script.write_text(textwrap.dedent(source))
    environment = {k: v for k, v in os.environ.items() if not k.startswith("CL_CONFIG_")}
    environment["PYTHONPATH"] = os.pathsep.join(sys.path)
    command = [sys.executable, script]
    done = subprocess.run(command, capture_output=True, text=True, timeout=240, env=environment)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_loops_count_right_though_dpnp_built_a_kernel_first(tmp_path):
    source = """
        import os, dpnp, numpy as np
        bounds = dpnp.asarray([(0, n, 1) for n in range(20)]) + 0
        assert int(bounds.sum()) == 210

        import dpex, test_regressions
        from dpex._frontend import iteration
        iteration.Range.count = property(test_regressions._count_without_signs)
        dpex._runtime.override_settings(offload_always=True)

        @dpex.dpjit
        def walk(bounds):
            found = np.zeros((len(bounds), 2), np.int64)
            for row in dpex.prange(len(bounds)):
                for i in range(bounds[row, 0], bounds[row, 1], bounds[row, 2]):
                    found[row, 0] += 1
                    found[row, 1] = i
            return found

        for given in bounds, bounds.asnumpy():
            with dpex.profile() as p:
                print(dpnp.asnumpy(walk(given))[:, 0].tolist())
            assert p.launches
        assert os.system('test -z "$CL_CONFIG_CPU_VECTORIZER_MODE"') == 0
    """
    assert run_script(tmp_path, source) == f"{list(range(20))}\n" * 2


def test_neither_dpnp_nor_numba_is_imported_for_numpy_code(tmp_path):
    source = """
        import sys, numpy, dpex
        f = dpex.dpjit(lambda a, name: numpy.zeros(3, name) + a)
        f(numpy.ones(3), "f4"), f(numpy.ones(3), numpy.int8), f(numpy.ones(3), numpy.int16)
        print([name for name in ("dpnp", "dpctl", "numba") if name in sys.modules])
    """
    assert run_script(tmp_path, source) == "[]\n"


def test_arrays_in_an_object_keep_their_queue_and_kind(inline):
    @dpjit
    def advance(state, steps):
        for _ in range(steps):
            state.x = state.x * 2
            state.t += state.dt
            state.sums.append(state.x.sum())
        state.peak = state.x.max()

    for queue in dpctl.SyclQueue(), dpctl.SyclQueue():
        x = dpnp.ones(3, usm_type="shared", sycl_queue=queue)
        state = types.SimpleNamespace(x=x, t=0.0, dt=np.float64(0.5), sums=[])
        advance(state, 2)
        assert_equal(state.x, np.full(3, 4.0))
        assert (state.x.sycl_queue, state.x.usm_type) == (queue, "shared")
        assert (type(state.t), type(state.peak)) == (np.float64, dpnp.ndarray)
        assert (state.t, float(state.peak), list(map(float, state.sums))) == (1, 4, [6, 12])
