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
        (leaves_early, "`break` cannot leave a prange loop"),
        (changes_a_list, "a list is changed inside a prange loop"),
    ],
)
def test_dependences_are_refused(on_host, function, message):
    assert_refused(message, function, sample(4))


def test_prange_is_range_when_not_compiled():
    assert prange(1, 9, 2) == range(1, 9, 2)
