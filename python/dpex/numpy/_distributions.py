"""SciPy's normal distribution."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from .._frontend.broadcasting import broadcast_shapes
from .._frontend.checks import refuse
from .._frontend.distributions import Frozen
from .._frontend.maps import element_at, generate, shape_of
from .._frontend.scalars import FLOAT64, DType, Scalar, cast, dtype_of, narrowed, select
from .._frontend.table import function
from .._frontend.values import as_operand
from ._special import apply

_NORM = "scipy.stats.norm"
_ROOT_TWO_PI = math.sqrt(2 * math.pi)


def _evaluate(name: str, formula: Callable[..., Any], *given: Any) -> Any:
    """Apply ``formula(x, loc, scale, dtype)``. SciPy makes arrays of all three, so none is weak."""
    operands = list(map(as_operand, given))
    if any(dtype_of(x).kind == "c" for x in operands):
        refuse(f"`{_NORM}.{name}` is not supported for complex numbers")
    dtype = narrowed(FLOAT64, *map(dtype_of, operands))
    shape = broadcast_shapes(*map(shape_of, operands))

    def element(point: Any) -> Any:
        x, loc, scale = (cast(element_at(v, shape, point), dtype_of(v)) for v in operands)
        return select(scale > 0, cast(formula(x, loc, scale, dtype), dtype), np.nan)

    return generate(shape, element) if shape else element(())


def _of_values(name: str, standard: Callable[[Scalar, Scalar], Any]) -> None:
    def formula(x: Scalar, loc: Scalar, scale: Scalar, dtype: DType) -> Any:
        return standard(cast((x - loc) / scale, dtype), scale)

    function(f"{_NORM}.{name}")(lambda x, loc=0, scale=1: _evaluate(name, formula, x, loc, scale))


def _of_probabilities(name: str, sign: int) -> None:
    def formula(q: Scalar, loc: Scalar, scale: Scalar, _: DType) -> Any:
        return sign * apply("ndtri", q) * scale + loc

    function(f"{_NORM}.{name}")(lambda q, loc=0, scale=1: _evaluate(name, formula, q, loc, scale))


_of_values("pdf", lambda z, scale: np.exp(z * z * -0.5) / _ROOT_TWO_PI / scale)
_of_values("logpdf", lambda z, scale: z * z * -0.5 - math.log(_ROOT_TWO_PI) - np.log(scale))
_of_values("cdf", lambda z, _: apply("ndtr", z))
_of_values("sf", lambda z, _: apply("ndtr", -z))
_of_values("logcdf", lambda z, _: apply("log_ndtr", z))
_of_values("logsf", lambda z, _: apply("log_ndtr", -z))
_of_probabilities("ppf", 1)
_of_probabilities("isf", -1)


@function(_NORM)
def _freeze(loc: Any = 0, scale: Any = 1) -> Frozen:
    return Frozen(_NORM, (loc, scale), {})
