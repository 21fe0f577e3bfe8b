"""Bad launches, which are refused before they start, and signatures."""

import re

import numpy as np
import pytest

import dpex
from dpex import NdRange, Range, call_kernel, device_func, dpjit, kernel, types
from dpex import kernel_api as kapi
from dpex.core.exceptions import MissingSpecializationError
from dpex.types import ItemType, NdItemType, float32, float64, int32, int64, void
from kernels import launch


def refused(exception, message):
    return pytest.raises(exception, match=re.escape(message))


@kernel
def fill(item: kapi.Item, a, value):
    a[item.get_id(0)] = value


@kernel
def stage(item, a, tile):
    tile[item.get_local_id(0)] = 1
    a[item.get_global_id(0)] = tile[item.get_local_id(0)]


def test_limits_of_the_device(mode):
    device, a = mode.device, np.zeros(8)
    is_host = device.backend == "host"
    items = 2**16 if is_host else device.max_work_group_size
    room = 2**24 if is_host else device.local_memory_bytes
    with dpex.profile() as profile:
        message = f"groups of {2 * items} items, but {device.spec} allows at most {items}"
        with refused(dpex.UnsupportedGroupWorkItemSizeError, message):
            call_kernel(stage, NdRange((items, 2), (items, 2)), a, kapi.LocalAccessor(1, "f8"))
        message = f"needs {room + 8} bytes of local memory, but {device.spec} has {room}"
        with refused(dpex.UnsupportedKernelArgumentError, message):
            call_kernel(stage, NdRange((8,), (8,)), a, kapi.LocalAccessor(room // 8 + 1, "f8"))
    assert not profile.launches
    assert not profile.inlined


@pytest.mark.parametrize(
    ("exception", "message", "arguments"),
    [
        (TypeError, "`<lambda>` is not a kernel", (dpjit(lambda: 0), Range(2))),
        (TypeError, "over a Range or an NdRange, not int", (fill, 2, np.zeros(2), 1)),
        (TypeError, "fill(item, a, value) cannot be launched with 3", (fill, Range(2), 1, 2, 3)),
        (dpex.ExecutionQueueInferenceError, "is given no array", (fill, Range(2), 1, 2)),
        (
            dpex.UnsupportedKernelArgumentError,
            "cannot take a set, which is given as `value`",
            (fill, Range(2), np.zeros(2), {1}),
        ),
        (
            dpex.UnsupportedKernelArgumentError,
            "`tile` is a LocalAccessor, but a Range has no work-groups",
            (stage, Range(2), np.zeros(2), kapi.LocalAccessor(2, "f8")),
        ),
        (
            AttributeError,
            "no attribute 'get_id'. This kernel was launched over an NdRange",
            (fill, NdRange((2,), (2,)), np.zeros(2), 1),
        ),
        (IndexError, "array is 0-dimensional, but 1 were", (fill, Range(2), np.zeros(()), 1)),
        (ValueError, "read-only", (fill, Range(2), np.broadcast_to(1.0, 2), 1)),
    ],
)
def test_bad_launch(on_host, exception, message, arguments):
    with dpex.profile() as profile, refused(exception, message):
        call_kernel(*arguments)
    assert not profile.inlined


def test_wrong_rank(on_host):
    @kernel
    def flat(item, a):
        a[item.get_id(0), item.get_id(1)] = 1

    with refused(IndexError, "there is no dimension 1 in a range of rank 1"):
        call_kernel(flat, Range(2), np.zeros((2, 2)))


def test_arrays_on_two_devices_are_named(on_host):
    with pytest.raises(dpex.PlacementError, match=r"argument `a` is on .* argument `value` is a"):
        call_kernel(fill, Range(2), dpex.asarray(np.zeros(2)), np.zeros(()))


def test_a_returned_value(on_host):
    @kernel
    def sometimes(item, a):
        if a[item.get_id(0)]:
            return a[0]

    with refused(dpex.KernelHasReturnValueError, "`sometimes` returns a numpy.float64"):
        call_kernel(sometimes, Range(2), np.zeros(2))


def test_misplaced_calls(on_host):
    @kernel
    def nested(item, a):
        call_kernel(fill, Range(2), a, 1)

    @kernel
    def direct(item, a):
        fill(item, a, 1)

    with refused(dpex.CompileError, "cannot be launched from a kernel"):
        call_kernel(nested, Range(2), np.zeros(2))
    with refused(dpex.CompileError, "the kernel `fill` is called as a function"):
        call_kernel(direct, Range(2), np.zeros(2))
    with refused(dpex.CompileError, "`get_global_id` works only inside a kernel"):
        dpjit(lambda: dpex.get_global_id(0))()
    with refused(TypeError, "write call_kernel(fill, Range(n), ...)"):
        fill(np.zeros(2), 1)
    with refused(TypeError, "kernel has no option 'fast'"):
        kernel(fast=True)


def test_defaults_and_variable_arguments(on_host):
    @kernel
    def total(item, out, first=10, *rest):
        out[item.get_id(0)] = first + sum(rest)

    assert launch(total, Range(1), np.zeros(1))[0] == 10
    assert launch(total, Range(1), np.zeros(1), 1, 2, 3)[0] == 6


def test_signatures_convert_scalars_and_refuse_other_types(on_host):
    vector = dpex.usm_ndarray(1, "C", float64)
    typed = kernel([(ItemType(1), vector, float32), "void(ItemType(1), int32[:], int32)"])(fill)
    assert launch(typed, Range(1), np.zeros(1), 0.1)[0] == np.float32(0.1)
    strided = np.zeros(4, np.int32)
    call_kernel(typed, Range(2), strided[::2], 7)
    assert strided.tolist() == [7, 0, 7, 0]
    for space, a, given in [
        (Range(2), np.zeros(2, np.int64), "ItemType(1), int64[::1], int"),
        (Range(2), np.zeros(4)[::2], "ItemType(1), float64[:], int"),
        (Range(2, 1), np.zeros(2), "ItemType(2), float64[::1], int"),
    ]:
        with refused(MissingSpecializationError, f"fill() has no signature for ({given})"):
            call_kernel(typed, space, a, 1)
    with refused(OverflowError, "out of bounds for int32"):
        call_kernel(typed, Range(2), strided, 2**40)


def test_a_signature_compiles_at_once(on_host, monkeypatch):
    with refused(dpex.CompileError, "`try` is not supported"):

        @kernel((NdItemType(1), float64[:], types.LocalAccessorType(1, float64)))
        def bad(item, a, tile):
            try:
                pass
            finally:
                pass

    typed = kernel((ItemType(1), float64[::1], float64))(fill)
    monkeypatch.setattr(dpex._building, "build", None)
    assert launch(typed, Range(3), np.zeros(3), 2.0)[0].tolist() == [2, 2, 2]


def test_bad_signatures():
    with refused(dpex.KernelHasReturnValueError, "has a result"):
        kernel(int64(ItemType(1), int64[:], int64))(fill)
    with refused(dpex.InvalidKernelSpecializationError, "an item that does not come first"):
        kernel(void(int64[:], ItemType(1), int64))(fill)
    with refused(TypeError, "does not suit the parameters of fill(item, a, value)"):
        kernel(void(ItemType(1), int64[:]))(fill)


def test_device_functions_convert_to_their_signatures(on_host):
    @device_func(int32(int32))
    def following(n):
        return n + 1

    @device_func(float32(float64[::1]))
    def first(row):
        return row[0]

    @kernel
    def apply(item, a):
        a[0] = following(a[0])
        a[1] = first(a[1::2]) + dpex.float32(0)

    assert launch(apply, Range(1), np.array([1.5, 0.1]))[0].tolist() == [2, float(np.float32(0.1))]
    with refused(dpex.CompileError, "`first` has no signature for (a 1-d array of float32)"):
        launch(apply, Range(1), np.zeros(2, np.float32))
