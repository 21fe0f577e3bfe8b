"""Lists whose length is known only at run time, and the iterators that make and read them."""

import functools
import itertools

import numpy as np
import pytest

import dpex
from support import assert_matches_numpy, assert_raises_like_numpy, assert_refused, sample

pytestmark = pytest.mark.usefixtures("on_host")


def methods(a):
    found = [1.5]
    for x in a:
        if x > 0:
            found.append(float(x))
    twin = found
    twin += [2.0, 3.0]
    found.insert(1, 7.0)
    found.insert(-100, 8.0)
    found.insert(100, 9.0)
    found[-2] += found.pop(2)
    other = found.copy()
    other.reverse()
    other.extend(other)
    before = found[::-2]
    found.sort(reverse=True)
    return found, other + [0.5], before, 7.0 in found, 7.5 in found, found * 2, [*before, 1.0]


def searches(a):
    first, *middle, last = a
    items, few = list(a), [a[2], a[0], a[1]]
    del items[0]
    items.remove(a[3])
    few.remove(a[0])
    found = items.index(a[5]), items.count(a[5]), (1, 2, 2).count(2), few.index(a[1])
    return (first, middle, last), items, few, found, items == [], items != middle, items == items[:]


def cleared(a):
    run, longest = [], 0
    for x in a:
        if x < 0:
            run.clear()
        else:
            run.append(x)
        longest = max(longest, len(run))
    return longest, run


def counts(a):
    tally = [0] * len(a)
    fixed = [0, 0, 0]
    for x in a:
        tally[int(abs(x) * 3)] += 1
        fixed[int(x > 0)] += 1
    for i, n in enumerate(tally):
        tally[i] = 2 * n
    return tally, fixed, np.array(tally, np.uint8)


def ragged(a):
    heads = [a[:k] * 2 for k in range(len(a))]
    blocks = [np.ones((k, 2)) * k for k in range(len(a))]
    return heads, np.concatenate(heads), np.hstack(heads), np.vstack(blocks), heads[3][1:]


def stacks(a):
    rows = [a * x for x in a]
    joined = np.stack(rows, axis=1), np.vstack(rows), np.column_stack(rows), np.dstack(rows)
    return joined, sum(rows), sum(a * x for x in a), np.mean(rows, axis=0), a + rows[0] * rows


def nested(a):
    table = [[x * y for x in a] for y in a]
    pairs = [[i, x] for i, x in enumerate(a) if x > 0]
    return table, np.array(table), table[2][3], pairs, np.array(pairs), np.array([table, table])


def as_indices(a):
    none = [i for i in range(len(a)) if a[i] > 100]
    return a[[i for i in range(len(a)) if a[i] > 0]], a[none], np.array(none, dtype=int), none


def levels(a):
    frontier, seen = [0], 0
    while frontier:
        following = []
        for node in frontier:
            following += [child for child in (2 * node + 1, 2 * node + 2) if child < len(a)]
        seen += len(frontier)
        frontier = following
    return seen


def ordered(a):
    pairs = sorted((int(x), -i) for i, x in enumerate(a))
    by_size = sorted(range(len(a)), key=lambda i: round(abs(a[i])), reverse=True)
    return pairs, by_size, sorted([a[2], a[0], a[1]]), sorted(["bb", "a"], key=len)


def iterators(a):
    n = len(a)
    return (
        list(itertools.product(range(2), a)),
        list(itertools.combinations(range(n), 3)),
        list(itertools.combinations_with_replacement((1, 2, 3), 2)),
        [y - x for x, y in itertools.pairwise(a)],
        list(itertools.chain(a, itertools.repeat(a[0], n))),
        list(filter(lambda x: x > 0, a)),
        functools.reduce(lambda total, x: total / 2 + x, a),
        next(i for i, x in enumerate(a) if x < 0),
        next((i for i, x in enumerate(a) if x > 100), None),
        np.outer(range(n), a),
    )


def lazy(a):
    for i, x in enumerate(map(abs, (a[i] for i in range(len(a) - 1) if a[i] != 0))):
        a[i + 1] += x
        if i == 9:
            break
    else:
        i = -1
    for i, j in itertools.product(range(len(a)), repeat=2):
        if i == j:
            continue
        if a[i] < a[j] - 1:
            return i, j
    return None


def changes_type_over_a_product(a):
    total = 0
    for i, j in itertools.product(range(len(a)), range(3)):
        total = total + a * i * j
    return total


def starred(a):
    def blend(x, y, weight=0.5):
        return x + weight * y

    rows = a.reshape(2, -1).T
    return [blend(*row) for row in rows], blend(*a[a == a[0]], y=1.0)


def long_and_constant(a):
    return np.array([[a[0] * i + j for i in range(600)] for j in range(200)])


def history(a):
    states, x = [], a
    for _ in a:
        x = x * 0.5
        x += 1
        states.append(x)
    result = np.array(states)
    x[:] = 0
    return result


@pytest.mark.parametrize(
    "function",
    [
        *(methods, searches, cleared, counts, ragged, stacks, nested, as_indices, levels, ordered),
        *(iterators, lazy, changes_type_over_a_product, starred, long_and_constant, history),
    ],
)
def test_matches_python(function):
    assert_matches_numpy(function, sample(20))


def test_a_list_in_prange_is_private(mode):
    def positive_means(a):
        out = np.empty(len(a))
        for i in dpex.prange(len(a)):
            out[i] = np.mean([x for x in a[i] if x > 0])
        return out

    assert_matches_numpy(positive_means, sample((50, 40)), launches=False)


def test_a_result_may_be_none():
    def first_row_above(a, level):
        for i, row in enumerate(a):
            if row.max() > level:
                return i, row * 2, np.ones(3)

    for level in 1.0, 100.0:
        assert_matches_numpy(first_row_above, sample((5, 4)), level)


@pytest.mark.parametrize(
    ("exception", "message", "function"),
    [
        (IndexError, "list index out of range", lambda a: list(a)[5]),
        (ValueError, "the value is not in this list", lambda a: list(a).index(9)),
        (IndexError, "pop from empty list", lambda a: [x for x in a if x > 9].pop()),
        (ValueError, "inhomogeneous", lambda a: np.array([a[:k] for k in range(len(a))])),
        (ValueError, "need at least one array", lambda a: np.stack([a for x in a if x > 9])),
        (OverflowError, "out of bounds", lambda a: np.array([300 for _ in a], np.int8)),
        (StopIteration, "no item", lambda a: next(x for x in a if x > 9)),
    ],
)
def test_errors(exception, message, function):
    assert_raises_like_numpy(exception, message, function, sample(5))


def changed_after_append(a):
    states = []
    for _ in a:
        a += 1
        states.append(a)
    return np.array(states)


def changed_in_the_next_iteration(a):
    states, old, new = [], a.copy(), a.copy()
    for _ in a:
        new[:] = old + 1
        states.append(new)
        old, new = new, old
    return np.array(states)


def changed_through_the_list(a):
    rows = [a * x for x in a]
    rows[0][0] = 1
    return rows


def changed_inner_list(a):
    table = [[0] * len(a) for _ in a]
    table[0][0] = 1
    return table


def grows_in_its_loop(a):
    queue = list(a)
    for x in queue:
        if x > 1:
            queue.append(x - 1)
    return queue


def appends_in_prange(a):
    found = list(a)
    for i in dpex.prange(len(a)):
        found.append(a[i])
    return found


@pytest.mark.parametrize(
    ("message", "function"),
    [
        ("changes an array that may be in a list", changed_after_append),
        ("changes an array that may be in a list", changed_in_the_next_iteration),
        ("changes an array of a list", changed_through_the_list),
        ("changing this list is not supported", changed_inner_list),
        ("changes its length while a loop runs over it", grows_in_its_loop),
        ("a list is changed inside a prange loop", appends_in_prange),
        ("only one generator", lambda a: list(map(max, filter(None, a), filter(None, a)))),
        ("may return an argument", lambda a: [a[k:] for k in range(len(a))]),
        ("must have one type, not numpy.float64 and 1-d array", lambda a: [*a, a]),
        ("length of this sequence must be known", lambda a: np.block([a * x for x in a])),
        ("only along their first axis", lambda a: np.hstack([np.eye(2, k) for k in range(len(a))])),
        ("cannot hold a str", lambda a: ["x" for _ in a]),
        ("this list is empty", lambda a: np.array([1 for x in a if x > 9])),
        ("Python gives NaN no order", lambda a: sorted(np.sqrt(a))),
        ("just the 2 required arguments", lambda a: np.hypot(*a)),
    ],
)
def test_refusals(message, function):
    assert_refused(message, function, sample(5))


def changes_what_is_zipped(a):
    alias, scale = a[1:], 2.0
    for i, x, y in zip(range(len(a) - 1), (scale * v for v in a), (-v for v in a), strict=False):
        alias[i] = x + y
        scale += 1


def changes_what_is_filtered(a):
    def put(i, x):
        a[i] = x

    rest = range(1, len(a))
    for i, x in map(lambda i, x: (i, x), rest, (2 * v for v in a if v != 0)):
        put(i, x)


def changes_what_is_paired(a):
    for i, (x, y) in enumerate(itertools.pairwise(a)):
        a[min(i + 2, len(a) - 1)] = x + y


def changes_what_is_reduced(a):
    def combine(x, y):
        a[-1] += 1
        return x + y

    return functools.reduce(combine, (v for v in a if v != 0)), functools.reduce(combine, each(a))


def each(a):
    return (v for v in a)


@pytest.mark.usefixtures("on_host")
@pytest.mark.parametrize(
    "function",
    [
        changes_what_is_zipped,
        changes_what_is_filtered,
        changes_what_is_paired,
        changes_what_is_reduced,
        lambda a: list(zip(range(2), (a[i] for i in range(99)), strict=False)),
        lambda a: list(zip((1, 2), (a[i] for i in range(99) if i), strict=False)),
        lambda a: list(zip(a, (v for v in a if v != 0), strict=True)),
    ],
)
def test_generators_run_only_as_far_as_they_are_read(function):
    assert_matches_numpy(function, sample(5))


@pytest.mark.usefixtures("on_host")
@pytest.mark.parametrize("count", [4, 6])
def test_a_strict_zip_checks_a_filtered_generator(count):
    def pairs(a, count):
        return list(zip(range(count), filter(None, a), strict=True))

    assert_raises_like_numpy(ValueError, "not equally long", pairs, sample(5), count)
