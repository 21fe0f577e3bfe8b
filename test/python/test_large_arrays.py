"""Arrays of over 2**31 elements. Few of their pages are written, so they take little memory."""

import numpy as np
import pytest

import dpex
from dpex import _runtime, dpjit, prange

SIZE = 2**31 + 8192
PLACES, VALUES = [5, 2**31 - 1, 2**31 + 7, SIZE - 1], [1, 2, 9, 3]
INLINE = {"device": dpex.device("host")}
OFFLOADED = {"device": dpex.device("opencl:cpu"), "offload_always": True, "gpu_schedule": False}
AS_A_GPU = OFFLOADED | {"gpu_schedule": True}


def run(settings, function):
    a = np.zeros(SIZE, np.int8)
    a[PLACES] = VALUES
    _runtime.override_settings(**settings)
    try:
        with dpex.profile() as p:
            result = dpjit(function)(a)
    finally:
        _runtime.override_settings()
    assert bool(p.launches) == (settings is not INLINE)
    return result


@pytest.mark.parametrize("settings", [INLINE, OFFLOADED], ids=["inline", "offloaded"])
def test_reductions_searches_and_stores(settings):
    def search(a):
        doubled = np.empty_like(a)
        for i in prange(len(a)):
            if a[i]:
                doubled[i] = 2 * a[i]
        places = np.flatnonzero(a)
        return (a + 1).sum(), a.argmax(), places, doubled[places]

    total, best, places, doubled = run(settings, search)
    assert (total, best) == (SIZE + 15, 2**31 + 7)
    assert (places.tolist(), doubled.tolist()) == (PLACES, [2, 4, 18, 6])


def test_rows_and_indices_under_the_gpu_schedule():
    def rows(a):
        return a.reshape(-1, 4096).sum(axis=1), a[np.array([2**31 + 7, -1])], a[:: -(2**20)] + 1

    sums, taken, strided = run(AS_A_GPU, rows)
    assert (sums[0], sums[-3:].tolist(), sums.sum()) == (1, [2, 9, 3], 15)
    assert taken.tolist() == [9, 3]
    assert strided.tolist() == [4] + [1] * 2048
