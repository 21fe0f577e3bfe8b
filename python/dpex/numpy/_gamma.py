"""The gamma and beta functions, for single floats."""

import math
from typing import Any

import numpy as np

from .._frontend.scalars import FLOAT32, Scalar, cast, libm, select
from ._series import either, polynomial

# Stirling's series: the Bernoulli number B(2k) over 2k (2k - 1).
_STIRLING = 1 / 12, -1 / 360, 1 / 1260, -1 / 1680, 1 / 1188, -691 / 360360, 1 / 156
_STIRLING_FROM = 10


def _is_whole(x: Scalar) -> Any:
    return x == np.floor(x)


def _is_odd(whole: Any) -> Any:
    return ~_is_whole(whole * 0.5)


def gamma(x: Scalar) -> Any:
    return select((x < 0) & _is_whole(x), np.nan, libm("tgamma", x))


def gammaln(x: Scalar) -> Any:
    return select(np.isinf(x), x, libm("lgamma", x))


def _stirling_rest(x: Scalar) -> Any:
    return polynomial(_STIRLING, 1 / (x * x)) / x


def _log_beta(small: Scalar, large: Scalar) -> Any:
    """Large logarithms of gamma would cancel, so Stirling's formula cancels them on paper."""
    total = small + large

    def by_stirling() -> Any:
        share = small / total
        rest = _stirling_rest(large) - _stirling_rest(total) + (large - 0.5) * np.log1p(-share)

        def of_both() -> Any:
            own = _stirling_rest(small) + (small - 0.5) * np.log(share)
            return own + (math.log(2 * math.pi) - np.log(total)) * 0.5

        return rest + either(
            small < _STIRLING_FROM,
            lambda: gammaln(small) + small * (1 - np.log(total)),
            of_both,
        )

    is_far = (np.minimum(large, total) >= _STIRLING_FROM) & np.isfinite(total)
    return either(is_far, by_stirling, lambda: gammaln(small) + (gammaln(large) - gammaln(total)))


def _ordered(a: Scalar, b: Scalar) -> tuple[Any, Any, Any, Any]:
    """Give the smaller and the larger operand, whether to negate, and whether beta is infinite.

    At a pole of gamma, beta is finite if gamma of the sum has one too. It is then reflected.
    """
    small, large = np.minimum(a, b), np.maximum(a, b)
    at_pole = ((a <= 0) & _is_whole(a)) | ((b <= 0) & _is_whole(b))
    two_poles = at_pole & _is_whole(a) & _is_whole(b) & (a + b < 1) & np.isfinite(small)
    reflected = two_poles & (large > 0)
    negated = two_poles & _is_odd(select(reflected, large, b))
    small = select(reflected, 1 - a - b, small)
    return np.minimum(small, large), np.maximum(small, large), negated, at_pole & ~reflected


def betaln(a: Scalar, b: Scalar) -> Any:
    small, large, _, infinite = _ordered(a, b)
    vanishes = (large == np.inf) & np.isfinite(small)
    return select(infinite, np.inf, select(vanishes, -np.inf * small, _log_beta(small, large)))


def beta(a: Scalar, b: Scalar) -> Any:
    small, large, negated, infinite = _ordered(a, b)
    total = small + large

    def by_logarithms() -> Any:
        signs = [(x < 0) & _is_odd(np.floor(x)) for x in (small, large, total)]
        size = np.exp(betaln(a, b))
        return select(signs[0] ^ signs[1] ^ signs[2], -size, size)

    def by_ratio() -> Any:
        ratio = libm("tgamma", large) / libm("tgamma", total) * libm("tgamma", small)
        return select((total <= 0) & _is_whole(total), cast(0, a.dtype), ratio)

    reach = 33 if a.dtype == FLOAT32 else 168  # where gamma is finite and normal
    fits = np.maximum(np.maximum(-small, large), abs(total)) < reach
    result = select(infinite, np.inf, either(fits, by_ratio, by_logarithms))
    return select(negated, -result, result)
