"""NumPy's distributions of single numbers, for both Generator and RandomState."""

from __future__ import annotations

import inspect
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ..._frontend.arrays import allocate
from ..._frontend.captures import Inputs
from ..._frontend.handles import Handle
from ..._frontend.maps import elementwise
from ..._frontend.scalars import cast, python_type, to_int
from .. import _parameters
from .._engine import FLOAT64, INT64, DType
from .._parameters import (
    ABOVE_ONE,
    FROM_ZERO,
    NOT_NEGATIVE,
    POSITIVE,
    POSSIBLE,
    PROBABILITY,
    UNCERTAIN,
    Rule,
)
from .engine import ENGINE
from .numpy_routines import call_numpy, delivered, draw, is_exported, spare_offset

_POISSON_MAX = _parameters.at_most(2.0**63 - 10 * math.sqrt(2.0**63))


class _Parameter(NamedTuple):
    name: str
    rules: tuple[Rule, ...] = ()
    default: Any = inspect.Parameter.empty


def _positive(*names: str) -> tuple[_Parameter, ...]:
    return tuple(_Parameter(name, (POSITIVE,)) for name in names)


def _unchecked(*names: str) -> tuple[_Parameter, ...]:
    return tuple(map(_Parameter, names))


_SHAPE, _NONC = _Parameter("shape", (NOT_NEGATIVE,)), _Parameter("nonc", (NOT_NEGATIVE,))
_LOC, _SCALE = _Parameter("loc", (), 0.0), _Parameter("scale", (NOT_NEGATIVE,), 1.0)

_CONTINUOUS = {
    "beta": _positive("a", "b"),
    "chisquare": _positive("df"),
    "exponential": (_SCALE,),
    "f": _positive("dfnum", "dfden"),
    "gamma": (_SHAPE, _SCALE),
    "gumbel": (_LOC, _SCALE),
    "laplace": (_LOC, _SCALE),
    "logistic": (_LOC, _SCALE),
    "lognormal": (_LOC._replace(name="mean"), _SCALE._replace(name="sigma")),
    "noncentral_chisquare": (*_positive("df"), _NONC),
    "noncentral_f": (*_positive("dfnum", "dfden"), _NONC),
    "normal": (_LOC, _SCALE),
    "pareto": _positive("a"),
    "power": _positive("a"),
    "rayleigh": (_SCALE,),
    "standard_cauchy": (),
    "standard_gamma": (_SHAPE,),
    "standard_t": _positive("df"),
    "triangular": _unchecked("left", "mode", "right"),
    "uniform": (_Parameter("low", (), 0.0), _Parameter("high", (), 1.0)),
    "vonmises": (_Parameter("mu"), _Parameter("kappa", (NOT_NEGATIVE,))),
    "wald": _positive("mean", "scale"),
    "weibull": (_Parameter("a", (NOT_NEGATIVE,)),),
}
_DISCRETE = {
    "binomial": (_Parameter("n", (FROM_ZERO,)), _Parameter("p", (PROBABILITY,))),
    "geometric": (_Parameter("p", (POSSIBLE,)),),
    "hypergeometric": _unchecked("ngood", "nbad", "nsample"),
    "logseries": (_Parameter("p", (UNCERTAIN,)),),
    "negative_binomial": _unchecked("n", "p"),
    "poisson": (_Parameter("lam", (FROM_ZERO, _POISSON_MAX), 1.0),),
    "zipf": (_Parameter("a", (ABOVE_ONE,)),),
}
DISTRIBUTIONS = _CONTINUOUS | _DISCRETE

# NumPy's own methods check and draw these.
_RARE = "hypergeometric", "negative_binomial"
# NumPy exports none of RandomState's C functions. These are Generator's too.
_SHARED_WITH_LEGACY = "gumbel", "laplace", "logistic", "poisson", "triangular", "uniform"
# And the runtime has these.
_LEGACY = "exponential", "lognormal", "normal"


def _routine(name: str, *, legacy: bool) -> str | None:
    if legacy and name in _LEGACY:
        return None if spare_offset() is None else f"legacy_{name}"
    symbol = f"random_{name}"
    if name in _RARE or (legacy and name not in _SHARED_WITH_LEGACY) or not is_exported(symbol):
        return None
    signature = ("l" if name in _DISCRETE else "d") + "d" * len(DISTRIBUTIONS[name])
    return f"{'binomial' if name == 'binomial' else signature} {symbol}"


def _check_together(name: str, operands: list[Any], *, legacy: bool) -> None:
    if name == "uniform":
        _parameters.require_range(ENGINE, operands[0], operands[1], FLOAT64, rising=not legacy)
    if name == "triangular":
        left, mode, right = operands
        for is_wrong, message, *pair in (
            (np.greater, "left > mode", left, mode),
            (np.greater, "mode > right", mode, right),
            (np.equal, "left == right", left, right),
        ):

            def holds(x: Any, y: Any, is_wrong: Any = is_wrong) -> Any:
                return ~is_wrong(cast(x, FLOAT64), cast(y, FLOAT64))

            ENGINE.require(holds, ValueError, message, *pair)


def _by_numpy(
    generator: Handle, inputs: Inputs, name: str, dtype: DType, given: list[Any], size: Any
) -> Any:
    operands = [_parameters.real(ENGINE, x, "a parameter", FLOAT64) for x in given]
    if (shape := ENGINE.shape(size, operands)) is not None:
        return call_numpy(generator, inputs, name, allocate(shape, dtype), *given, size)
    kinds = "".join("l" if np.can_cast(x.dtype, INT64) else "d" for x in operands)
    parameters = [(x, np.dtype(kind)) for x, kind in zip(operands, kinds, strict=True)]
    return draw(generator, f".{name} {kinds}", None, dtype, parameters)


def sample(generator: Handle, inputs: Inputs, name: str, given: list[Any], size: Any) -> Any:
    legacy = generator.kind is np.random.RandomState
    dtype = INT64 if name in _DISCRETE else FLOAT64
    routine = _routine(name, legacy=legacy)
    if routine is None:
        return delivered(_by_numpy(generator, inputs, name, dtype, given, size))
    if name == "binomial":
        _parameters.require_trials(ENGINE, given[0])
        given = [to_int(given[0]) if python_type(given[0]) else given[0], given[1]]
    operands = [
        _parameters.real(ENGINE, x, parameter.name, FLOAT64, parameter.rules)
        for x, parameter in zip(given, DISTRIBUTIONS[name], strict=True)
    ]
    _check_together(name, operands, legacy=legacy)
    shape = ENGINE.shape(size, operands)
    if name == "uniform":
        operands[1] = elementwise(lambda x, y: cast(y, FLOAT64) - cast(x, FLOAT64), *operands)
    parameters = [(x, FLOAT64) for x in operands]
    if name == "binomial":
        parameters = [(operands[1], FLOAT64), (operands[0], INT64)]
    if routine in ("legacy_normal", "legacy_lognormal"):
        parameters.append((spare_offset(), INT64))
    return delivered(draw(generator, routine, shape, dtype, parameters))


def method(generator: Handle, inputs: Inputs, name: str) -> Callable[..., Any]:
    """Give the implementation of a distribution, with NumPy's signature."""
    kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
    parameters = *DISTRIBUTIONS[name], _Parameter("size", (), None)
    signature = inspect.Signature(
        [inspect.Parameter(p.name, kind, default=p.default) for p in parameters]
    )

    def run(*arguments: Any, **keywords: Any) -> Any:
        bound = signature.bind(*arguments, **keywords)
        bound.apply_defaults()
        *given, size = bound.arguments.values()
        return sample(generator, inputs, name, given, size)

    run.__signature__ = signature  # type: ignore[attr-defined]
    return run
