"""Kernels over a plain Range: what may be written in them, and what they are given."""

import dataclasses
import enum
import math
import subprocess
import sys
import typing

import numpy as np
import pytest

import dpex
from dpex import Range, _runtime, call_kernel, dpjit, kernel
from dpex import kernel_api as kapi
from kernels import assert_launched, assert_matches_simulator, launch
from support import COLUMNS, ROWS, SIZE, sample


@kernel
def add(item, a, b, c):
    i = item.get_id(0)
    c[i] = a[i] + b[i]


def test_vectors_are_added_in_one_launch(mode):
    a, b = sample(SIZE), sample(SIZE, seed=1)
    np.testing.assert_array_equal(launch(add, Range(SIZE), a, b, np.zeros(SIZE))[2], a + b)


def test_views_and_device_arrays(mode):
    a, b, c = sample(2 * SIZE), sample(SIZE, seed=1), np.zeros(SIZE + 3)
    call_kernel(add, Range(SIZE), a[::2], b[::-1], c[3:])
    np.testing.assert_array_equal(c[3:], a[::2] + b[::-1])
    on_device = [dpex.asarray(x) for x in (b, b, c)]
    with dpex.profile() as profile:
        call_kernel(add, Range(SIZE), *on_device)
    assert_launched(profile)
    assert not profile.transfers
    np.testing.assert_array_equal(dpex.asnumpy(on_device[2])[:SIZE], b + b)


def test_ids_of_three_dimensions(mode):
    @kernel
    def where(item, out):
        i, j, k = item.get_id(0), item.get_id(1), item.get_id(2)
        out[i, j, k, 0] = item.get_linear_id()
        out[i, j, k, 1] = item.get_linear_range() + item.dimensions
        for d in range(item.dimensions):
            out[i, j, k, 2] += item.get_range(d) * (d + 1)

    [out] = assert_matches_simulator(where, Range(3, 4, 5), np.zeros((3, 4, 5, 3), np.int32))
    np.testing.assert_array_equal(out[..., 0].ravel(), np.arange(60))


def test_slices_array_expressions_and_private_arrays(mode):
    @dpex.device_func
    def norm(row):
        return np.sqrt((row * row).sum())

    @kernel
    def normalise(item, a, out):
        i = item.get_id(0)
        ends = kapi.PrivateArray(2, a.dtype, fill_zeros=True)
        ends[0] += a[i, 0]
        ends[1] = a[i, -1]
        out[i, :] = a[i] / norm(a[i, 1:]) + ends.max()

    a = sample((ROWS, COLUMNS))
    want = a / np.linalg.norm(a[:, 1:], axis=1)[:, None] + a[:, [0, -1]].max(1)[:, None]
    np.testing.assert_allclose(launch(normalise, Range(ROWS), a, a * 0)[1], want)


def test_older_form(mode):
    @dpex.func
    def twice(x):
        return 2 * x

    @kernel
    def transpose(a, out):
        i, j = dpex.get_global_id(0), dpex.get_global_id(1)
        scratch = dpex.private.array(1, np.float64)
        scratch[0] = twice(a[i, j])
        out[j, i] = scratch[0] + dpex.get_global_size(1) + dpex.get_work_dim()

    a, out = sample((ROWS, COLUMNS)), np.zeros((COLUMNS, ROWS))
    with dpex.profile() as profile:
        transpose[Range(ROWS, COLUMNS)](a, out)
    assert_launched(profile)
    np.testing.assert_array_equal(out, 2 * a.T + COLUMNS + 2)


def test_math_keeps_float32_and_never_raises(mode):
    @kernel
    def apply(item, a, out):
        i = item.get_id(0)
        out[i, 0] = math.log(a[i])
        out[i, 1] = math.sqrt(a[i]) * 0.5 + math.floor(a[i]) + math.pow(a[i], 2)

    a, out = np.array([0, -1, 2.5], np.float32), np.zeros((3, 2), np.float32)
    with np.errstate(all="ignore"):
        want = np.stack([np.log(a), np.sqrt(a) * 0.5 + np.floor(a) + a * a], 1)
    np.testing.assert_allclose(launch(apply, Range(3), a, out)[1], want, rtol=1e-6)
    assert "f64" not in apply.compile(Range(3), a, out).mlir


def test_indices_and_arithmetic_cost_no_checks(on_host):
    @kernel
    def gather(item, a, n, out):
        i = item.get_id(0)
        out[i + 1] = int(a[2 * i]) + i // n + (1 << n) + math.exp(a[i]) ** 0.3
        for j in range(i, n, item.get_range(0)):
            out[j] += 1

    mlir = gather.compile(Range(2), np.ones(4), 2, np.zeros(3)).mlir
    assert mlir.count("array.index") <= 1  # only the sign of `j` may be unknown
    assert "kernel.check" not in mlir.partition("array.map")[2]


def test_negative_indices_count_from_the_end(on_host):
    @kernel
    def roll(item, a, out):
        out[item.get_id(0)] = a[item.get_id(0) - 1]

    assert launch(roll, Range(3), np.arange(3), np.arange(3))[1].tolist() == [2, 0, 1]


def shift(item, a):
    i, j = item.get_id(0), item.get_id(1)
    a[i, j + (i == 2) * (j == 3)] = 1


@pytest.mark.parametrize("option", ["debug", "boundscheck"])
def test_a_checked_index_names_the_line_and_the_item(mode, option):
    with pytest.raises(IndexError, match=r"index 4 .* axis 1 with size 4, in item \(2,3\)") as info:
        call_kernel(kernel(**{option: True})(shift), Range(5, 4), np.zeros((5, 4)))
    assert info.value.__notes__ == [f"at {__file__}:{shift.__code__.co_firstlineno + 2}"]


def test_the_debug_variable_checks_indices(tmp_path, monkeypatch):
    script = tmp_path / "script.py"
    script.write_text(
        "import dpex, numpy\n"
        "@dpex.kernel\n"
        "def fill(item, a):\n"
        "    a[item.get_id(0)] = 1\n"
        "dpex.call_kernel(fill, dpex.Range(4), numpy.zeros(3))\n"
    )
    monkeypatch.setenv("DPEX_DEBUG", "1")
    monkeypatch.setenv("DPEX_DEVICE", "host")
    errors = subprocess.run([sys.executable, script], capture_output=True, text=True).stderr
    assert "index 3 is out of bounds for axis 0 with size 3, in item (3,)" in errors
    assert f"at {script}:4" in errors


def test_a_kernel_may_raise(mode):
    @kernel
    def validate(item, a):
        if a[item.get_id(0)] < 0:
            raise ValueError(f"element {item.get_id(0)} is negative")

    with pytest.raises(ValueError, match="element 70 is negative"):
        call_kernel(validate, Range(100), np.where(np.arange(100) == 70, -1, 1))


class Colour(enum.IntEnum):
    RED = 3
    BLUE = 5


class Pair(typing.NamedTuple):
    values: np.ndarray
    factor: int


@dataclasses.dataclass
class Model:
    pair: Pair
    out: np.ndarray
    offset: float = 0.5

    @property
    def doubled(self):
        return 2 * self.offset

    def at(self, i):
        return self.pair.values[i] * self.pair.factor


@kernel
def evaluate(item, model, colour):
    i = item.get_id(0)
    model.out[i] = model.at(i) + model.doubled + (Colour.RED if colour == Colour.BLUE else 0)


def test_dataclasses_named_tuples_and_enums(mode, monkeypatch):
    for size, offset in (5, 0.5), (9, 2.0):
        model = Model(Pair(np.arange(size), size), np.zeros(size), offset)
        with dpex.profile() as profile:
            call_kernel(evaluate, Range(size), model, Colour.BLUE)
        assert_launched(profile)
        np.testing.assert_array_equal(model.out, np.arange(size) * size + 2 * offset + 3)
        monkeypatch.setattr(dpex._building, "trace", None)


def test_sizes_never_recompile(on_host, monkeypatch):
    @dpjit
    def outer(space, a):
        call_kernel(add, space, a, a, a)

    a = np.ones(10)
    for size in 3, 0, 1, 10:
        call_kernel(add, Range(size), a, a, a)
        outer(Range(size), a)
        monkeypatch.setattr(dpex._building, "trace", None)
    assert a.tolist() == [64, 16, 16, *[4] * 7]


def test_compiling_keeps_no_array_alive(only_on_host):
    a = np.ones(3)
    before = sys.getrefcount(a)
    call_kernel(kernel(add), Range(3), a, a, a)
    assert sys.getrefcount(a) == before


def test_print(mode, capsys):
    @kernel
    def show(item, a):
        i = item.get_id(0)
        if i != 1:
            print("item", i, a[i], f"{a[i, 0]:.1f}")

    call_kernel(show, Range(3), np.arange(6.0).reshape(3, 2))
    lines = sorted(capsys.readouterr().out.splitlines())
    assert lines == ["item 0 [0. 1.] 0.0", "item 2 [4. 5.] 4.0"]


def test_launches_inside_dpjit_keep_their_order(mode):
    @dpjit
    def steps(a, count):
        b = a * 2
        for _ in range(count):
            call_kernel(add, Range(a.size), a, b[::-1].copy(), b)
        _, done = dpex.call_kernel_async(add, Range(*a.shape), (), b, b, a)
        _, done = dpex.call_kernel_async(add, Range(a.size), (done,), a, b, a)
        done.wait()
        return a[1:] - 1

    a = sample(SIZE)
    with dpex.profile() as profile:
        got = steps(a.copy(), 2)
    assert profile.launches or not mode.offload_always
    np.testing.assert_allclose(got, (3 * (a + (a + 2 * a[::-1])[::-1]))[1:] - 1, atol=1e-12)


def test_ranges_in_dpjit(on_host):
    @dpjit
    def split(whole, size):
        space = dpex.NdRange(whole, (size, 1))
        return space, space.get_global_range().size(), whole.dim1, whole.get(0), whole.ndim

    assert split(Range(6, 5), 3) == (dpex.NdRange((6, 5), (3, 1)), 30, 5, 6, 2)
    with pytest.raises(dpex.UnsupportedGroupWorkItemSizeError, match=r"4 does not divide .* 6"):
        split(Range(6, 5), 4)


def test_asynchronous_launches(mode, monkeypatch):
    a, b = dpex.asarray(np.ones(SIZE)), dpex.asarray(np.zeros(SIZE))
    waits = []
    monkeypatch.setattr(_runtime, "synchronize", waits.append)
    _, first = dpex.call_kernel_async(add, Range(SIZE), (), a, a, b)
    on_host, second = dpex.call_kernel_async(add, Range(SIZE), [first], a, b, b)
    assert not waits
    on_host.wait()
    second.wait()
    assert waits == [a.device] * 2
    np.testing.assert_array_equal(dpex.asnumpy(b), 3)


def test_a_launch_waits_for_foreign_events(on_host):
    a = np.zeros(3)

    class Filling:
        def wait(self):
            a[:] = 2

    for event in dpex.call_kernel_async(add, Range(3), (Filling(),), a, a, a):
        event.wait()
    assert a.tolist() == [4, 4, 4]


def test_compile_gives_what_dpjit_does():
    a = np.ones(SIZE)
    compiled = add.compile(Range(SIZE), a, a, a.copy())
    assert compiled.mlir.count("array.map") == 1
    assert "add_0" in compiled.explain()
    assert len(compiled.spirv) == (dpex.device().backend != "host")


def test_import_loads_no_kernel_api_and_decorating_no_frontend():
    code = (
        "import sys, dpex\n"
        "assert 'dpex.kernel_api' not in sys.modules\n"
        "dpex.kernel(lambda item: None)\n"
        "assert 'dpex._frontend' not in sys.modules\n"
        "from dpex import *\n"
        "from dpex.core.exceptions import KernelHasReturnValueError\n"
        "from dpex.core.types import USMNdArray, float32\n"
        "from dpex.core.types.dpnp_ndarray_type import DpnpNdArray\n"
        "from dpex.core.types.kernel_api.index_space_ids import ItemType\n"
        "from dpex.core.types.kernel_api.local_accessor import LocalAccessorType\n"
        "from dpex.experimental import call_kernel\n"
        "from dpex.kernel_api.flag_enum import FlagEnum\n"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
