"""`dpex.mpi`. This process never starts MPI: the ranks are its children."""

import os
import re
import sys
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest

import cuda_double
import dpex
import strict
from dpex.mpi import barrier, bind_local_device, receive_buffer, send_buffer, synchronize_for_mpi
from families import run_with_children
from manual import ROOT, script_for
from support import assert_same, sample

# This launcher opens no port, and with these settings the ranks use only shared memory.
MPIEXEC = "mpiexec.gforker"
SHARED_MEMORY = {"MPIR_CVAR_CH4_NETMOD": "ucx", "UCX_TLS": "self,posix"}
VIEWS = np.s_[...], np.s_[1], np.s_[:, 1], np.s_[::-1, ::2], np.s_[1, 1, ...], np.s_[:0]


def run_ranks(count, *arguments, **variables):
    inherited = {k: v for k, v in os.environ.items() if not k.startswith(("DPEX_", "OMP_"))}
    command = MPIEXEC, "-n", str(count), sys.executable, "-m", "mpi4py", *arguments
    return run_with_children(command, inherited | SHARED_MEMORY | variables)


@pytest.mark.parametrize(("count", "device"), [(2, "opencl:cpu:0"), (4, "host")])
def test_the_heat_solver_matches_one_process(count, device):
    example = ROOT / "examples/heat_mpi.py"
    variables = {"DPEX_DEVICE": device, "DPEX_OFFLOAD": "always"}
    output = run_ranks(count, example, "--size=21", "--steps=4", **variables)
    launches = re.search(rf"Rank 0 of {count}, on {device}: (\d+) kernels launched", output)
    assert int(launches[1]) >= 4 or device == "host"
    assert "from NumPy in one process is 0.0." in output


@pytest.mark.skipif(not strict.IS_BUILT, reason="the level_zero backend was not built")
def test_ranks_on_gpus_bind_stage_wait_and_share_the_cache(tmp_path):
    variables = {"DPEX_STRICT_DEVICES": "2", "DPEX_CACHE_DIR": str(tmp_path), **strict.ENVIRONMENT}
    output = run_ranks(2, Path(__file__).with_name("mpi_ranks.py"), **variables)
    assert sorted(output.splitlines()) == ["rank 0 passed", "rank 1 passed"]
    assert {file.suffix for file in tmp_path.glob("*/*")} == {".artifact", ".binary"}


def test_the_manuals_example_runs(tmp_path):
    script = tmp_path / "ring.py"
    script.write_text(script_for(__file__, "docs/distributed.md") + "print('done')")
    assert run_ranks(2, script, DPEX_DEVICE="host").count("done") == 2


@pytest.fixture
def without_mpi4py(monkeypatch):
    monkeypatch.setitem(sys.modules, "mpi4py", None)


@pytest.mark.usefixtures("without_mpi4py")
def test_a_single_process_needs_no_mpi4py():
    default, threads = dpex.device(), dpex.get_num_threads()
    barrier(timeout=0)
    try:
        assert bind_local_device() is default
        assert bind_local_device("host") is dpex.device() is dpex.device("host")
    finally:
        dpex.set_default_device(None)
    assert dpex.get_num_threads() == threads


@pytest.mark.usefixtures("without_mpi4py")
def test_one_of_several_ranks_does(monkeypatch):
    monkeypatch.setenv("PMI_SIZE", "2")
    with pytest.raises(ImportError, match=r"one of several ranks, so dpex\.mpi needs mpi4py"):
        barrier()


@pytest.mark.parametrize("kind", ["numpy", "dpex"])
def test_a_cpus_memory_is_passed_in_place_if_it_is_in_c_order(kind):
    want = sample((3, 4))
    x = want.copy() if kind == "numpy" else dpex.asarray(want, "host")
    for index in VIEWS:
        in_place = want[index].flags.c_contiguous
        with dpex.profile() as profile, send_buffer(x[index]) as sent:
            assert (sent.flags.c_contiguous, sent.flags.writeable) == (True, False)
            assert_same(sent, want[index])
            with receive_buffer(x[index]) as received:
                assert np.shares_memory(sent, received) == (in_place and sent.size > 0)
                received += 1
        assert not (in_place and profile.transfers)
        want[index] += 1
        assert_same(dpex.asnumpy(x), want)


def test_dpnps_arrays_are_staged():
    if strict.is_requested():
        pytest.skip("SYCL would take the strict driver for a real GPU")
    import dpnp

    x = dpnp.asarray(np.arange(6.0))
    with send_buffer(x[:3]) as sent, receive_buffer(x[3:]) as received:
        received[:2] = sent[:2]
    assert_same(dpnp.asnumpy(x), np.array([0.0, 1, 2, 0, 1, 5]))


def test_cudas_memory_is_staged_unless_mpi_reaches_it():
    cuda_double.run("""
        import numpy as np, dpex
        from dpex.mpi import receive_buffer, send_buffer

        x = dpex.asarray(np.arange(6.0), "cuda:1")
        with send_buffer(x[:3]) as sent, receive_buffer(x[3:]) as received:
            assert type(sent) is type(received) is np.ndarray
            received[:2] = sent[:2]
        assert x.tolist() == [0, 1, 2, 0, 1, 5]

        dpex.mpi._mpi_reaches_cuda = lambda: True
        with dpex.profile() as profile, send_buffer(x) as sent, receive_buffer(x) as received:
            assert sent is received is x
        assert not profile.transfers

        import mpi4py
        mpi4py.rc.initialize = False
        from mpi4py import MPI
        seen = MPI.buffer(x)
        assert (seen.address, seen.nbytes) == (x.__cuda_array_interface__["data"][0], 48)
        seen.release()
        """)


def test_a_block_that_raises_copies_nothing_back():
    x = np.zeros(4)
    with suppress(KeyError), receive_buffer(x[::2]) as received:
        received[:] = 1
        raise KeyError
    assert not x.any()


def test_bad_arguments_are_named():
    with pytest.raises(TypeError, match="NumPy's arrays, not list"):
        synchronize_for_mpi(np.zeros(1), [1])
    read_only = np.broadcast_to(1.0, 3)
    with pytest.raises(ValueError, match="read-only"), receive_buffer(read_only):
        pass
    with pytest.raises(TypeError, match="which is a copy"), receive_buffer(dpex.asarray([1.0])[0]):
        pass
    for timeout in -1, np.nan:
        with pytest.raises(ValueError, match="timeout must be None or a number of seconds"):
            barrier(timeout=timeout)
