"""Checks the harness itself. These are collected only when it is on."""

from pathlib import Path

import numpy as np

import dpex
import strict
from support import SIZE, sample


def test_kernels_run_on_the_driver_under_the_validation_layer(mode):
    before = strict.count_calls("zeCommandListAppendLaunchKernel")
    with dpex.profile() as profile:
        dpex.dpjit(lambda a: a + 1)(sample(SIZE))
    assert [launch.device.spec for launch in profile.launches] == ["level_zero:gpu:0"]
    assert strict.count_calls("zeCommandListAppendLaunchKernel") == before + 1
    assert "libze_validation_layer" in Path("/proc/self/maps").read_text()


def test_views_keep_their_strides_and_overlap(mode):
    @dpex.dpjit
    def f(a, b):
        a += 1
        return b, b[1:], a.sum(), (b * 2)[::-1]

    base = np.zeros(8)
    backwards = base[::-1]
    same, view, total, fresh = f(base[::2], backwards)
    np.testing.assert_array_equal(base, [1, 0] * 4)
    assert same is backwards
    assert view.ctypes.data == backwards[1:].ctypes.data
    assert (type(total), total) == (np.float64, 4)
    assert (fresh.strides, fresh.tolist()) == ((-8,), [2, 0] * 4)
