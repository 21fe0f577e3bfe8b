import itertools
import math

import numpy as np
import pytest

import dpex
from support import assert_matches_numpy, assert_raises_like_numpy, assert_refused

pytestmark = pytest.mark.usefixtures("on_host")


@dpex.dpjit
def arithmetic(x, y):
    ordered = x < y, x <= y, x > y, x >= y, x == y, x != y, min(x, y), max(x, y)
    return x + y, x - y, x * y, x / y, x // y, x % y, divmod(x, y), -x, abs(x), x**2, ordered


def test_ints():
    for x, y in itertools.product((-7, -1, 0, 6, 2**31), (-4, -1, 1, 3)):
        assert_matches_numpy(arithmetic, x, y)


def test_floats():
    for x, y in itertools.product((-7.5, 0.0, 1.0, math.inf, math.nan), (-4.0, 0.1, math.nan)):
        assert_matches_numpy(arithmetic, x, y)


def test_numpy_scalars_divide_by_zero():
    assert_matches_numpy(arithmetic, np.int32(7), np.int32(0))
    assert_matches_numpy(arithmetic, np.float32(7), np.float32(0))


def test_bits():
    @dpex.dpjit
    def bits(n, k, flag):
        logic = flag & True, flag ^ flag, flag + flag, flag | n, not n
        return n & k, n | k, n ^ k, ~n, n << k % 8, n >> k, 2 ** (k % 9), n**-1, logic

    for n, k in itertools.product((-37, 5), (0, 3, 70)):
        assert_matches_numpy(bits, n, k, n > 0)


def test_ints_compare_exactly_with_floats():
    compare = dpex.dpjit(lambda n, x: (n == x, n < x, x < n, n < 2**70))
    for n, x in (2**53 + 1, 2.0**53), (2**63 - 1, 2.0**63), (3, 3.0), (1, math.nan):
        assert_matches_numpy(compare, n, x)


def test_conversions():
    @dpex.dpjit
    def convert(x):
        rounded = (
            round(x),
            round(x, 1),
            round(x, 2),
            math.floor(x),
            math.ceil(x),
            math.trunc(float(x)),
        )
        return int(x), float(x), bool(x), np.float32(x), np.int16(x), complex(x, 1), rounded

    for x in 2.5, -3.5, 0.15, 2.675, 0.0, np.float32(1.75), 7:
        assert_matches_numpy(convert, x)


def test_math():
    names = "sin cos tan asin acos atan sinh cosh tanh asinh atanh exp expm1 log log2 log10 log1p "
    names += "sqrt cbrt erf erfc gamma lgamma fabs degrees radians isnan isinf isfinite modf frexp"
    unary = tuple(getattr(math, name) for name in names.split())
    binary = math.atan2, math.copysign, math.fmod, math.hypot, math.pow, math.log, math.isclose

    def evaluate(x, y, n):
        whole = math.gcd(n, 18), math.lcm(n, 8), math.isqrt(n), math.factorial(n), math.ldexp(x, n)
        return [f(x) for f in unary], [f(x, y) for f in binary], whole, math.prod((x, n)), math.pi

    assert_matches_numpy(evaluate, 0.3, np.float32(2.5), 12)


@pytest.mark.parametrize(
    ("exception", "message", "function"),
    [
        (ZeroDivisionError, "division by zero", lambda n, x: 1 / n),
        (ZeroDivisionError, "division by zero", lambda n, x: 1 / 0),
        (ZeroDivisionError, "integer modulo by zero", lambda n, x: 1 % n),
        (ZeroDivisionError, "float floor division by zero", lambda n, x: x // n),
        (ZeroDivisionError, "0.0 cannot be raised to a negative power", lambda n, x: n**-x),
        (OverflowError, "Numerical result out of range", lambda n, x: x**x),
        (ValueError, "negative shift count", lambda n, x: 1 << n - 1),
        (ValueError, "math domain error", lambda n, x: math.sqrt(-x)),
        (ValueError, "math domain error", lambda n, x: math.log(n)),
        (OverflowError, "math range error", lambda n, x: math.exp(x)),
        (ValueError, "cannot convert float NaN to integer", lambda n, x: int(x * math.nan)),
        (OverflowError, "cannot convert float infinity", lambda n, x: math.floor(x * math.inf)),
        (TypeError, "'float' object cannot be interpreted as an integer", lambda n, x: range(x)),
        (TypeError, "unsupported operand type", lambda n, x: x & n),
        (ValueError, "max() iterable argument is empty", lambda n, x: max(range(n))),
    ],
)
def test_errors(exception, message, function):
    assert_raises_like_numpy(exception, message, function, 0, 1000.0)


def test_powers_whose_type_depends_on_their_values():
    assert_refused("an int to a negative power is a float", lambda n: 2**n, -1)
    assert_refused("a negative float to a fractional power is complex", lambda x: x**0.5, -1.0)
