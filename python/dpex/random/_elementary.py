"""Logarithms, exponentials and cosines from basic arithmetic, which rounds alike everywhere.

A library's functions differ in their last bits, and then so would a sample, or its rejection.
The polynomials are Taylor's, cut where they add under an ulp. Nothing here may ever change a bit.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ._engine import FLOAT32, FLOAT64, UINT32, UINT64, DType, Engine


@dataclass(frozen=True)
class _Format:
    integer: DType
    fraction_bits: int
    bias: int
    log_two: tuple[float, float]  # their sum. Any exponent times the first is exact.
    exp_limit: float  # beyond it, exp is zero or infinite
    log_terms: int
    exp_terms: int
    sine_terms: int


_FORMATS = {
    FLOAT64: _Format(
        UINT64, 52, 1023, (0.6931471803691238, 1.9082149292705877e-10), 746, 9, 12, 11
    ),
    FLOAT32: _Format(UINT32, 23, 127, (0.693145751953125, 1.4286068203094173e-06), 104, 4, 6, 7),
}
_LOG2_E = 1.4426950408889634


def polynomial(coefficients: Sequence[float], x: Any) -> Any:
    """Sum from the lowest power, as two chains in the square of ``x`` that run side by side."""
    square, parts = x * x, []
    for chain in coefficients[0::2], coefficients[1::2]:
        total: Any = chain[-1]
        for coefficient in reversed(chain[:-1]):
            total = total * square + coefficient
        parts.append(total)
    return parts[0] + parts[1] * x


def _bits(number: float, dtype: DType) -> int:
    return int(dtype.type(number).view(_FORMATS[dtype].integer))


def log(engine: Engine, x: Any) -> Any:
    """For a positive, normal number. Any other gives a finite number of no meaning."""
    dtype, form = x.dtype, _FORMATS[x.dtype]
    scale = float(2**form.fraction_bits)
    # It is a power of two times a factor between sqrt(1/2) and sqrt(2).
    lowest = _bits(math.sqrt(0.5), dtype)
    bits = engine.reinterpret(x, form.integer) + (_bits(1, dtype) - lowest)
    factor = engine.reinterpret((bits & 2**form.fraction_bits - 1) + lowest, dtype)
    shifted = engine.reinterpret(bits >> form.fraction_bits | _bits(scale, dtype), dtype)
    exponent = shifted - (scale + form.bias)
    # log(1 + f) is 2 atanh(s) for s = f / (2 + f), and 2s is f - sf.
    f = factor - 1.0
    s = f / (factor + 1.0)
    square = s * s
    series = polynomial([2 / (2 * k + 3) for k in range(form.log_terms)], square)
    return exponent * sum(form.log_two) + (f + s * (series * square - f))


def log1p(engine: Engine, x: Any) -> Any:
    rounded = x + 1.0
    return log(engine, rounded) + (x - (rounded - 1.0)) / rounded


def _expm1_near_zero(x: Any) -> Any:
    terms = range(_FORMATS[x.dtype].exp_terms)
    return x + x * x * polynomial([1 / math.factorial(k + 2) for k in terms], x)


def exp(engine: Engine, x: Any) -> Any:
    dtype, form = x.dtype, _FORMATS[x.dtype]
    limit = float(form.exp_limit)
    x = engine.select(x > limit, limit, engine.select(x < -limit, -limit, x))
    # Adding this rounds to an integer, which lands in the low bits.
    rounder = 1.5 * 2**form.fraction_bits
    shifted = x * _LOG2_E + rounder
    exponent = shifted - rounder
    result = _expm1_near_zero(x - exponent * form.log_two[0] - exponent * form.log_two[1]) + 1.0
    # The power of two comes in halves, since it may itself be subnormal or infinite.
    biased = engine.reinterpret(shifted, form.integer) - (_bits(rounder, dtype) - 2 * form.bias)
    for part in biased >> 1, biased - (biased >> 1):
        result = result * engine.reinterpret(part << form.fraction_bits, dtype)
    return result


def expm1(engine: Engine, x: Any) -> Any:
    return engine.select(abs(x) < 0.34, _expm1_near_zero(x), exp(engine, x) - 1.0)


def sine(turns: Any) -> Any:
    """For an angle of at most a quarter turn."""
    x = turns * math.tau
    square = x * x
    terms = range(1, _FORMATS[x.dtype].sine_terms)
    series = polynomial([(-1) ** k / math.factorial(2 * k + 1) for k in terms], square)
    return x + x * square * series


def cosine(turns: Any) -> Any:
    """For an angle between no turn and a whole one."""
    return sine(abs(turns - 0.5) - 0.25)
