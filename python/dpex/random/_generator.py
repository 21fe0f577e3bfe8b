"""The counter-based generator."""

from __future__ import annotations

import os
from typing import Any, Self, SupportsIndex

from . import _choosing, _continuous, _discrete, _parameters
from ._drawing import Drawing
from ._parameters import FROM_ZERO, NOT_NEGATIVE, POSITIVE, POSSIBLE, PROBABILITY, Bounds
from ._philox import Source, derive


class Generator(Drawing):
    """A counter-based generator, with the methods and arguments of ``numpy.random.Generator``.

    Its numbers are not NumPy's. They depend on no device or schedule, and are the same uncompiled.
    A draw of ``n`` samples gives what ``n`` draws of one would.

    In each method, parameters are numbers or arrays that broadcast, and ``size`` is the shape of
    the result. Without it, that is the parameters' shape, or a number if they are numbers.

    Parameters
    ----------
    seed
        An integer from 0 to ``2**64 - 1``. Outside compiled code, None takes one from the system.
    rank
        Another such integer, for instance a process's. Each pair names an independent generator.
    """

    def __init__(self, seed: SupportsIndex | None = None, rank: SupportsIndex = 0) -> None:
        seed = int.from_bytes(os.urandom(8)) if seed is None else seed
        self._start(*derive(self._engine, self._name(seed, "seed"), self._name(rank, "rank")))

    def stream(self, index: SupportsIndex) -> Self:
        """Give an independent generator, for one iteration of a ``prange`` or one work-item.

        Parameters
        ----------
        index
            An integer from 0 to ``2**64 - 1``. The same one always gives the same numbers, whatever
            this generator has drawn. For new ones in each step, use ``stream(step).stream(i)``.
        """
        return self._child(index)

    def random(self, size: Any = None, dtype: Any = None, out: Any = None) -> Any:
        """Draw floats uniformly from [0, 1). ``dtype`` is float64 or float32."""
        return self._sample(_continuous.random, size, dtype=dtype, out=out)

    def uniform(self, low: Any = 0.0, high: Any = 1.0, size: Any = None) -> Any:
        """Draw floats uniformly between ``low`` and ``high``."""
        engine, dtype = self._engine, self._engine.dtype(None)
        low = _parameters.real(engine, low, "low", dtype)
        high = _parameters.real(engine, high, "high", dtype)
        _parameters.require_range(engine, low, high, dtype, rising=True)
        return self._sample(_continuous.uniform, size, low=(low,), high=(high,))

    def integers(
        self,
        low: Any,
        high: Any = None,
        size: Any = None,
        dtype: Any = "int64",
        endpoint: bool = False,
    ) -> Any:
        """Draw from [``low``, ``high``), or from [0, ``low``). ``endpoint`` includes the end."""
        engine = self._engine
        bounds = Bounds(engine, low, high, dtype, endpoint)
        shape = engine.shape(size, [bounds.low, bounds.high])
        bounds.check(excused=engine.is_empty(shape))

        def sample(source: Source, low: Any, high: Any) -> Any:
            drawn = _discrete.bounded(source, *bounds.offset_and_span(low, high))
            return engine.cast(drawn, bounds.dtype)

        result = self._draw(shape, bounds.dtype, sample, [bounds.low, bounds.high])
        weak = shape is None and (dtype is int or dtype is bool)
        return engine.to_python(result) if weak else result

    def standard_normal(self, size: Any = None, dtype: Any = None, out: Any = None) -> Any:
        """Draw from the normal distribution of mean 0 and variance 1, in float64 or float32."""
        return self._sample(_continuous.standard_normal, size, dtype=dtype, out=out)

    def normal(self, loc: Any = 0.0, scale: Any = 1.0, size: Any = None) -> Any:
        """Draw from the normal distribution of mean ``loc`` and standard deviation ``scale``."""
        return self._sample(_continuous.normal, size, loc=(loc,), scale=(scale, NOT_NEGATIVE))

    def lognormal(self, mean: Any = 0.0, sigma: Any = 1.0, size: Any = None) -> Any:
        """Draw the exponential of ``normal(mean, sigma)``."""
        return self._sample(_continuous.lognormal, size, mean=(mean,), sigma=(sigma, NOT_NEGATIVE))

    def standard_exponential(self, size: Any = None, dtype: Any = None, *, out: Any = None) -> Any:
        """Draw from the exponential distribution of mean 1, in float64 or float32."""
        return self._sample(_continuous.standard_exponential, size, dtype=dtype, out=out)

    def exponential(self, scale: Any = 1.0, size: Any = None) -> Any:
        """Draw from the exponential distribution of mean ``scale``."""
        return self._sample(_continuous.exponential, size, scale=(scale, NOT_NEGATIVE))

    def standard_gamma(
        self, shape: Any, size: Any = None, dtype: Any = None, out: Any = None
    ) -> Any:
        """Draw from the gamma distribution of scale 1, in float64 or float32."""
        sampler = _continuous.standard_gamma
        return self._sample(sampler, size, dtype=dtype, out=out, shape=(shape, NOT_NEGATIVE))

    def gamma(self, shape: Any, scale: Any = 1.0, size: Any = None) -> Any:
        """Draw from the gamma distribution."""
        sampler = _continuous.gamma
        return self._sample(sampler, size, shape=(shape, NOT_NEGATIVE), scale=(scale, NOT_NEGATIVE))

    def chisquare(self, df: Any, size: Any = None) -> Any:
        """Draw from the chi-square distribution with ``df`` degrees of freedom."""
        return self._sample(_continuous.chisquare, size, df=(df, POSITIVE))

    def beta(self, a: Any, b: Any, size: Any = None) -> Any:
        """Draw from the beta distribution."""
        return self._sample(_continuous.beta, size, a=(a, POSITIVE), b=(b, POSITIVE))

    def standard_t(self, df: Any, size: Any = None) -> Any:
        """Draw from Student's t distribution with ``df`` degrees of freedom."""
        return self._sample(_continuous.standard_t, size, df=(df, POSITIVE))

    def standard_cauchy(self, size: Any = None) -> Any:
        """Draw from the Cauchy distribution of median 0 and scale 1."""
        return self._sample(_continuous.standard_cauchy, size)

    def laplace(self, loc: Any = 0.0, scale: Any = 1.0, size: Any = None) -> Any:
        """Draw from the Laplace distribution."""
        return self._sample(_continuous.laplace, size, loc=(loc,), scale=(scale, NOT_NEGATIVE))

    def logistic(self, loc: Any = 0.0, scale: Any = 1.0, size: Any = None) -> Any:
        """Draw from the logistic distribution."""
        return self._sample(_continuous.logistic, size, loc=(loc,), scale=(scale, NOT_NEGATIVE))

    def gumbel(self, loc: Any = 0.0, scale: Any = 1.0, size: Any = None) -> Any:
        """Draw from the Gumbel distribution of maxima."""
        return self._sample(_continuous.gumbel, size, loc=(loc,), scale=(scale, NOT_NEGATIVE))

    def weibull(self, a: Any, size: Any = None) -> Any:
        """Draw from the Weibull distribution of shape ``a`` and scale 1."""
        return self._sample(_continuous.weibull, size, a=(a, NOT_NEGATIVE))

    def rayleigh(self, scale: Any = 1.0, size: Any = None) -> Any:
        """Draw from the Rayleigh distribution."""
        return self._sample(_continuous.rayleigh, size, scale=(scale, NOT_NEGATIVE))

    def pareto(self, a: Any, size: Any = None) -> Any:
        """Draw from the Pareto distribution that starts at 0, which is Lomax's."""
        return self._sample(_continuous.pareto, size, a=(a, POSITIVE))

    def poisson(self, lam: Any = 1.0, size: Any = None) -> Any:
        """Draw from the Poisson distribution of mean ``lam``, which is at most ``2**52``."""
        mean = lam, FROM_ZERO, self._largest_count()
        return self._sample(_discrete.poisson, size, counts=True, lam=mean)

    def binomial(self, n: Any, p: Any, size: Any = None) -> Any:
        """Draw the successes in ``n`` trials, at most ``2**52``, each of probability ``p``."""
        _parameters.require_trials(self._engine, n)
        trials = n, FROM_ZERO, self._largest_count()
        return self._sample(_discrete.binomial, size, counts=True, n=trials, p=(p, PROBABILITY))

    def geometric(self, p: Any, size: Any = None) -> Any:
        """Draw the number of trials up to and with the first success."""
        return self._sample(_discrete.geometric, size, counts=True, p=(p, POSSIBLE))

    def choice(
        self,
        a: Any,
        size: Any = None,
        replace: bool = True,
        p: Any = None,
        axis: int = 0,
        shuffle: bool = True,
    ) -> Any:
        """Draw items of an array along an axis, or of ``range(a)``.

        Parameters
        ----------
        replace
            Whether an item may be drawn again.
        p
            The items' probabilities. They are equal by default.
        shuffle
            NumPy's option. The result is in random order either way.
        """
        return _choosing.choice(self, a, size, replace, p, axis)

    def permutation(self, x: Any, axis: int = 0) -> Any:
        """Give a copy of an array in random order along an axis, or ``range(x)`` in one."""
        return _choosing.permutation(self, x, axis)

    def shuffle(self, x: Any, axis: int = 0) -> None:
        """Put an array in random order along an axis, in place."""
        _choosing.shuffle(self, x, axis)

    def multivariate_normal(
        self, mean: Any, cov: Any, size: Any = None, *, method: str = "cholesky"
    ) -> Any:
        """Draw normal vectors, along a last axis. ``cov`` must be positive definite."""
        if method != "cholesky":
            raise ValueError("method must be 'cholesky', whose factor alone is unique")
        return _choosing.multivariate_normal(self, mean, cov, size)


def default_rng(seed: SupportsIndex | None = None, rank: SupportsIndex = 0) -> Generator:
    """Make the counter-based generator that ``(seed, rank)`` names.

    Parameters
    ----------
    seed
        An integer from 0 to ``2**64 - 1``. Outside compiled code, None takes one from the system.
    rank
        Another such integer, for instance a process's.
    """
    return Generator(seed, rank)
