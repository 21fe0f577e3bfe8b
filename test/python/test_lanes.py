"""Loops whose iterations go their own ways still run as the lanes of a vector."""

import numpy as np
import pytest

from dpex import dpjit, prange
from support import assert_matches_numpy, assert_raises_like_numpy, sample, spirv_text

COUNT = 1003


def check(mode, function, *arguments):
    function = dpjit(function)
    assert_matches_numpy(function, *arguments)
    if mode.offload_always and not mode.gpu_schedule:
        compiled = function.compile(*arguments)
        assert "lanes" in compiled.explain().splitlines()[-1]
        assert b"VecTypeHint" in spirv_text(compiled)


def test_lanes_leave_a_while_loop_at_different_times(mode):
    def escape(c, steps):
        for i in prange(len(c)):
            x, n = 0.0, 0
            if c[i] > -1.5:
                step = c[i]
                while n < 40 and x * x < 4:
                    x = x * x + step
                    n += 1
            steps[i] = n + x

    check(mode, escape, sample(COUNT), np.zeros(COUNT))


def test_masked_lanes_neither_divide_nor_read(mode):
    def shares(a, b, table, out):
        for i in prange(len(a)):
            total = 0.0
            if b[i] != 0:
                for k in range(len(table)):
                    total += table[k] * np.sqrt(abs(a[i] + k))
                total += a[i] // b[i]
            if i + 5 < len(a):
                out[i] = total + a[i + 5]

    b = np.arange(COUNT) % 7 * (np.arange(COUNT) > 100)
    check(mode, shares, np.arange(COUNT), b, np.arange(9.0), np.zeros(COUNT))


@pytest.mark.parametrize("kept", [3, 200])
def test_each_lane_has_its_own_array(mode, kept):
    def nearest(points, others, kept, out):
        for i in prange(len(points)):
            best = np.empty(kept)
            for k in range(kept):
                best[k] = 1e9
            for j in range(len(others)):
                distance = 0.0
                for d in range(points.shape[1]):
                    distance += (points[i, d] - others[j, d]) ** 2
                place = kept - 1
                if distance < best[place]:
                    while place > 0 and distance < best[place - 1]:
                        best[place] = best[place - 1]
                        place -= 1
                    best[place] = distance
            out[i] = best[i % 3]

    check(mode, nearest, sample((53, 4)), sample((30, 4), seed=1), kept, np.zeros(53))


def test_lanes_take_turns_to_update(mode):
    def tally(a, weights, counts):
        for i in prange(len(a)):
            total = 0.0
            for k in range(len(weights)):
                total += np.sqrt(abs(a[i] - weights[k]))
            if total > 9:
                counts[int(total) & 3] += 1

    check(mode, tally, sample(COUNT), sample(10, seed=1), np.zeros(4, int))


def test_only_a_running_lane_raises(mode):
    def gather(a, where, out):
        for i in prange(len(where)):
            if where[i] % 2:
                out[i] = a[where[i]]

    where = np.full(COUNT, 1000)
    where[::5] = 3
    assert_matches_numpy(gather, sample(9), where, np.zeros(COUNT))
    where[77] = 11
    assert_raises_like_numpy(IndexError, "index 11 is", gather, sample(9), where, np.zeros(COUNT))


def test_lanes_search_a_table_in_step_or_in_turn(mode):
    def search(a, edges, starts, out):
        for i in prange(len(a)):
            total = 0.0
            for j in range(len(edges)):
                total += np.sqrt(abs(a[i] - edges[j])) / (1 + np.exp(a[i] * j))
            for k in range(len(edges)):
                if a[i] < edges[k]:
                    out[i, 0] = k + total
                    break
            place = starts[i]
            while place < len(edges) and edges[place] < a[i]:
                place += 1
            out[i, 1] = place

    edges, starts = np.linspace(-2, 1, 11), np.arange(COUNT) % 12
    check(mode, search, sample(COUNT), edges, starts, np.zeros((COUNT, 2)))
