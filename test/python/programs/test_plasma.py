"""The particle-in-cell code of examples/, beside its plain run."""

import functools
import runpy
from pathlib import Path

import numpy as np
import pytest

import dpex
from support import SIZE


@functools.cache
def plasma_class():
    return runpy.run_path(str(Path(__file__).parents[3] / "examples" / "plasma.py"))["Plasma"]


def make_twins(default_rng):
    return [plasma_class()(default_rng(1), SIZE, 64, collision_rate=0.01) for _ in range(2)]


def assert_agree(compiled, plain):
    for name in "x", "v", "field":
        got, want = dpex.asnumpy(getattr(compiled, name)), getattr(plain, name)
        np.testing.assert_allclose(got, want, rtol=0, atol=1e-10, strict=True, err_msg=name)
    np.testing.assert_allclose(compiled.history, plain.history, rtol=1e-10, strict=True)
    assert list(map(type, compiled.history[-1])) == list(map(type, plain.history[-1]))
    assert (compiled.t, compiled.rng.random()) == (plain.t, plain.rng.random())


@pytest.mark.usefixtures("cpu_schedule")
def test_it_gives_the_plain_results_with_numpys_generator():
    compiled, plain = make_twins(np.random.default_rng)
    for steps in 3, 20:
        compiled.run(steps)
        type(plain).run.py_func(plain, steps)
    assert_agree(compiled, plain)


def test_its_time_loop_stays_on_a_gpu(on_gpu):
    compiled, plain = make_twins(dpex.random.default_rng)
    compiled.x, compiled.v, compiled.field = map(dpex.asarray, (plain.x, plain.v, plain.field))
    profiles = []
    for steps in 1, 9:
        with dpex.profile() as profile:
            compiled.run(steps)
        type(plain).run.py_func(plain, steps)
        profiles.append(profile)
    short, long = profiles
    assert len(long.launches) > 4 * len(short.launches)
    assert {launch.device for launch in long.launches} == {on_gpu.device}
    # Only the three columns of the history come to the host, after the loop.
    assert len(long.transfers) == len(short.transfers) <= 3
    assert_agree(compiled, plain)
