"""One sample of each discrete distribution. Nothing here may ever change a bit.

The rejection methods are Hörmann's PTRS and BTRS: "The transformed rejection method for generating
Poisson random variables" and "The generation of binomial random variates", both of 1993.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from ._continuous import random, standard_exponential, until_accepted
from ._elementary import exp, log, log1p, polynomial
from ._engine import INT64, UINT64, Engine
from ._philox import Block, Source, Use, joined

# The rejection methods hold from this mean on.
_LARGE_MEAN = 10.0
_HALF_LOG_TAU = 0.9189385332046728
_STIRLING_SERIES = 1 / 12, -1 / 360, 1 / 1260, -1 / 1680, 1 / 1188
_STIRLING_ERRORS = (
    *(0.08106146679532726, 0.04134069595540929, 0.02767792568499834, 0.02079067210376509),
    *(0.01664469118982119, 0.01387612882307075, 0.01189670994589177, 0.01041126526197209),
)


def bounded(source: Source, low: Any, span: Any) -> Any:
    """Give ``low`` plus one of 0 to ``span``, all uint64.

    It scales a fraction of 128 bits, so it is biased by under 2**-64 without any rejection.
    """
    engine = source.engine

    def halves(x: Any) -> list[Any]:
        return [engine.cast(word, UINT64) for word in engine.split(x)]

    fraction = [engine.cast(word, UINT64) for word in source.block(Use.WHOLE)]
    # `span + 1` may overflow, so the long multiplication starts from the fraction itself.
    total = list(fraction)
    for shift, factor in enumerate(halves(span)):
        carry: Any = 0
        for place, word in enumerate(fraction, shift):
            total[place], carry = halves(word * factor + total[place] + carry)
        total.append(carry)
    return low + joined(engine, *total[4:])


def _stirling_error(engine: Engine, z: Any) -> Any:
    """Give log Γ(z) less Stirling's formula for it, for a whole number from 1."""
    inverse = 1.0 / z
    error = inverse * polynomial(_STIRLING_SERIES, inverse * inverse)
    for whole, known in enumerate(_STIRLING_ERRORS, 1):
        error = engine.select(z == whole, known, error)
    return error


def _search(source: Source, first: Any, ratio: Callable[[Any], Any]) -> Any:
    """Invert a distribution that starts at 0, given each probability over the one before."""
    # Rounding may leave a little of the uniform number that no probability uses up.
    negligible = float(np.finfo(source.dtype).eps) / 256

    def step(k: Any, rest: Any, chance: Any) -> tuple[Any, ...]:
        return k + 1.0, rest - chance, chance * ratio(k + 1.0)

    def goes_on(k: Any, rest: Any, chance: Any) -> Any:
        return (rest >= chance) & (chance * ratio(k + 1.0) > negligible)

    return source.engine.iterate((source.dtype.type(0), random(source), first), goes_on, step)[0]


def _under_hat(
    source: Source, a: Any, b: Any, centre: Any, rejects: Callable[[Any, Any], Any]
) -> Any:
    """Draw by transformed rejection. ``rejects`` takes a candidate, and a height under the hat."""
    whole = np.floor(centre)

    def attempt(block: Block) -> tuple[Any, Any]:
        u, v = map(source.open_unit, source.fields(block)[:2])
        margin = 0.5 - abs(u - 0.5)
        k = whole + np.floor((2.0 * a / margin + b) * (u - 0.5) + (centre - whole))
        return k, (k < 0) | rejects(k, v / (a / (margin * margin) + b))

    return until_accepted(source, Use.WHOLE, attempt)


def poisson(source: Source, lam: Any) -> Any:
    engine, is_small = source.engine, lam < _LARGE_MEAN

    def small() -> Any:
        mean = engine.select(is_small, lam, 0.0)
        return _search(source, exp(engine, -mean), lambda k: mean / k)

    def large() -> Any:
        mean = engine.select(is_small, _LARGE_MEAN, lam)
        b = 0.931 + 2.53 * np.sqrt(mean)
        # The published hat dips up to 0.6% below the probabilities, so it is raised by 1%.
        scale = 1.01 * (1.1239 + 1.1328 / (b - 3.4))

        def rejects(k: Any, height: Any) -> Any:
            # In this form the logarithm of the probability has no terms as large as the mean.
            z = k + 1.0
            bulk = (z - mean) - k * log1p(engine, (z - mean) / mean)
            limit = bulk - _HALF_LOG_TAU - _stirling_error(engine, z)
            return ~(log(engine, height * scale * np.sqrt(z)) <= limit)

        return _under_hat(source, 0.02483 * b - 0.059, b, mean + 0.43, rejects)

    return engine.cast(engine.branch(is_small, small, large), INT64)


def _large_binomial(source: Source, n: Any, p: Any) -> Any:
    engine = source.engine
    deviation = np.sqrt(n * p * (1.0 - p))
    b = 1.15 + 2.53 * deviation
    scale, odds = (2.83 + 5.1 / b) * deviation, p / (1.0 - p)
    mode = np.floor((n + 1.0) * p)
    below, above = mode + 1.0, n - mode + 1.0
    at_mode = _stirling_error(engine, below) + _stirling_error(engine, above)

    def rejects(k: Any, height: Any) -> Any:
        # The logarithm of the probability over that of the mode.
        gap, rest = k - mode, n - k + 1.0
        limit = (
            gap * log(engine, odds * rest / (k + 1.0))
            - (below - 0.5) * log1p(engine, gap / below)
            - (above - 0.5) * log1p(engine, -gap / above)
            + (at_mode - _stirling_error(engine, k + 1.0) - _stirling_error(engine, rest))
        )
        return (k > n) | ~(log(engine, height * scale) <= limit)

    return _under_hat(source, 0.0248 * b - 0.0873 + 0.01 * p, b, n * p + 0.5, rejects)


def binomial(source: Source, n: Any, p: Any) -> Any:
    engine, n = source.engine, np.floor(n)
    rarer = engine.select(p > 0.5, 1.0 - p, p)
    is_small = n * rarer < _LARGE_MEAN

    def small() -> Any:
        trials, odds = engine.select(is_small, n, 0.0), rarer / (1.0 - rarer)
        none = exp(engine, trials * log1p(engine, -rarer))
        return _search(source, none, lambda k: odds * (trials - k + 1.0) / k)

    def large() -> Any:
        trials = engine.select(is_small, 2 * _LARGE_MEAN, n)
        return _large_binomial(source, trials, engine.select(is_small, 0.5, rarer))

    count = engine.branch(is_small, small, large)
    return engine.cast(engine.select(p > 0.5, n - count, count), INT64)


def geometric(source: Source, p: Any) -> Any:
    engine = source.engine
    failures = engine.select(p < 1, standard_exponential(source) / -log1p(engine, -p), 0.0)
    fits = failures < 2.0**63
    return engine.select(
        fits, engine.cast(engine.select(fits, failures, 0.0), INT64) + 1, 2**63 - 1
    )
