"""dpex.numpy as a module: constructors, submodules, the array API, and its use in compiled code."""

import inspect
import pickle

import numpy as np
import pytest
from dpex.numpy.linalg import norm

import dpex
import dpex.numpy as xp
from dpex.numpy import add, zeros
from dpex.testing import assert_no_transfers

pytestmark = pytest.mark.usefixtures("only_on_host")

LINE = np.array([3.0, -1.0, 4.0])


def assert_on(device, got, want):
    assert (type(got), got.device) == (dpex.ndarray, dpex.device(device))
    np.testing.assert_allclose(dpex.asnumpy(got), want, strict=True)


def test_constructors_make_arrays_on_the_default_device_or_the_named_one():
    other = dpex.devices()[0]
    with assert_no_transfers():
        made = xp.arange(3), xp.eye(2, device=other), xp.mgrid[0:2, 1:3]
        like = xp.ones_like(LINE, device=other.spec)
        with dpex.default_device(other):
            frequencies = xp.fft.fftfreq(4, dtype=xp.float32)
    assert_on("host", made[0], np.arange(3))
    assert_on(other, made[1], np.eye(2))
    assert_on("host", made[2], np.mgrid[0:2, 1:3])
    assert_on(other, like, np.ones(3))
    assert_on(other, frequencies, np.fft.fftfreq(4).astype(np.float32))
    assert xp.zeros_like(like).device is xp.zeros(2, like=like).device is other
    assert type(xp.zeros(2, like=LINE)) is np.ndarray
    assert xp.ndarray[float].__origin__ is dpex.ndarray
    assert xp.ndarray((2, 3), np.int8).shape == (2, 3)
    assert "device" in inspect.signature(xp.hanning).parameters


def test_asarray_copies_only_where_it_must():
    x = xp.asarray(LINE)
    assert xp.asarray(x) is xp.asarray(x, dtype=float, copy=False) is x
    assert not np.shares_memory(xp.array(x), x)
    assert_on("host", xp.asarray([[1, 2]], dtype=xp.int8), np.int8([[1, 2]]))
    assert_on("host", xp.asarray([x[0], 2]), np.array([3.0, 2.0]))
    a = np.zeros(2)
    xp.asarray(a, copy=False)[0] = xp.from_dlpack(a)[1] = 1
    assert a.tolist() == [1, 1]
    for source, keywords in (LINE, {"dtype": int}), ([1], {}), (x, {"dtype": int}):
        with pytest.raises(ValueError, match="copy"):
            xp.asarray(source, copy=False, **keywords)


def test_asarray_takes_an_array_that_has_only_dlpack():
    class Tensor:
        __dlpack__, __dlpack_device__ = LINE.__dlpack__, LINE.__dlpack_device__

    assert_on("host", xp.asarray(Tensor()), LINE)
    assert_on("host", xp.array(object=Tensor(), dtype=int), LINE.astype(int))


def test_files_are_read_to_the_device(tmp_path):
    x = xp.asarray(LINE)
    xp.save(tmp_path / "line.npy", x)
    xp.savetxt(tmp_path / "line.txt", x)
    assert_on("host", xp.load(tmp_path / "line.npy"), LINE)
    assert_on("host", xp.loadtxt(tmp_path / "line.txt"), LINE)
    assert type(xp.loadtxt(tmp_path / "line.txt", str)) is np.ndarray
    assert type(xp.load(tmp_path / "line.npy", mmap_mode="r")) is np.memmap


def test_compute_follows_data():
    assert type(xp.sin(LINE)) is type(xp.zeros_like(LINE)) is type(xp.roots([1, 1])) is np.ndarray
    assert type(xp.sqrt(2)) is np.float64
    assert_on("host", xp.cumsum([1, 2]), np.array([1, 3]))


def test_what_makes_no_array_is_numpys_own():
    assert (xp.float32, xp.pi, xp.newaxis, xp.dtype) == (np.float32, np.pi, None, np.dtype)
    assert xp.linalg.LinAlgError is np.linalg.LinAlgError
    assert xp.finfo(xp.asarray(LINE)).eps == np.finfo(float).eps
    assert xp.add.nin == 2
    assert pickle.loads(pickle.dumps((xp.abs, norm))) == (xp.absolute, xp.linalg.norm)
    assert set(np.__all__) - set(dir(xp)) <= {"__version__"}
    with pytest.raises(AttributeError, match="no attribute 'sine'"):
        _ = xp.sine


def test_vectorize_compiles_its_function():
    ramp, x = xp.vectorize(lambda t: t if t > 0 else 0.0), xp.asarray(LINE)
    with assert_no_transfers():
        got = ramp(x)
    assert_on("host", got, ramp(LINE))


def test_random_numbers_are_numpys():
    @dpex.dpjit
    def draw(rng):
        return rng.random(2)

    ours, theirs = xp.random.default_rng(1), np.random.default_rng(1)
    assert isinstance(ours, xp.random.Generator)
    assert_on("host", ours.normal(size=3), theirs.normal(size=3))
    assert ours.integers(9) == theirs.integers(9)
    np.testing.assert_array_equal(draw(ours), theirs.random(2))
    assert_on("host", ours.normal(xp.asarray(LINE)), theirs.normal(LINE))
    assert_on("host", xp.random.RandomState(2).rand(2), np.random.RandomState(2).rand(2))
    assert type(xp.random.rand(2)) is dpex.ndarray
    assert copy_of(ours).random() == theirs.random()


def copy_of(value):
    return pickle.loads(pickle.dumps(value))


def portable(x):
    module = dpex.get_array_module(x)
    dpex.assert_same_device(x, None)
    ones = x.__array_namespace__().ones(len(x), device=x.device)
    return add.reduce(module.abs(x) + ones + zeros(1, device=x.device)) + norm(x)


def test_one_source_runs_eagerly_and_compiled():
    x, compiled = xp.asarray(LINE), dpex.dpjit(portable)
    want = compiled(LINE)
    assert want == pytest.approx(11 + 26**0.5)
    assert_on("host", portable(x), want)
    assert_on("host", compiled(x), want)


def test_compiled_code_makes_no_array_on_another_device():
    @dpex.dpjit
    def elsewhere(x):
        return x + xp.ones(3, device="opencl:cpu")

    with pytest.raises(dpex.CompileError, match="on 'opencl:cpu' is not supported in a call on"):
        elsewhere(xp.asarray(LINE))


def test_library_code_can_ask_where_arrays_are():
    x, y = xp.asarray(LINE), xp.asarray(LINE, device=dpex.devices()[0])
    assert dpex.get_array_module(1, LINE) is dpex.get_array_module() is np
    assert dpex.get_array_module(LINE, x) is x.__array_namespace__(api_version="2023.12") is xp
    with pytest.raises(ValueError, match="2020"):
        x.__array_namespace__(api_version="2020.01")
    dpex.assert_same_device(x, 2.0, None, x[1:])
    with pytest.raises(dpex.PlacementError, match="1 is on host, but argument 3 is a NumPy array"):
        dpex.assert_same_device(x, x, LINE)
    for mixed in dpex.assert_same_device, xp.add:
        with pytest.raises(dpex.PlacementError, match=f"is on {y.device.spec}"):
            mixed(x, y)


def test_what_the_array_api_allows_beyond_numpys_usual_calls():
    assert xp.clip(xp.arange(4), 1, max=2).tolist() == [1, 1, 2, 2]
    unsigned, signed = np.array([1, 2**63, 2**64 - 1], np.uint64), np.array([-1, 1, -(2**63)])
    for values, members in (unsigned, signed), (signed, unsigned), (unsigned, signed.astype("i1")):
        found = xp.isin(xp.asarray(values), xp.asarray(members), invert=True)
        assert found.tolist() == [value not in members.tolist() for value in values.tolist()]
    assert xp.isin(1, xp.asarray(unsigned))


def test_the_namespace_describes_itself():
    info = xp.__array_namespace_info__()
    assert (info.default_device(), info.devices()) == (dpex.device(), tuple(dpex.devices()))
    assert list(info.dtypes(kind=("bool", "real floating"))) == ["bool", "float32", "float64"]
    assert info.default_dtypes()["real floating"] == xp.zeros(1).dtype
    assert info.capabilities()["boolean indexing"]
