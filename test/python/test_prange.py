import numpy as np
import pytest

import dpex
from dpex import prange
from support import (
    COLUMNS,
    ROWS,
    SIZE,
    assert_matches_numpy,
    assert_raises_like_numpy,
    assert_refused,
    sample,
)


def test_starts_and_steps(mode):
    def mark(n):
        out = np.zeros(n, np.int64)
        for i in prange(n, 2):
            out[i] = -1
        for i in prange(2, n - 1):
            if i % 5 == 0:
                continue
            out[i] += i
        for i in prange(n - 1, -1, -3):
            out[i] += 10
        return out, i

    assert_matches_numpy(mark, SIZE)


def test_reductions(mode):
    def reduce(x, n):
        total, left, ratio, count = 0, 50.0, 2.0, 0
        low, high, every, some, parity = np.inf, -9, -1, 0, 5
        for i in prange(len(x)):
            total += x[i]
            left = left - x[i] + 1
            low = min(low, x[i])
            high = np.maximum(n[i], high)
            every &= n[i] | 6
            some |= n[i] & 9
            parity ^= n[i]
            if i % 4000 == 0:
                ratio /= x[i]
                count = 1 + count
        return total, left, ratio, count, low, high, every, some, parity

    assert_matches_numpy(reduce, sample(SIZE) + 9, sample(SIZE, "i4"))


def test_nested_loops_and_private_scratch(mode):
    def rows(m):
        out, total = np.empty(len(m), m.dtype), 0
        for i in prange(len(m)):
            bins = np.zeros(3, m.dtype)
            for j in range(m.shape[1]):
                bins[j % 3] += m[i, j]
            for j in prange(m.shape[1]):
                total += m[i, j] & 7
            out[i] = (bins * m[i, :3]).max()
        return out, total

    assert_matches_numpy(rows, sample((ROWS, COLUMNS), "i8"))


def test_colliding_updates(mode):
    def histogram(m):
        columns, hits = np.zeros(2, np.int64), np.zeros(3, np.int64)
        for r in prange(len(m)):
            columns += m[r]
            hits[m[r, 0]] += 1
        return columns, hits

    assert_matches_numpy(histogram, np.arange(2 * SIZE).reshape(-1, 2) % 3)


def assert_parallel(function, *arguments):
    """Filling an array launches a kernel too, so see also that no loop was made serial."""
    function = dpex.dpjit(function)
    assert_matches_numpy(function, *arguments)
    assert "ordered" not in function.compile(*arguments).mlir


def crowded_rows():
    """Give indices of which very many are equal, and rows whose sums are exact."""
    count = 10 * SIZE
    return sample(count, "i8") % 8 - 4, (sample((count, 3), "i4") % 10**6).astype(float)


def test_colliding_updates_spelled_out(mode):
    def slices(k, m):
        sums, highs, lows = np.zeros((4, 3)), np.zeros((4, 3)), np.full((4, 3), np.inf)
        for i in prange(len(k)):
            sums[k[i], :] = sums[k[i], :] + m[i]
            highs[k[i]] = np.maximum(highs[k[i]], m[i] + 10**6 * i)
            lows[k[i], 1:] = np.minimum(m[i, 1:], lows[k[i], 1:])
        return sums, highs, lows

    assert_parallel(slices, *crowded_rows())


def test_colliding_extremes_spelled_with_if(mode):
    def extremes(k, m):
        highs, lows = np.zeros(len(k) // 16 + 1), np.zeros(4, np.int64)
        for i in prange(len(k)):
            if m[i, 0] > highs[i % len(highs)]:
                highs[i % len(highs)] = m[i, 0]
            if lows[k[i]] >= -i:
                lows[k[i]] = -i
        return highs, lows

    k, m = crowded_rows()
    m[::7] = np.nan
    assert_parallel(extremes, k, m)


def test_updates_that_show_the_order_run_in_order(mode):
    def first_and_best(k, m):
        first, best, where = np.zeros(4), np.zeros(4), np.zeros(4, np.int64)
        for i in prange(len(k)):
            if first[k[i]] == 0:
                first[k[i]] = m[i, 0]
        for i in prange(len(k)):
            if m[i, 0] > best[k[i]]:
                best[k[i]] = m[i, 0]
                where[k[i]] = i
        return first, best, where

    assert_matches_numpy(first_and_best, *crowded_rows(), launches=False)


def test_reductions_into_array_variables(mode):
    def columns(m, start):
        total, high, fresh, whole, some = start, start, 0, np.zeros(1, np.int32), start
        for i in prange(len(m)):
            total = total + m[i] - 1
            high = np.maximum(m[i], high)
            fresh += m[i]
            whole = whole - m[i]
            if i % 3 == 0:
                for j in prange(2):
                    some = some + m[i, j]
        return total, high, fresh, whole, some

    assert_parallel(columns, crowded_rows()[1], np.arange(3.0))


def test_array_variable_is_a_new_array_only_if_updated(on_host):
    def add_rows(m, total):
        for i in prange(len(m)):
            total = total + m[i]
        total[0] = -1
        return total

    for rows in 0, 2:
        assert_matches_numpy(add_rows, sample((rows, 3)), sample(3))


def test_number_that_no_iteration_makes_an_array(on_host):
    @dpex.dpjit
    def add_rows(m):
        total = 0
        for i in prange(len(m)):
            if m[i, 0] > 0:
                for j in prange(2):
                    total = total + m[i] * j
            total += 0.5
        return total

    assert_matches_numpy(add_rows, np.ones((5, 3)))
    assert_refused("the update that gives `total` its type", add_rows, np.zeros((5, 3)))


def test_flags_and_tuples(mode):
    def survey(a):
        some, none, every, seen, clean, total, count = False, False, True, False, True, 0, 0
        for i in prange(len(a)):
            some = some or a[i] == 777
            none = bool(a[i] < 0) or none
            every = every and a[i] != 9000
            if a[i] == 15000:
                seen = True
            if a[i] < 0:
                clean = False
            total, count = total + a[i], count + 1
        return some, none, every, seen, clean, total, count

    assert_parallel(survey, np.arange(SIZE))


def test_products_keep_their_range(mode):
    def scale(a):
        down, up, single, turning = 1e300, 1e-300, np.float32(2.0**120), 1e300j
        nested, whole = 2.0**-1000, 1
        for i in prange(len(a)):
            down /= a[i]
            up = a[i] * up
            whole *= -1
            if i < 200:
                single /= 2
            turning /= a[i] * 1j
            if i == 5:
                for _ in prange(3):
                    for _ in range(600):
                        nested *= 2
        return down * 1e300, up, single * 2.0**80, turning * 1e300, nested, whole

    a = np.ones(SIZE)
    a[:1800] = 2
    assert_parallel(scale, a)


@pytest.mark.parametrize("factor", [0.0, -0.0, np.inf, np.nan, 1e308, 1e-308])
def test_products_at_the_limits(on_host, factor):
    assert_matches_numpy(product, np.array([3.0, factor, -0.25, factor, 1.0]))


@dpex.dpjit
def product(a):
    total = 1
    for i in prange(len(a)):
        total *= a[i]
    return total


def test_error_in_one_iteration(mode):
    @dpex.dpjit
    def gather(a, where):
        out = np.empty(len(where))
        for i in prange(len(where)):
            out[i] = a[where[i]]
        return out

    where = np.arange(SIZE) % 7 - 3
    assert_matches_numpy(gather, sample(4), where)
    where[SIZE // 2] = 9
    message = "index 9 is out of bounds for axis 0 with size 4"
    assert_raises_like_numpy(IndexError, message, gather, sample(4), where)


def running_total(a):
    total = 0.0
    for i in prange(len(a)):
        total += a[i]
        a[i] = total


def carries(a):
    previous = 0.0
    for i in prange(len(a)):
        a[i], previous = previous, a[i]


def mixes_operators(a):
    value = 0.0
    for i in prange(len(a)):
        value = value * 2 + a[i]
    return value


def reads_afterwards(a):
    for i in prange(len(a)):
        last = a[i]
    return last


def test_an_extreme_may_be_spelled_with_if(mode):
    def extremes(a):
        greatest, least = 0.0, np.inf
        for i in prange(len(a)):
            if abs(a[i]) > greatest:
                greatest = abs(a[i])
            if least >= a[i]:
                least = a[i]
        return greatest, least

    a = sample(SIZE)
    a[5] = np.nan
    assert_matches_numpy(extremes, a)


def keeps_the_first(a):
    first = 0.0
    for i in prange(len(a)):
        first = first or a[i]
    return first


def reads_a_running_array(a):
    total = np.zeros(2)
    for i in prange(len(a)):
        total = total + a[i]
        a[i] = total[0]


def leaves_early(a):
    for i in prange(len(a)):
        if a[i]:
            break


def changes_a_list(a):
    totals = [0.0]
    for i in prange(len(a)):
        totals[0] += a[i]
    return totals


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (running_total, "`total` is read inside the prange loop that reduces into it"),
        (carries, "`previous` may carry a value from one iteration of prange to the next"),
        (mixes_operators, "`value` may carry a value"),
        (reads_afterwards, "`last` is assigned in a prange loop, and read after it"),
        (keeps_the_first, "`first` is set as a flag in a prange loop, and is not always a bool"),
        (reads_a_running_array, "`total` is read inside the prange loop that reduces into it"),
        (leaves_early, "`break` cannot leave a prange loop"),
        (changes_a_list, "a list is changed inside a prange loop"),
    ],
)
def test_dependences_are_refused(on_host, function, message):
    assert_refused(message, function, sample(4))


def test_prange_is_range_when_not_compiled():
    assert prange(1, 9, 2) == range(1, 9, 2)
