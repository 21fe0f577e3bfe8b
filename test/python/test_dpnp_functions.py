"""dpnp's and Numba's names inside compiled code. The oracle is dpnp itself."""

import dataclasses
import sys

import dpctl
import dpnp
import numba
import numpy as np
import pytest
from dpnp import zeros
from dpnp.scipy.special import erfc

import dpex
from dpex import ExecutionQueueInferenceError, _runtime, dpjit
from dpex._target import Target
from support import SIZE, assert_matches_numpy, assert_refused, sample


@pytest.fixture(autouse=True)
def _inline():
    _runtime.override_settings(offload_always=False)
    yield
    _runtime.override_settings()


def assert_matches_dpnp(function, *arguments):
    compiled = function if hasattr(function, "py_func") else dpjit(function)
    results, wanted = compiled(*arguments), compiled.py_func(*arguments)
    assert type(results) is type(wanted)
    for position, (got, want) in enumerate(
        zip(results, wanted, strict=True) if isinstance(wanted, tuple) else [(results, wanted)]
    ):
        assert type(got) is type(want), position
        if not isinstance(want, dpnp.ndarray):
            assert got == want, position
            continue
        for name in "dtype", "shape", "usm_type", "sycl_queue":
            assert getattr(got, name) == getattr(want, name), (position, name)
        np.testing.assert_allclose(got.asnumpy(), want.asnumpy(), rtol=1e-6, err_msg=str(position))


def test_functions_dtypes_and_constants():
    def work(a):
        square = dpnp.outer(a, a) + dpnp.eye(len(a))
        return (
            dpnp.where(a > 1, dpnp.sin(a * dpnp.pi / 8), -dpnp.inf).astype(dpnp.float32),
            dpnp.linalg.inv(square),
            dpnp.linalg.norm(a[:, dpnp.newaxis]),
            dpnp.add.outer(a, a),
            dpnp.scipy.special.erf(a) + erfc(a),
            dpnp.cumsum(dpnp.ones(3, dtype=dpnp.bool)),
            isinstance(a, dpnp.ndarray),
        )

    assert_matches_dpnp(work, dpnp.arange(4.0))


def test_erf_under_its_older_name():
    a = dpnp.linspace(-2, 2, 9, dtype="f4")
    got = dpjit(lambda a: dpnp.erf(a))(a)
    assert got.dtype == a.dtype
    assert dpnp.allclose(got, dpnp.scipy.special.erf(a))


def test_results_have_the_kind_of_memory_that_dpnp_gives():
    def work(device, shared, host):
        changed = host + 1
        changed += device
        return (
            host * 2,
            shared + host,
            dpnp.maximum(host, device),
            changed,
            host.sum(),
            host * shared.max(),
            -host[::-1].copy(),
            dpnp.concatenate((host, shared)),
            dpnp.zeros_like(shared),
            dpnp.zeros(3) + host,
            dpnp.ones(3, usm_type="host") + shared,
            dpnp.full_like(device, 2, usm_type="host"),
            dpnp.asarray(host, usm_type="shared"),
            dpnp.copy(host),
            (host + shared).usm_type,
        )

    kinds = "device", "shared", "host"
    assert_matches_dpnp(work, *(dpnp.arange(3.0, usm_type=kind) for kind in kinds))


def test_the_kind_of_memory_survives_loops_and_helpers():
    def step(x):
        return x * 0.5 + 1

    def iterate(a, other, count):
        for _ in range(count):
            a = step(a)
        return a, other + 1

    assert_matches_dpnp(iterate, dpnp.ones(3, usm_type="shared"), dpnp.ones(3), 4)


def test_a_loop_variable_keeps_its_kind_of_memory():
    def iterate(a, count):
        pair, like = (a, a), a
        for _ in range(count):
            like = dpnp.ones(3, usm_type=a.usm_type) + dpnp.zeros_like(pair[1])
            a = a.copy() + 1
            pair = pair[1], dpnp.asarray(a) * 2
        while a[0] < 9:
            a = dpnp.copy(a) + 1
        return a, like, pair[0]

    assert_matches_dpnp(iterate, dpnp.ones(3, usm_type="shared"), 3)


def test_asarray_copies_only_to_move():
    def convert(a):
        same, moved = dpnp.asarray(a), dpnp.asarray(a, usm_type="host")
        same += 1
        return moved

    a = dpnp.zeros(2)
    assert dpjit(convert)(a).asnumpy().tolist() == [0, 0]
    assert a.asnumpy().tolist() == [1, 1]
    with pytest.raises(ValueError, match="Unable to avoid copy"):
        dpjit(lambda a: dpnp.asarray(a, usm_type="host", copy=False))(a)


def test_asarray_copies_a_captured_numpy_array():
    table = np.arange(3.0)

    def convert(a):
        own = dpnp.asarray(table)
        own += a
        return own, dpnp.ascontiguousarray(table[1:]), dpnp.asarray(table[1:], usm_type="host")

    assert_matches_dpnp(convert, dpnp.ones(3))
    assert table.tolist() == [0, 1, 2]


def test_copy_and_astype_take_a_place():
    def work(a):
        return (
            a.copy(),
            a.copy(usm_type="host"),
            a.copy(sycl_queue=a.sycl_queue),
            a.astype(dpnp.float32, device=a.device),
            dpnp.astype(a, dpnp.int32, device=a.device),
            a.astype(a.dtype, copy=False),
        )

    assert_matches_dpnp(work, dpnp.arange(3.0, usm_type="shared"))


@pytest.mark.parametrize("module", [dpnp, np])
def test_an_array_has_its_own_class(module):
    table, imported = np.ones(3), dpnp.ndarray

    def classify(a):
        return (
            isinstance(a, dpnp.ndarray),
            isinstance(a + 1, imported),
            isinstance(a[1:], np.ndarray),
            type(a) is dpnp.ndarray,
            isinstance(table, np.ndarray),
        )

    assert_matches_dpnp(classify, module.ones(3))


@pytest.mark.parametrize(
    ("function", "name"),
    [(lambda a: dpnp.rsqrt(a), "dpnp.rsqrt"), (lambda a: a.asnumpy(), "dpnp.ndarray.asnumpy")],
)
def test_what_only_dpnp_has_is_refused_by_name(function, name):
    with pytest.raises(dpex.CompileError, match=f"`{name}` is not supported"):
        dpjit(function)(dpnp.ones(3))


@pytest.mark.parametrize("default", ["host", None])
@pytest.mark.parametrize(
    "make",
    [
        lambda n: dpnp.ones((n, 2), order="F"),
        lambda n: zeros(n, dtype=dpnp.int32, usm_type="shared"),
        lambda n: dpnp.arange(n).sum(),
        lambda n: dpnp.linspace(0, 1, n, device="cpu"),
        lambda n: dpnp.mgrid[0:n, 0:2],
        lambda n: dpnp.array([n, 2.5]),
    ],
)
def test_a_function_without_arrays_makes_dpnp_arrays(make, default):
    _runtime.override_settings(device=dpex.device(default), offload_always=False)
    assert_matches_dpnp(make, 5)


def test_it_launches_on_dpnps_device_whatever_the_default():
    _runtime.override_settings(device=dpex.device("host"), offload_always=True)
    with dpex.profile() as p:
        assert_matches_dpnp(lambda n: dpnp.arange(n) * 2, SIZE)
    assert [launch.device.backend for launch in p.launches] == [dpctl.SyclDevice().backend.name]


def test_it_runs_on_the_queue_that_it_names():
    make = dpjit(lambda n, queue: dpnp.full(n, 7, sycl_queue=queue))
    by_device = dpjit(lambda n, where: dpnp.full(n, 7, device=where))
    device = dpctl.SyclDevice()
    for queue in dpctl.SyclQueue(), dpctl.SyclQueue(dpctl.SyclContext([device]), device):
        assert_matches_dpnp(make, 3, queue)
        assert_matches_dpnp(by_device, 3, dpnp.ones(1, sycl_queue=queue).device)
    assert_matches_dpnp(by_device, 3, device)


def test_an_equal_queue_needs_no_new_compilation(monkeypatch):
    make = dpjit(lambda queue: dpnp.ones(2, sycl_queue=queue))
    queue = dpctl.SyclQueue()
    make(queue)
    monkeypatch.setattr(make, "_specialize", None)
    assert make(dpctl.SyclQueue(queue._get_capsule())).sycl_queue == queue


def test_an_arrays_queue_device_and_kind():
    @dpjit
    def work(a):
        made = dpnp.ones(3, sycl_queue=a.sycl_queue, usm_type=a.usm_type)
        other = dpnp.ones(3, device=a.device)
        return made + a, other, a.sycl_queue, a.sycl_device.is_cpu, hasattr(a, "usm_type")

    assert_matches_dpnp(work, dpnp.ones(3))
    assert_matches_dpnp(work, dpnp.ones(3, sycl_queue=dpctl.SyclQueue()))
    assert_matches_dpnp(work, dpnp.ones(3, usm_type="host"))


def test_a_result_may_be_on_another_queue_of_the_context():
    a, queue = dpnp.ones(3), dpctl.SyclQueue()
    assert_matches_dpnp(lambda a, q: (a + 1, dpnp.ones_like(a, sycl_queue=q) + 1), a, queue)
    with pytest.raises(ExecutionQueueInferenceError, match="this mixes arrays on the SYCL queue"):
        dpjit(lambda a, q: a + dpnp.ones(3, sycl_queue=q))(a, queue)

    apart = dpctl.SyclQueue(dpctl.SyclContext([a.sycl_device]), a.sycl_device)
    message = "another device or context than the call's"
    assert_refused(message, lambda a, q: dpnp.ones_like(a, sycl_queue=q), a, apart)


@pytest.mark.parametrize(
    ("exception", "function"),
    [
        (ValueError, lambda: dpnp.ones(3, usm_type="global")),
        (TypeError, lambda: dpnp.ones(3, sycl_queue="cpu")),
    ],
)
def test_bad_keywords_raise_what_dpnp_does(exception, function):
    for version in function, dpjit(function):
        with pytest.raises(exception):
            version()


def test_only_an_array_can_be_imitated():
    assert_refused(
        "`dpnp.empty_like` takes a dpnp array, not an int", lambda n: dpnp.empty_like(n), 3
    )


def test_a_device_and_a_queue_must_agree():
    make = dpjit(lambda a, queue: dpnp.ones(2, device=a.device, sycl_queue=queue))
    a = dpnp.ones(1)
    assert_matches_dpnp(make, a, a.sycl_queue)
    assert_refused("`device` and `sycl_queue` are exclusive keywords", make, a, dpctl.SyclQueue())


def test_the_default_float_is_float32_on_a_device_without_float64(monkeypatch):
    real = Target.of
    monkeypatch.setattr(
        Target, "of", lambda *given: dataclasses.replace(real(*given), has_float64=False)
    )
    _runtime.override_settings(offload_always=True)
    with dpex.profile() as p:
        results = (
            dpjit(lambda x, a: a / 2 + dpnp.ones(len(a)) * x)(0.5, dpnp.arange(SIZE)),
            dpjit(lambda x, n: x + dpnp.arange(n) / 2)(0.5, SIZE),
        )
    assert len(p.launches) == 2
    for result in results:
        assert result.dtype == np.float32
        np.testing.assert_array_equal(result.asnumpy(), np.arange(SIZE) / 2 + 0.5)


def test_erf_needs_no_scipy(monkeypatch):
    for name in "scipy", "scipy.special":
        monkeypatch.setitem(sys.modules, name, None)
    for dtype in np.float32, np.float64, np.int64:
        assert_matches_dpnp(lambda a: erfc(a), dpnp.arange(3, dtype=dtype))


def test_in_a_call_on_numpy_arrays():
    x = np.arange(3.0)
    assert dpjit(lambda a: dpnp.abs(a) + dpnp.ones(3))(x).tolist() == [1, 2, 3]
    message = "the `usm_type` argument of `dpnp.ones` needs a call on dpnp arrays"
    assert_refused(message, lambda a: a + dpnp.ones(3, usm_type="host"), x)
    with pytest.raises(TypeError, match="NumPy array"):
        dpjit(lambda a: dpnp.ones_like(a))(x)


def test_numbas_prange_is_parallel():
    def total(a):
        found = 0.0
        for i in numba.prange(len(a)):
            found += a[i] * a[i]
        return found

    _runtime.override_settings(offload_always=True)
    assert_matches_numpy(total, sample(SIZE))


def test_numbas_types_convert_and_serve_as_dtypes():
    @dpjit
    def convert(x):
        made = np.zeros(2, dtype=numba.int16).astype(numba.float32)
        return numba.float32(x), numba.int32(x), numba.boolean(x), numba.complex64(x), made

    *numbers, made = convert(2.5)
    assert list(map(repr, numbers)) == [
        repr(kind(2.5)) for kind in (np.float32, np.int32, np.bool, np.complex64)
    ]
    assert made.dtype == np.float32


def test_fourier_transforms():
    def spectra(x):
        frequencies = dpnp.fft.rfftfreq(len(x), 0.5, dtype=dpnp.float32, usm_type="host")
        return dpnp.fft.fftshift(dpnp.fft.fft(x)), dpnp.fft.irfft(x, 7), frequencies

    assert_matches_dpnp(spectra, dpnp.asarray(sample(12), usm_type="shared"))
    assert_matches_dpnp(lambda n: dpnp.fft.fftfreq(n), 5)
