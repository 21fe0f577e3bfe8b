"""Runs shares of the suite as on a GPU, each in a process of its own: this one sees no GPU."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import strict
from dpex import _runtime

FOLDER = Path(__file__).parent

pytestmark = pytest.mark.skipif(
    strict.is_requested() or _runtime.settings().gpu_schedule, reason="this run is one of those"
)


def assert_passes(*options, **environment):
    process = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", *options, FOLDER],
        env=os.environ | environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=1500,
        check=False,
    )
    assert process.returncode == 0, process.stdout


@pytest.mark.skipif(not strict.IS_BUILT, reason="dpex was built without Level Zero's headers")
def test_a_share_of_the_suite_passes_on_the_strict_driver():
    # The driver fails the process at its exit, if anything has leaked.
    assert_passes("--share=12", "--fuzz=10", DPEX_TEST_STRICT="1")


def test_a_share_of_the_suite_passes_with_the_gpu_schedule():
    # An odd share takes turns between two drivers.
    assert_passes("--share=29", "--fuzz=10", DPEX_SCHEDULE="gpu")
