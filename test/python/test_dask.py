"""Dask. A cluster changes its client's environment, so each client is a child of this process."""

import os
import sys
from pathlib import Path

import dask.array as da
import numpy as np
import pytest
from dask.sizeof import sizeof

import dpex
from families import run_with_children
from manual import ROOT, script_for
from support import assert_same, sample

# Each process of a cluster imports this first.
ONLY_LOOPBACK = """
import sys

def refuse_others(event, arguments):
    address = arguments[1] if event in ("socket.bind", "socket.connect") else None
    if isinstance(address, tuple) and address[0] != "127.0.0.1":
        print("NOT LOOPBACK:", event, address, flush=True)
        raise PermissionError(address)

sys.addaudithook(refuse_others)
"""


def run_client(script, folder, **variables):
    (folder / "sitecustomize.py").write_text(ONLY_LOOPBACK)
    inherited = {k: v for k, v in os.environ.items() if not k.startswith(("DPEX_", "DASK_"))}
    # Each process would otherwise spend seconds on Dask's source, which pip has not compiled.
    inherited.pop("PYTHONDONTWRITEBYTECODE", None)
    variables["PYTHONPATH"] = os.pathsep.join(map(str, [folder, ROOT, *sys.path]))
    variables["DASK_TEMPORARY_DIRECTORY"] = variables["DPEX_CACHE_DIR"] = str(folder)
    output = run_with_children([sys.executable, script], inherited | variables)
    assert "NOT LOOPBACK" not in output
    return output


def test_the_heat_solver_matches_one_process(tmp_path):
    script = Path(__file__).with_name("dask_client.py")
    output = run_client(script, tmp_path, DPEX_DEVICE="opencl:cpu:0", DPEX_OFFLOAD="always")
    assert "from NumPy in one process is 0.0." in output


def test_the_manuals_example_runs(tmp_path):
    script = tmp_path / "smoothing.py"
    script.write_text(script_for(__file__, "docs/distributed.md") + "    print('done')")
    assert run_client(script, tmp_path, DPEX_DEVICE="host").count("done") == 1


PROGRAMS = {
    "mean": lambda x, whole: x.mean(axis=1),
    "std": lambda x, whole: x.std(),
    "argmin": lambda x, whole: x.argmin(axis=0),
    "take": lambda x, whole: x[[1, 5, 3]],
    "mixed": lambda x, whole: (x + whole) + (whole + x),
    "dot": lambda x, whole: x.dot(x[0]),
}


@pytest.mark.usefixtures("only_on_host")
@pytest.mark.parametrize("program", PROGRAMS.values(), ids=PROGRAMS)
def test_dasks_own_functions_keep_chunks_on_their_device(program):
    plain = sample((8, 6))
    whole = dpex.asarray(plain)
    got = program(da.from_array(whole, chunks=(4, 3)), whole).compute(scheduler="sync")
    assert type(got) is dpex.ndarray
    assert_same(dpex.asnumpy(got), np.asarray(program(plain, plain)))


def test_dask_knows_a_chunks_size_and_its_way_to_numpy():
    plain = sample(1000)
    x = dpex.asarray(plain)
    assert plain.nbytes < sizeof(x) < plain.nbytes + 1000
    assert_same(da.from_array(x).to_backend("numpy").compute(scheduler="sync"), plain)
