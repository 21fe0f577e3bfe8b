import numpy as np
import pytest

import dpex
from support import SIZE, assert_matches_numpy, assert_refused, sample

EVERY_HALF = np.arange(2**16, dtype=np.uint16).view(np.float16)


def assert_identical(function, *arguments):
    with np.errstate(all="ignore"):
        wanted = function(*arguments)
    for got, want in zip(dpex.dpjit(function)(*arguments), wanted, strict=True):
        np.testing.assert_array_equal(got, want, strict=True)
        numbers = ~np.isnan(want)
        np.testing.assert_array_equal(np.signbit(got)[numbers], np.signbit(want)[numbers])


def test_every_value_loads_and_stores(mode):
    assert_identical(lambda h: (h.astype(np.float32), h.astype(float), h.copy(), -h), EVERY_HALF)


def test_conversions_round_once_to_nearest_even(mode):
    finite = np.append(EVERY_HALF[:0x7C00].astype(float), 2.0**16)
    ties = (finite[:-1] + finite[1:]) / 2
    near = [ties, np.nextafter(ties, 0), -np.nextafter(ties, np.inf), ties * (1 + 2.0**-23)]
    x = np.concatenate([*near, [1e300, -np.inf, np.nan, 1e-300, -0.0, 1e5]])
    n = np.arange(-70_000, 70_000)
    assert_identical(lambda x, n: (x.astype("f2"), x.astype("f4").astype("f2"), np.half(n)), x, n)


def test_each_operation_rounds(mode):
    other = np.random.default_rng(0).permutation(EVERY_HALF)
    assert_identical(lambda x, y: (x * y + x, (x - y) / y, np.sqrt(x) * 0.1), EVERY_HALF, other)


def test_scalars(on_host):
    def scalars(a, h):
        total = np.float16(0)
        for x in a:
            total += x * h
        a[0] = total
        return total, float(total), int(h), h.view(np.int16), h + np.float32(1), max(h, a[1])

    assert_matches_numpy(scalars, sample(50, "f2"), np.float16(3.3))


def test_small_integers_give_halves(on_host):
    assert_matches_numpy(lambda n: (np.sin(n), np.sqrt(n > 0)), sample(9, "i1"))


def test_long_sums_do_not_stall(on_host):
    def sums(a):
        return a.sum(), a.mean(), (a * 100).mean(), a @ a, a.max(), a.std(), np.linalg.norm(a)

    a = abs(sample(SIZE, "f2"))
    np.testing.assert_allclose(dpex.dpjit(sums)(a), sums(a), rtol=4e-3)


@pytest.mark.parametrize("function", [lambda h: np.spacing(h), lambda h: np.nextafter(h, h)])
def test_neighbours_are_refused(on_host, function):
    assert_refused("is not supported for float16", function, sample(3, "f2"))
