"""Functions that take a function, at their edges."""

import numpy as np
import pytest

from support import assert_matches_numpy, assert_raises_like_numpy, assert_refused, sample

pytestmark = pytest.mark.usefixtures("on_host")


def test_a_vectorized_function_may_loop():
    def steps(n):
        count = 0
        while n != 1:
            n = 3 * n + 1 if n % 2 else n // 2
            count += 1
        return count

    assert_matches_numpy(lambda a: np.vectorize(steps)(a), np.arange(1, 40))


def test_vectorizing_over_a_scalar_gives_an_array():
    assert_matches_numpy(lambda x: np.vectorize(lambda v: v + 1)(x), 1.5)


def test_a_line_may_be_sorted_or_copied_and_changed():
    def lowered(line):
        result = np.sort(line)
        result[0] = np.median(line)
        return result

    assert_matches_numpy(lambda a: np.apply_along_axis(lowered, 0, a), sample((5, 4)))
    assert_matches_numpy(lambda a: np.apply_along_axis(np.sum, 0, a), sample(5))


@pytest.mark.parametrize("x", [np.array(-2.0), np.arange(-2, 3), sample((3, 4))])
def test_pieces_keep_the_shape_and_the_dtype(x):
    assert_matches_numpy(lambda x: np.piecewise(x, [x < 0], [lambda v: v / 4, 7]), x)


def test_a_function_that_changes_an_array_is_refused():
    def program(a):
        def accumulate(line):
            a[0] += line
            return 0

        return np.apply_along_axis(accumulate, 1, a)

    assert_refused("changes something outside itself", program, sample((3, 4)))


def test_a_function_that_changes_a_list_is_refused():
    def program(a):
        seen = []
        return np.vectorize(lambda x: seen.append(x) or x)(a)

    assert_refused("changes something outside itself", program, sample(4))


@pytest.mark.parametrize(
    ("exception", "message", "function"),
    [
        (ValueError, "size 0 inputs", lambda a: np.vectorize(abs)(a[:0])),
        (ZeroDivisionError, "division", lambda a: np.vectorize(lambda x: 1 / x)(a * 0)),
        (ValueError, "dimensions are 0", lambda a: np.apply_along_axis(np.sum, 1, a[:0])),
        (ValueError, "functions are expected", lambda a: np.piecewise(a, [a > 0], [1, 2, 3])),
    ],
)
def test_errors(exception, message, function):
    assert_raises_like_numpy(exception, message, function, sample((3, 4)))
