"""Polynomials for the special functions, of the degree that a dtype needs."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from .._frontend.control import branch
from .._frontend.scalars import DType, Scalar, cast, libm, nonzero


def fma(x: Scalar, y: Any, z: Any) -> Scalar:
    return libm("fma", x, cast(y, x.dtype), cast(z, x.dtype))


def either(condition: Any, then: Any, otherwise: Any) -> Any:
    """Compute one of two numbers. A vector whose lanes agree skips the other."""
    return branch(nonzero(condition), then, otherwise)


def polynomial(coefficients: Sequence[float], x: Scalar) -> Scalar:
    """The constant comes first. Odd and even powers go apart, so that their steps overlap."""

    def horner(terms: Sequence[float]) -> Scalar:
        last = cast(terms[-1], x.dtype)
        return functools.reduce(lambda total, term: fma(total, square, term), terms[-2::-1], last)

    square = x * x
    rest = fma(horner(coefficients[2::2]), x, horner(coefficients[1::2]))
    return fma(rest, x, coefficients[0])


@dataclass(frozen=True)
class Series:
    """A Chebyshev series on an interval."""

    low: float
    high: float
    terms: tuple[float, ...]

    def __call__(self, x: Scalar) -> Scalar:
        position = (x - (self.low + self.high) / 2) * (2 / (self.high - self.low))
        return polynomial(_in_powers(self.terms, x.dtype), position)


@functools.cache
def _in_powers(terms: tuple[float, ...], dtype: DType) -> list[float]:
    """Drop the terms that a dtype cannot show, and expand the rest exactly."""
    least = max(map(abs, terms)) * float(np.finfo(dtype).eps) / 16
    count = max(3, 1 + max(k for k, term in enumerate(terms) if abs(term) > least))
    total = [Fraction(0)] * count
    before, now = [0, 1], [1]  # the powers in two Chebyshev polynomials, from those of -1 and 0
    for term in terms[:count]:
        for power, factor in enumerate(now):
            total[power] += Fraction(term) * factor
        before, now = now, [2 * a - b for a, b in zip([0, *now], [*before, 0, 0], strict=False)]
    return list(map(float, total))
