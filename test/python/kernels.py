"""Compares compiled kernels with the simulator, and with values worked out by NumPy."""

import numpy as np

import dpex
from dpex import _runtime


def launch(kernel, space, *arguments):
    """Run a kernel on copies of NumPy arrays, and give those. It must launch where it can."""
    copies = [np.copy(x, "K") if isinstance(x, np.ndarray) else x for x in arguments]
    with dpex.profile() as profile:
        dpex.call_kernel(kernel, space, *copies)
    assert_launched(profile)
    return [x for x in copies if isinstance(x, np.ndarray)]


def assert_launched(profile, count=1):
    ran = (
        profile.launches
        if _runtime.settings().offload_always
        else profile.launches + profile.inlined
    )
    assert len(ran) == count


def assert_matches_simulator(kernel, space, *arguments):
    """Give the arrays after the launch."""
    got = launch(kernel, space, *arguments)
    copies = [np.copy(x, "K") if isinstance(x, np.ndarray) else x for x in arguments]
    dpex.kernel_api.call_kernel(kernel, space, *copies)
    for ours, theirs in zip(got, (x for x in copies if isinstance(x, np.ndarray)), strict=True):
        if theirs.dtype.kind in "fc":
            error = 256 * np.finfo(theirs.dtype).eps
            np.testing.assert_allclose(ours, theirs, rtol=error, atol=error)
        else:
            np.testing.assert_array_equal(ours, theirs)
    return got
