"""Our LLVM lives beside Numba's, JAX's and the drivers', whichever is loaded first."""

import os
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[2] / "tools/wheel/import_order.py"


@pytest.mark.parametrize("order", runpy.run_path(str(SCRIPT))["ORDERS"], ids="-".join)
def test_all_compile_and_run_in_one_process(order):
    environment = {k: v for k, v in os.environ.items() if not k.startswith(("DPEX_", "ONEAPI_"))}
    done = subprocess.run(
        [sys.executable, "-P", SCRIPT, *order],
        env=environment | {"DPEX_CACHE": "0"},
        capture_output=True,
        text=True,
        timeout=600,
        check=False,
    )
    assert done.returncode == 0, done.stderr
    assert "Intel" in done.stdout
    assert "Portable Computing Language" in done.stdout
