"""Programs that go through memory fewer times than they are written to."""

import numpy as np
import pytest

import dpex
from dpex import dpjit
from support import COLUMNS, ROWS, assert_matches_numpy, sample


def profiled(function, *arguments):
    with dpex.profile() as profile:
        assert_matches_numpy(function, *arguments)
    return profile


def integers(*shape):
    return (sample(shape, np.int8) % 7).astype(np.float64)


def there_and_back(a, x, y):
    return (a @ x) @ a


def both_sides(a, x, y):
    return y @ a, a @ x


def updated_first(a, x, y):
    a += np.outer(y, x)
    return y @ a


@pytest.mark.parametrize("function", [there_and_back, both_sides, updated_first])
def test_rows_and_columns_share_one_pass(function, mode, cpu_schedule):
    function = dpjit(function)
    for rows, columns in (ROWS, COLUMNS), (2_003, 301), (3, 5):
        arguments = integers(rows, columns), integers(columns), integers(rows)
        assert_matches_numpy(function, *arguments)
    assert "shares its pass" in function.compile(*arguments).explain()


def test_columns_wait_for_rows_that_they_need_in_another_order(mode, cpu_schedule):
    @dpjit
    def mirrored(a, x):
        return (a @ x)[::-1] @ a

    arguments = integers(2_003, 301), integers(301)
    assert_matches_numpy(mirrored, *arguments)
    assert "shares its pass" not in mirrored.compile(*arguments).explain()


def relax(p, b, steps):
    for step in range(steps):
        old = np.copy(p)
        p[1:-1, 1:-1] = (old[2:, 1:-1] + old[:-2, 1:-1] + old[1:-1, 2:]) / 3 - b[1:-1, 1:-1]
        p[:, -1] = p[:, -2]
        p[0] = p[1]
        p[-1] = step


def leapfrog(e, h, steps):
    for _ in range(steps):
        h[:-1] += 0.5 * (e[1:] - e[:-1])
        e[2:] += 0.25 * (h[1:-1] - h[:-2])
        e[0] = e[1] * 0.5


def swapping(u, v, steps):
    for step in range(steps):
        v[1:-1, 1:-1] = 0.25 * (u[2:, 1:-1] + u[:-2, 1:-1] + u[1:-1, 2:] + u[1:-1, :-2]) + step
        u, v = v, u
    u[0] = 1


@pytest.mark.parametrize(
    ("function", "shape", "order"),
    [
        (swapping, (301, 203), "C"),
        (relax, (301, 203), "C"),
        (relax, (203, 301), "F"),
        (leapfrog, (30_011,), "C"),
    ],
)
def test_time_steps_are_fused_by_tiles_and_give_the_same_bits(
    function, shape, order, mode, cpu_schedule
):
    compiled, steps = dpjit(function), 61
    for cut in None, 7, 3:
        part = (slice(cut),) * len(shape)
        got, want = ([sample(shape, seed=k)[part].copy(order) for k in range(2)] for _ in range(2))
        with dpex.profile() as profile:
            compiled(*got, steps)
        function(*want, steps)
        np.testing.assert_array_equal(got, want)
        if cut is None:
            assert len(profile.launches) + len(profile.inlined) < steps


def test_rows_that_wrap_around_are_not_tiled(mode, cpu_schedule):
    @dpjit
    def periodic(a, b):
        for _ in range(5):
            b[1:-1] = a[2:] - a[:-2]
            b[0] = b[-2]
            a += b

    arguments = integers(ROWS, COLUMNS), integers(ROWS, COLUMNS)
    assert_matches_numpy(periodic, *arguments)
    assert "bands" not in periodic.compile(*arguments).explain()


def test_an_update_by_its_own_row_and_column_copies_only_those(mode):
    def shortest_paths(d):
        for k in range(3):
            d[:] = np.minimum(d, d[:, k, None] + d[k])

    d = sample((ROWS, COLUMNS))
    assert profiled(shortest_paths, d).peak_bytes < d.nbytes / 8


def test_a_loop_of_products_with_one_matrix(mode):
    @dpjit
    def gram(data, out):
        for i in range(data.shape[1]):
            out[i:, i] = out[i, i:] = data[:, i] @ data[:, i:]

    for rows, columns in (ROWS, COLUMNS), (3, 9):
        assert_matches_numpy(gram, integers(rows, columns), np.zeros((columns, columns)))


def test_rows_of_every_short_length(mode):
    @dpjit
    def normalise(points):
        lengths = np.sqrt((points * points).sum(axis=1))
        return points / lengths[:, None], points.argmax(axis=1)

    for length in 2, 3, 6, 7, 17, 21:
        assert_matches_numpy(normalise, sample((1_003, length)))


def test_a_time_loop_whose_length_would_overflow_never_runs(mode):
    assert_matches_numpy(leapfrog, sample(99), sample(99), -(2**63), launches=False)


def test_wide_rows_do_not_get_totals_for_each_chunk(cpu_schedule):
    def best(weights, a, out):
        for i in range(len(out)):
            out[i] = (weights[i] @ a).max()

    a = integers(10, 200_000)
    assert profiled(best, integers(64, 10), a, np.zeros(64)).peak_bytes <= a[0].nbytes
