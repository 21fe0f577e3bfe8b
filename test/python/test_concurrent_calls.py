"""Threads that compile and call at once, and code that is dropped."""

import gc
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import dpex
from scripts import run_script
from support import counted

THREADS = 8


def gather(a, positions):
    return a[positions] * 2


@dpex.kernel
def mark(item, out, value):
    out[item.get_id(0)] = value


def test_eight_threads_keep_their_own_results_errors_and_profiles(mode):
    shared, device = counted(gather), dpex.device()
    together = threading.Barrier(THREADS, timeout=240)

    def work(k):
        a = dpex.asarray(np.arange(500.0) + k, device=device)
        good = dpex.asarray(np.arange(500), device=device)
        bad = dpex.asarray(np.full(500, 1000 + k), device=device)
        own = dpex.dpjit(lambda a: a.sum() + k) if k < 2 else lambda a: a.sum() + k
        together.wait()
        for _ in range(5):
            if k % 2:
                with pytest.raises(IndexError, match=f"index {1000 + k} is out of bounds"):
                    shared(a, bad)
            assert dpex.asnumpy(shared(a, good)).tolist() == list(range(2 * k, 2 * k + 1000, 2))
            assert float(own(a)) == 124_750 + 501 * k
        together.wait()
        with dpex.profile() as profile:
            for _ in range(k + 1):
                dpex.call_kernel(mark, dpex.Range(500), a, k)
        assert (dpex.asnumpy(a) == k).all()
        return len(profile.launches if mode.offload_always else profile.launches + profile.inlined)

    with ThreadPoolExecutor(THREADS) as pool:
        assert list(pool.map(work, range(THREADS))) == list(range(1, THREADS + 1))
    assert shared.compilations == 1


def test_the_first_compilations_of_a_process_may_begin_together(tmp_path):
    source = """
        import sys, threading
        from concurrent.futures import ThreadPoolExecutor

        @dpex.kernel
        def clear(item, a):
            a[item.get_id(0)] = 0

        def launch(a):
            dpex.call_kernel(clear, dpex.Range(3), a)
            return a

        def work(job):
            together.wait()
            return float(job(dpex.asarray(np.ones(3)))[0])

        sys.setswitchinterval(1e-5)
        jobs = [dpex.dpjit(lambda a: 2 * a), lambda a: a + 2, lambda a: dpex.numpy.sqrt(a), launch]
        together = threading.Barrier(8)
        with ThreadPoolExecutor(8) as pool:
            print(*pool.map(work, 2 * jobs))
    """
    assert run_script(tmp_path, source, DPEX_DEVICE="host") == "2.0 3.0 1.0 0.0 2.0 3.0 1.0 0.0\n"


def bytes_of_loaded_code():
    maps = (line.split() for line in Path("/proc/self/maps").read_text().splitlines())
    spans = (fields[0].split("-") for fields in maps if len(fields) == 5 and "x" in fields[1])
    return sum(int(end, 16) - int(start, 16) for start, end in spans)


@pytest.mark.usefixtures("only_on_host")
def test_dropping_a_function_frees_its_code():
    gc.collect()
    before = bytes_of_loaded_code()
    functions = [dpex.dpjit(lambda x: x + 1) for _ in range(5)]
    assert [function(1) for function in functions] == [2] * 5
    assert bytes_of_loaded_code() > before
    del functions
    gc.collect()
    assert bytes_of_loaded_code() == before
