"""The kernels of examples/, compiled and simulated, on sizes that fill no group evenly."""

import functools
import runpy
from pathlib import Path

import numpy as np
import pytest

import dpex

EXAMPLES = Path(__file__).parents[2] / "examples"


@functools.cache
def example(name):
    return runpy.run_path(str(EXAMPLES / f"{name}.py"))


def check_matmul(launch):
    random = np.random.default_rng(0)
    a, b = (random.integers(-9, 9, shape).astype("f4") for shape in [(9, 11), (11, 13)])
    np.testing.assert_array_equal(example("tiled_matmul")["matmul"](a, b, launch), a @ b)


def check_tree(launch):
    assert (
        example("reduction")["total"](np.arange(200, dtype="f4"), tree=True, launch=launch) == 19900
    )


def check_group_sum(launch):
    values = np.arange(200, dtype="f4")
    assert example("reduction")["total"](values, tree=False, launch=launch) == 19900


def check_histogram(launch):
    image = np.random.default_rng(0).integers(0, 256, (50, 51), np.uint8)
    counts = example("histogram")["histogram"](image, launch)
    np.testing.assert_array_equal(counts, np.bincount(image.ravel(), minlength=256))


each_example = pytest.mark.parametrize(
    "check", [check_matmul, check_tree, check_group_sum, check_histogram]
)


@each_example
def test_simulated(check):
    check(dpex.kernel_api.call_kernel)


@each_example
def test_compiled(check, mode):
    with dpex.profile() as profile:
        check(dpex.call_kernel)
    assert profile.launches or not mode.offload_always
