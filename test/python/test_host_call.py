import gc
import traceback
import weakref
from types import SimpleNamespace

import numpy as np
import pytest
from scipy import ndimage

import dpex
from dpex import host_call, prange
from support import SIZE, assert_matches_numpy, assert_raises_like_numpy, assert_refused, sample


def test_results_of_every_form(mode):
    def f(image, given):
        labels, count = host_call(ndimage.label, image > 0.5, out=("int32[:, :]", int))
        sizes = np.zeros(count + 1) + labels.max()
        same = host_call(np.cumsum, image * 2, axis=0, out=given[::-1])
        kinds = np.float32, (bool, None), 0j, "uint8", dpex.float64[:]
        numbers = host_call(lambda: (count / 3, (True, "dropped"), 2, 7, []), out=kinds)
        return labels, count, sizes, same + 1, numbers, host_call(len, image)

    assert_matches_numpy(f, sample((40, 30)), np.zeros((40, 30), np.float32))


def test_arguments_are_copies_in_order_and_writes_come_back(on_gpu):
    kept = []

    def keep_and_write(x, options, *, note):
        kept.append((x, options["step"], options["scale"], note))
        x[0] = -1

    def f(a, scale):
        for step in range(3):
            a += 1
            host_call(keep_and_write, a[::-2], {"step": step, "scale": scale}, note=f"at {step}")
            a *= 2
        return a.sum()

    assert_matches_numpy(f, np.arange(SIZE), np.float16(1.5))
    assert len(kept) == 6
    for plain, compiled in zip(kept[:3], kept[3:], strict=True):
        np.testing.assert_array_equal(compiled[0], plain[0])
        assert repr(compiled[1:]) == repr(plain[1:])


def test_a_read_only_argument_stays_so(on_host):
    def f(a):
        host_call(lambda x: x.sort(), a)

    a = sample(5)
    a.flags.writeable = False
    for version in f, dpex.dpjit(f):
        with pytest.raises(ValueError, match="read-only"):
            version(a)


def test_an_exception_passes_unchanged(on_host):
    class StopError(BaseException):
        pass

    error = StopError(1, 2)

    def stop(x):
        raise error

    with pytest.raises(StopError) as caught:
        dpex.dpjit(lambda a: host_call(stop, a + 1, out=float))(sample(9))
    assert caught.value is error
    assert traceback.extract_tb(error.__traceback__)[-1].name == "stop"


def test_a_failed_check_comes_before_the_call(on_gpu):
    calls = []

    def f(a, index):
        b = a[index]
        host_call(lambda: calls.append(1))
        return b

    assert_raises_like_numpy(IndexError, "out of bounds", f, sample(9), np.arange(SIZE))
    assert not calls


def test_the_function_may_call_compiled_code(on_gpu):
    def again(a, depth):
        return compiled(a, depth) if depth else a

    def f(a, depth):
        return host_call(again, a * 2, depth - 1, out=np.empty_like(a)) + 1

    compiled, a = dpex.dpjit(f), sample(SIZE)
    np.testing.assert_array_equal(compiled(a, 3), a * 8 + 1 + 1 + 1)


def test_a_captured_array_is_shared_in_order(only_on_host):
    shared = np.zeros(100)

    def f(a):
        shared[:] = a
        before = shared * 2
        host_call(lambda: np.add(shared, 1, out=shared))
        return before + shared

    assert_matches_numpy(f, sample(100))


@pytest.mark.parametrize(
    ("result", "out", "exception", "message"),
    [
        (1.5, "int", TypeError, "returned a value of type float, but `out` asks for int64"),
        (None, "float", TypeError, "returned None"),
        (300, "uint8", OverflowError, "300"),
        (range(3), "float64[:, :]", ValueError, "shape (3,), but `out` asks for (any, any)"),
        (1, ("int", "int"), TypeError, "but `out` has 2 items"),
        (1, "wide", TypeError, "`out` takes an array"),
    ],
)
def test_a_result_must_fit(result, out, exception, message, only_on_host):
    assert_raises_like_numpy(exception, message, lambda: host_call(lambda: result, out=out))


def test_changes_that_would_be_lost_are_errors(only_on_host):
    state = SimpleNamespace(count=0)

    def bump():
        state.count += 1

    def stale():
        host_call(bump)
        return state.count

    def appends(a):
        host_call(lambda items: items.append(1), [a])

    assert_refused("`bump` changed `count`", stale)
    assert_raises_like_numpy(ValueError, "changed a list or dict", appends, sample(3))
    assert_refused("cannot reach `a`", lambda a: host_call(lambda: a.sum()), sample(3))


LOG = []


def count_entries():
    return len(LOG)


def test_python_is_not_shown_an_object_with_changes_to_come(only_on_host):
    watched = SimpleNamespace(t=0.0)
    monitor = SimpleNamespace(subject=watched)

    def step(state):
        state.t += 1
        return host_call(lambda: monitor.subject.t, out=float)

    def log():
        LOG.append(1)
        return host_call(lambda: count_entries() + 1, out=int)

    compiled, other = dpex.dpjit(step), SimpleNamespace(t=5.0)
    assert (compiled(other), other.t) == (0, 6)
    assert_refused("can reach `state`", compiled, watched)
    assert_refused("can reach `LOG`", log)


def test_a_changed_function_is_called_and_the_old_one_freed(only_on_host):
    def make(offset):
        def add(x):
            return x + offset

        return weakref.ref(add), dpex.dpjit(lambda x: host_call(add, x, out=int))

    (first, f), (_, g) = make(1), make(2)
    assert (f(1), g(1), f(5)) == (2, 3, 6)
    del f
    gc.collect()
    assert first() is None


def test_the_profile_shows_it(mode):
    f = dpex.dpjit(lambda a: host_call(np.sort, a * 2, out="float64[:]") + 1)
    a = dpex.asarray(sample(SIZE))
    with dpex.profile() as profile:
        result = f(a)
    assert [(call.name, call.seconds > 0) for call in profile.host_calls] == [("sort", True)]
    moved = [(t.source, t.destination, t.nbytes) for t in profile.transfers]
    there_and_back = [(a.device, None, a.nbytes), (None, a.device, a.nbytes)]
    assert moved == ([] if a.device.host_accessible else there_and_back)
    np.testing.assert_array_equal(dpex.asnumpy(result), np.sort(sample(SIZE) * 2) + 1)


def test_parallel_code_refuses_it(only_on_host):
    def f(a):
        for i in prange(len(a)):
            a[i] = host_call(abs, a[i], out=float)

    @dpex.kernel
    def k(item, a):
        host_call(print, item.get_id(0))

    assert_refused("inside a parallel loop or a kernel", f, sample(4))
    with pytest.raises(dpex.CompileError, match="inside a parallel loop or a kernel"):
        dpex.call_kernel(k, dpex.Range(4), sample(4))
