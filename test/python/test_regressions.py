"""Programs at the edges of the analyses, each cut down to one fault that it guards against."""

import sys

import numpy as np
import pytest

import dpex
from dpex import prange
from dpex._frontend import integers, iteration
from support import SIZE, assert_matches_numpy


def test_a_store_of_unequal_strides_reads_before_it_writes(on_host):
    # NumPy does so too, except for this case of one axis, where it gives [0, 1, 1, 3, 1, ...].
    @dpex.dpjit
    def spread(a):
        a[::2] = a[:5]

    a = np.arange(10)
    spread(a)
    assert a.tolist() == [0, 1, 1, 3, 2, 5, 3, 7, 4, 9]


def test_prange_updates_that_collide_through_two_arguments(mode):
    def bump(a, b):
        for i in prange(len(a)):
            a[i] += 1
            b[i] += 2

    memory = np.zeros(SIZE, np.int64)
    assert_matches_numpy(bump, memory[:-1], memory[1:], launches=False)


def test_prange_update_that_reads_through_another_argument(mode):
    def count(x, y, keys):
        for i in prange(len(keys)):
            x[keys[i]] = y[keys[i]] + 1

    hits = np.zeros(3, np.int64)
    assert_matches_numpy(count, hits, hits, np.arange(SIZE) % 3, launches=False)


def test_prange_update_that_loads_its_index_twice(mode):
    def count(hits, keys, seen):
        for i in prange(len(keys)):
            old = hits[keys[i]]
            seen[i] = i
            hits[keys[i]] = old + 1

    hits, keys = np.zeros(3, np.int64), np.arange(SIZE) % 3
    assert_matches_numpy(count, hits, keys, np.zeros(SIZE), launches=False)


@pytest.mark.parametrize("step", [sys.maxsize, -sys.maxsize - 1, 3, -3])
def test_a_huge_step_takes_one_element(on_host, step):
    def take(a, step):
        return a[::step], a[5:5:step], len(range(2, len(a), max(step, 1)))

    assert_matches_numpy(take, np.arange(100), step)


@pytest.mark.parametrize(("step", "start"), [(2**62, 0), (1, 2**63 - 2)])
def test_guard_of_a_fast_loop_does_not_wrap(step, start, on_host):
    def gather(a, step, start):
        total = 0.0
        for i in range(5):
            total += a[i * step + start]
        return total

    with pytest.raises(IndexError, match="out of bounds for axis 0 with size 100"):
        dpex.dpjit(gather)(np.ones(100), step, start)


def _count_without_signs(steps):
    falls = integers.less(steps.step, 0)
    low = integers.select(falls, steps.stop, steps.start)
    high = integers.select(falls, steps.start, steps.stop)
    stride = integers.operate("maxui", integers.select(falls, -steps.step, steps.step), 1)
    distance = integers.maximum(high, low) - low
    whole, rest = (integers.operate(name, distance, stride) for name in ("divui", "remui"))
    return whole + integers.operate("minui", rest, 1)


def test_driver_counts_a_loop_whose_length_is_a_quotient(mode, monkeypatch):
    def walk(bounds):
        found = np.zeros((len(bounds), 2), np.int64)
        for row in prange(len(bounds)):
            for i in range(bounds[row, 0], bounds[row, 1], bounds[row, 2]):
                found[row, 0] += 1
                found[row, 1] = i
        return found

    # An equally right way to count, which Intel's vectoriser is known to get wrong.
    monkeypatch.setattr(iteration.Range, "count", property(_count_without_signs))
    assert_matches_numpy(walk, np.array([(0, n, 1) for n in range(20)]))


def test_a_power_of_a_python_int_and_a_numpy_number(on_host):
    def powers(n, k, x):
        return n**k, k**n, n**x, x**n

    assert_matches_numpy(powers, 2, np.int64(3), np.float32(1.5), launches=False)


def test_a_count_of_remainders_has_numpys_length(on_host):
    def count(a, n):
        cells, moved = a % n, a % n
        moved[0] = 9
        return [np.bincount(x, minlength=n) for x in (cells, moved)], np.bincount(cells)

    for n in 0, 1, 5:
        assert_matches_numpy(count, np.arange(-4, 3) * 5 + 1, n)


@pytest.mark.parametrize("count", [2, SIZE])
@pytest.mark.parametrize("dtype", [np.int8, np.float32, np.int64, np.complex128])
def test_updates_of_a_private_array_that_is_shorter_than_a_vector(mode, dtype, count):
    def double_tails(a, k):
        totals = np.zeros(count, dtype)
        for i in prange(count):
            a[i] -= np.max(np.full(k, a[i]))  # Else the prange is unrolled.
            private = np.ones(5, dtype)
            private[i:] += private[i:5]
            totals[i] = np.sum(private)
        return totals

    assert_matches_numpy(double_tails, np.resize([7, 4], count), 1)
