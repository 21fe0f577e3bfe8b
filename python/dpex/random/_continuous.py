"""One sample of each continuous distribution. Nothing here may ever change a bit."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from ._elementary import cosine, exp, expm1, log, sine
from ._engine import FLOAT32, UINT64
from ._philox import Block, Source, Use


def until_accepted(source: Source, use: int, attempt: Callable[[Block], tuple[Any, Any]]) -> Any:
    """Give the first candidate that is not rejected. ``attempt`` gives both from a block."""

    def step(count: Any, *_: Any) -> tuple[Any, ...]:
        return count + 1, *attempt(source.block(use, attempt=count))

    start = np.uint64(0), source.dtype.type(0), np.True_
    return source.engine.iterate(start, lambda _, __, rejected: rejected, step)[1]


def _exponential_of(source: Source, field: Any) -> Any:
    return 0.0 - log(source.engine, source.fine_unit(field))


def _normal_of(source: Source, radius: Any, angle: Any) -> Any:
    """Box and Muller's transform. It has no branch and no table, so it suits vectors and GPUs."""
    length = np.sqrt(-2.0 * log(source.engine, source.fine_unit(radius)))
    return length * cosine(source.open_unit(angle))


def random(source: Source) -> Any:
    return source.unit(source.own_field())


def uniform(source: Source, low: Any, high: Any) -> Any:
    return low + (high - low) * random(source)


def standard_normal(source: Source) -> Any:
    radius, angle = source.own_pair()
    # The second of a pair takes the sine, which is the cosine of a quarter turn less.
    quarter = source.engine.cast(source.position & 1, angle.dtype) << 8 * angle.dtype.itemsize - 2
    return _normal_of(source, radius, angle - quarter)


def normal(source: Source, loc: Any, scale: Any) -> Any:
    return loc + scale * standard_normal(source)


def lognormal(source: Source, mean: Any, sigma: Any) -> Any:
    return exp(source.engine, normal(source, mean, sigma))


def standard_exponential(source: Source) -> Any:
    return _exponential_of(source, source.own_field())


def exponential(source: Source, scale: Any) -> Any:
    return scale * standard_exponential(source)


def _gamma_from_one(source: Source, shape: Any, use: int) -> Any:
    """Marsaglia and Tsang, "A simple method for generating gamma variables", 2000."""
    engine = source.engine
    d = engine.select(shape < 1, shape + 1.0, shape) - 1 / 3
    c = 1.0 / np.sqrt(9.0 * d)

    def attempt(block: Block) -> tuple[Any, Any]:
        radius, *rest = source.fields(block)
        if source.dtype != FLOAT32:
            rest = [engine.cast(word, UINT64) << 32 | 2**31 for word in block[2:]]
        x = _normal_of(source, radius, rest[0])
        root = 1.0 + c * x
        v = root * root * root
        bound = 0.5 * x * x + d * (1.0 - v + log(engine, v))
        # NaN is never rejected, so the loop ends for any shape.
        return d * v, (root <= 0) | (log(engine, source.open_unit(rest[1])) >= bound)

    return until_accepted(source, use, attempt)


def _log_of_boost(source: Source, shape: Any, use: int) -> Any:
    """A sample of a shape below 1 is one of that shape plus 1, times this factor."""

    def small() -> Any:
        field = source.fields(source.block(use))[0]
        return log(source.engine, source.open_unit(field)) / shape

    return source.engine.branch(shape < 1, small, lambda: source.dtype.type(0))


def standard_gamma(source: Source, shape: Any) -> Any:
    large = _gamma_from_one(source, shape, Use.WHOLE)

    def small() -> Any:
        return large * exp(source.engine, _log_of_boost(source, shape, Use.WHOLE + 1))

    return source.engine.branch(shape < 1, small, lambda: large)


def gamma(source: Source, shape: Any, scale: Any) -> Any:
    return scale * standard_gamma(source, shape)


def chisquare(source: Source, df: Any) -> Any:
    return 2.0 * standard_gamma(source, df * 0.5)


def beta(source: Source, a: Any, b: Any) -> Any:
    # The boosts meet as logarithms, for with small shapes both would underflow.
    x, y = _gamma_from_one(source, a, Use.WHOLE), _gamma_from_one(source, b, Use.WHOLE + 2)
    excess = _log_of_boost(source, b, Use.WHOLE + 3) - _log_of_boost(source, a, Use.WHOLE + 1)
    return x / (x + y * exp(source.engine, excess))


def standard_t(source: Source, df: Any) -> Any:
    """Bailey, "Polar generation of random variates with the t-distribution", 1994."""
    radius, angle, *_ = source.fields(source.block(Use.WHOLE))
    square = 2.0 * _exponential_of(source, radius)
    square = source.engine.select(df == np.inf, square, df * expm1(source.engine, square / df))
    return np.sqrt(square) * cosine(source.open_unit(angle))


def standard_cauchy(source: Source) -> Any:
    turns = (source.open_unit(source.own_field()) - 0.5) * 0.5
    return sine(turns) / sine(0.25 - abs(turns))


def laplace(source: Source, loc: Any, scale: Any) -> Any:
    u = source.open_unit(source.own_field())
    depth = log(source.engine, 2.0 * source.engine.select(u < 0.5, u, 1.0 - u))
    return loc + scale * source.engine.select(u < 0.5, depth, -depth)


def logistic(source: Source, loc: Any, scale: Any) -> Any:
    u = source.open_unit(source.own_field())
    return loc + scale * log(source.engine, u / (1.0 - u))


def _log_of_exponential(source: Source) -> Any:
    return log(source.engine, -log(source.engine, source.open_unit(source.own_field())))


def gumbel(source: Source, loc: Any, scale: Any) -> Any:
    return loc - scale * _log_of_exponential(source)


def weibull(source: Source, a: Any) -> Any:
    return source.engine.select(a == 0, 0.0, exp(source.engine, _log_of_exponential(source) / a))


def rayleigh(source: Source, scale: Any) -> Any:
    return scale * np.sqrt(2.0 * standard_exponential(source))


def pareto(source: Source, a: Any) -> Any:
    return expm1(source.engine, standard_exponential(source) / a)
