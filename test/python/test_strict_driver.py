"""Runs a share of the suite on the strict driver, in a process of its own: this one sees no GPU."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import strict

FOLDER = Path(__file__).parent


@pytest.mark.skipif(strict.is_requested(), reason="this run is on the strict driver already")
@pytest.mark.skipif(not strict.IS_BUILT, reason="dpex was built without Level Zero's headers")
def test_a_share_of_the_suite_passes_on_the_strict_driver():
    options = ["-q", "-p", "no:cacheprovider", "--strict-share=12", "--fuzz=6"]
    process = subprocess.run(
        [sys.executable, "-m", "pytest", *options, FOLDER],
        env=os.environ | {"DPEX_TEST_STRICT": "1"},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=900,
        check=False,
    )
    # The driver fails the process at its exit, if anything has leaked.
    assert process.returncode == 0, process.stdout
