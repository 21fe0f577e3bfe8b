import numpy as np
import pytest

import dpex
from support import SIZE, assert_matches_numpy, assert_raises_like_numpy, assert_refused, sample

pytestmark = pytest.mark.usefixtures("on_host")


class TooLargeError(ValueError):
    pass


def check_for(function, *calls):
    compiled = dpex.dpjit(function)
    for arguments in calls:
        assert_matches_numpy(compiled, *(arguments if type(arguments) is tuple else [arguments]))


def test_branches():
    def classify(n):
        if n < 0:
            return -1, 0
        elif 0 < n <= 3 or n == 9:
            kind = 1
        else:
            kind = 2 if n and 12 // n > 1 else 3
        return kind, (n and 5) or 7

    check_for(classify, *range(-1, 11))


def test_ranges():
    def total(start, stop, step):
        result = last = 0
        for last in range(start, stop, step):
            result = result * 3 + last
        for i in reversed(range(start, stop)):
            result += i
        return result, last, len(range(start, stop, step)), 4 in range(start, stop, step)

    check_for(total, (0, 5, 1), (5, 0, 1), (9, -3, -4), (-2, 9, 3))


def test_break_continue_and_else():
    def search(a, wanted):
        seen = 0
        for i in range(len(a)):
            if a[i] < 0:
                continue
            for j in range(i):
                if a[j] + a[i] == wanted:
                    return i, j
                if j > 2:
                    break
                seen += 1
            else:
                seen += 100
            if a[i] == wanted:
                break
        else:
            i = -1
        return i, seen

    check_for(search, *((np.array([4, -1, 7, 1, 9, 30, 2]), k) for k in (4, 8, 30, 99)))


def test_code_that_every_path_jumps_over():
    def first(n):
        spare = n + 1
        for i in range(n):
            return i
        else:
            raise KeyError
        return spare

    check_for(first, 3)


def test_while():
    def collatz(n):
        steps = 0
        while n != 1:
            n = 3 * n + 1 if n % 2 else n // 2
            steps += 1
            if steps > 50:
                break
        else:
            steps = -steps
        while (half := steps // 2) > 3:
            steps = half
        while True:
            n += 7
            if n % 5 == 0:
                return n, steps, half

    check_for(collatz, 1, 6, 27)


def test_arrays_carried_by_control_flow(mode):
    def iterate(x, limit):
        previous = None
        while x.max() > limit:
            if previous is not None:
                x = x - previous[1:] / 8
            previous, x = x, x[:-1] / 2
        if limit > 1:
            return x[::2]
        return x + 1

    check_for(iterate, *((abs(sample(SIZE)), limit) for limit in (0.4, 2.0, 9.0)))


def test_python_scalars_are_weak_at_joins():
    def total(a):
        result = 0
        for x in a:
            result += x
        return result

    check_for(total, sample(9, "f4"), sample(9, "u1"))


def test_first_iteration_is_peeled():
    def add_rows(m):
        total = 0
        for row in m:
            total += row
        return total

    check_for(add_rows, sample((4, 3)))
    assert_refused("where this loop does not run", add_rows, np.zeros((0, 3)))


def test_short_loop_is_unrolled():
    def peel(a):
        parts = []
        for axis in range(a.ndim):
            a = a.sum(0)
            parts.append((axis, a))
        return parts

    check_for(peel, sample((2, 3, 4)) + 3)


def test_flag_that_decides_a_type_is_compiled_in():
    def reduce(a, whole):
        if whole:
            a = a.sum()
        return a

    check_for(reduce, (np.arange(4), True), (np.arange(4), False))


def test_dead_variables_need_no_common_type():
    def reuse(a):
        for i in range(len(a)):
            if a[i] > 0:
                t = a * 2
                a[i] = t[0]
            else:
                t = 3
                a[i] = t

    check_for(reuse, sample(9))


def test_rank_that_depends_on_data_is_refused():
    def shrink(a):
        if a[0, 0] > 0:
            a = a[0]
        return a

    message = "`a` is a 1-d array of float64 on one path, and a 2-d array of float64 on another"
    assert_refused(message, shrink, sample((2, 2)))


def test_unbound_variable():
    @dpex.dpjit
    def last_row(m):
        for row in m:
            doubled = row * 2
        return doubled

    assert_matches_numpy(last_row, sample((3, 2)))
    assert_raises_like_numpy(UnboundLocalError, "variable 'doubled'", last_row, np.zeros((0, 2)))


def test_iterators():
    def walk(a, m):
        total = 0.0
        for i, (x, row) in enumerate(zip(a, m, strict=False), 1):
            total += i * x * row[0]
        for i, j in np.ndindex(m.shape):
            m[i, j] = i - j
        for weight, x in zip((1, 2.5, 4), reversed(a), strict=False):
            total += weight * x
        first, second = m[0]
        searched = any(x > 1 for x in a), all(a[i] < 9 for i in range(len(a))), max(a, key=abs)
        return total, first - second, sum(x * x for x in a if x > 0), sum(m), min(a), searched

    check_for(walk, (sample(5), sample((4, 2))), (sample(2), sample((3, 2))))


def test_lists_and_dicts():
    def gather(a, options):
        sums = [0.0, 0.0]
        for i in range(len(a)):
            sums[0] += a[i]
            if a[i] > 0:
                sums[1] += (1.0, 2.0, 4.0)[i % 3]
        head, *rest = [a * k for k in range(3) if k != 1] + [a]
        table = {name: value * 2 for name, value in options.items()}
        table["count"] = len(rest)
        return sums, head, rest.pop(), table, options.get("missing"), "gain" in options

    check_for(gather, (sample(7), {"gain": 1.5}))


def test_raise_and_assert():
    @dpex.dpjit
    def validate(a, n):
        assert n >= 0, "n is {negative}"
        if n > len(a):
            raise TooLargeError(f'{n} is "beyond" {a.shape}')
        if n == 2:
            return a[0, 0]
        with np.errstate(divide="ignore"):
            return a[0] / n

    assert_matches_numpy(validate, sample(3), 0)
    assert_raises_like_numpy(AssertionError, "n is {negative}", validate, sample(3), -1)
    assert_raises_like_numpy(TooLargeError, '5 is "beyond" (3,)', validate, sample(3), 5)
    assert_raises_like_numpy(IndexError, "too many indices", validate, sample(3), 2)


def test_ranges_that_span_all_of_int64(mode):
    def walk(bounds):
        found = np.zeros((len(bounds), 2), np.int64)
        for row in dpex.prange(len(bounds)):
            for i in range(bounds[row, 0], bounds[row, 1], bounds[row, 2]):
                found[row, 0] += 1
                found[row, 1] = i
        return found

    ends, steps = (-(2**63), -5, 0, 2**63 - 1), (2**61, 2**63 - 1, -(2**61), -(2**63))
    rows = [(a, b, c) for a in ends for b in ends for c in steps] + [(0, n, 1) for n in range(20)]
    near = [(a, b, c) for a, b, c in rows if (b - a if c > 0 else a - b) < 2**63]
    assert_matches_numpy(walk, np.array(near))
    assert_refused("2**63 or more apart", walk, np.array([(-(2**63), 2**63 - 1, 2**61)]))
