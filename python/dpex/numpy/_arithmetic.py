"""The ufuncs of real arithmetic."""

from typing import Any

import numpy as np

from .._frontend.checks import check
from .._frontend.control import loop_while
from .._frontend.scalars import FLOAT32, Scalar, cast, instruction, libm, nonzero, select
from .._frontend.ufuncs import loop

# Up to this power, repeated multiplication is within the error allowed to `pow`.
_MAX_MULTIPLIED = 8


def _native(ufunc: np.ufunc, **instructions: str) -> None:
    """Register a ufunc that is one ``arith`` op for each kind of dtype."""
    for kinds, name in instructions.items():
        loop(ufunc, kinds)(lambda x, y, name=name: instruction(name, x, y))


_native(np.add, b="ori", iu="addi", f="addf")
_native(np.subtract, iu="subi", f="subf")
_native(np.multiply, b="andi", iu="muli", f="mulf")
_native(np.divide, f="divf")
_native(np.maximum, b="ori", i="maxsi", u="maxui", f="maximumf")
_native(np.minimum, b="andi", i="minsi", u="minui", f="minimumf")
_native(np.bitwise_and, biu="andi")
_native(np.bitwise_or, biu="ori")
_native(np.bitwise_xor, biu="xori")

loop(np.positive, "iufc")(lambda x: x)
loop(np.conjugate, "iuf")(lambda x: x)
loop(np.negative, "iu")(lambda x: 0 - x)
loop(np.negative, "f")(lambda x: instruction("negf", x))
loop(np.square, "iufc")(lambda x: x * x)
loop(np.absolute, "bu")(lambda x: x)
loop(np.absolute, "i")(lambda x: select(x < 0, -x, x))
loop(np.absolute, "f")(lambda x: libm("fabs", x))
loop(np.sign, "iu")(lambda x: cast(x > 0, x.dtype) - cast(x < 0, x.dtype))
loop(np.sign, "f")(lambda x: select(x > 0, 1, select(x < 0, -1, abs(x))))
loop(np.reciprocal, "fc")(lambda x: 1 / x)
loop(np.reciprocal, "iu")(lambda x: 1 / cast(x, FLOAT32))
loop(np.fmax, "biu")(np.maximum)
loop(np.fmin, "biu")(np.minimum)
loop(np.fmax, "fc")(lambda x, y: select((x >= y) | np.isnan(y), x, y))
loop(np.fmin, "fc")(lambda x, y: select((x <= y) | np.isnan(y), x, y))
loop(np.heaviside, "f")(lambda x, at_0: select(x == 0, at_0, select(x < 0, 0, np.sign(x))))
loop(np.floor_divide, "iuf")(lambda x, y: np.divmod(x, y)[0])
loop(np.remainder, "iuf")(lambda x, y: np.divmod(x, y)[1])
loop(np.fmod, "u")(np.remainder)
loop(np.fmod, "i")(lambda x, y: instruction("remsi", x, _safe_divisor(y)))
loop(np.float_power, "f")(lambda x, y: libm("pow", x, y))


def _safe_divisor(y: Scalar) -> Any:
    """Replace by 1 the divisors on which the machine may trap. All three leave no remainder."""
    return select((y == 0) | (y == -1), 1, y)


@loop(np.divmod, "u")
def _divide_unsigned(x: Scalar, y: Scalar) -> Any:
    divisor: Any = np.maximum(y, 1)
    return select(y == 0, 0, instruction("divui", x, divisor)), instruction("remui", x, divisor)


@loop(np.divmod, "i")
def _divide_signed(x: Scalar, y: Scalar) -> Any:
    quotient, rest = (instruction(name, x, _safe_divisor(y)) for name in ("divsi", "remsi"))
    rounded_up = (rest != 0) & ((rest < 0) != (y < 0))
    floor = select(y == -1, -x, select(rounded_up, quotient - 1, quotient))
    return select(y == 0, 0, floor), select(rounded_up, rest + y, rest)


@loop(np.fmod, "f")
def _truncated_remainder(x: Scalar, y: Scalar) -> Any:
    """Intel's CPU runtime may give a tiny divisor itself, where the remainder is zero."""
    rest = libm("fmod", x, y)
    return select(abs(rest) == abs(y), np.copysign(0, x), rest)


@loop(np.divmod, "f")
def _divide_floats(x: Scalar, y: Scalar) -> Any:
    """Take the quotient from the exact remainder, for ``floor(x / y)`` may be one too large."""
    rest = np.fmod(x, y)
    rounded_up = (rest != 0) & ((rest < 0) != (y < 0))
    nearly_whole = (x - rest) / y - cast(rounded_up, x.dtype)
    whole = np.floor(nearly_whole)
    whole = select(nearly_whole - whole > 0.5, whole + 1, whole)
    quotient = select(y == 0, x / y, select(nearly_whole == 0, np.copysign(0, x / y), whole))
    return quotient, select(rest == 0, np.copysign(0, y), select(rounded_up, rest + y, rest))


def multiplied_power(x: Scalar, exponent: int) -> Any:
    if exponent < 2:
        return x if exponent else cast(1, x.dtype)
    half = multiplied_power(x * x, exponent // 2)
    return half * x if exponent % 2 else half


def squared_power(x: Scalar, exponent: Scalar) -> Any:
    """Raise to a whole power that is not negative, by repeated squaring."""

    def step(state: Any) -> Any:
        result, factor, bits = state
        return select(bits & 1, result * factor, result), factor * factor, bits >> 1

    return loop_while((cast(1, x.dtype), x, exponent), lambda state: nonzero(state[2]), step)[0]


@loop(np.power, "iu")
def _integer_power(x: Scalar, y: Scalar) -> Any:
    check(nonzero(y >= 0), ValueError, "Integers to negative integer powers are not allowed.")
    return squared_power(x, y) if y.constant is None else multiplied_power(x, int(y.constant))


@loop(np.power, "f")
def _float_power(x: Scalar, y: Scalar) -> Any:
    if y.constant == 0.5:
        return np.sqrt(x)
    if y.constant == -1:
        return 1 / x
    if y.constant in range(_MAX_MULTIPLIED + 1):
        return multiplied_power(x, int(y.constant))
    return libm("pow", x, y)


@loop(np.gcd, "iu")
def _gcd(x: Scalar, y: Scalar) -> Any:
    unsigned = np.dtype(f"u{x.dtype.itemsize}")
    pair = cast(abs(x), unsigned), cast(abs(y), unsigned)
    return loop_while(pair, lambda p: nonzero(p[1]), lambda p: (p[1], p[0] % p[1]))[0]


@loop(np.lcm, "iu")
def _lcm(x: Scalar, y: Scalar) -> Any:
    left, right = (cast(abs(n), np.dtype(f"u{x.dtype.itemsize}")) for n in (x, y))
    return left // np.gcd(left, right) * right
