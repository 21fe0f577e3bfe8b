"""NumPy's rules for the parameters of distributions, which both kinds of generator follow."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ._engine import INT64, UINT64, DType, Engine


class Rule(NamedTuple):
    holds: Callable[[Any], Any]
    message: str  # in which "{0}" is the parameter's name


def at_most(limit: float) -> Rule:
    return Rule(lambda x: x <= limit, "{0} value too large")


NOT_NEGATIVE = Rule(lambda x: np.isnan(x) | ~np.signbit(x), "{0} < 0")
POSITIVE = Rule(lambda x: ~(x <= 0), "{0} <= 0")
FROM_ZERO = Rule(lambda x: x >= 0, "{0} < 0 or {0} is NaN")
ABOVE_ONE = Rule(lambda x: x > 1, "{0} <= 1 or {0} is NaN")
PROBABILITY = Rule(lambda x: (x >= 0) & (x <= 1), "{0} < 0, {0} > 1 or {0} is NaN")
POSSIBLE = Rule(lambda x: (x > 0) & (x <= 1), "{0} <= 0, {0} > 1 or {0} contains NaNs")
UNCERTAIN = Rule(lambda x: (x >= 0) & (x < 1), "{0} < 0, {0} >= 1 or {0} is NaN")


def real(engine: Engine, x: Any, name: str, dtype: DType, rules: Sequence[Rule] = ()) -> Any:
    """Read a parameter, and check its elements as they will be once they have this dtype."""
    operand = engine.operand(x)
    if operand.dtype.kind not in "biuf":
        engine.fail(TypeError, f"{name} must be real, not {operand.dtype}")
    for rule in rules:

        def holds(x: Any, rule: Rule = rule) -> Any:
            return rule.holds(engine.cast(x, dtype))

        engine.require(holds, ValueError, rule.message.format(name), operand)
    return operand


def require_range(engine: Engine, low: Any, high: Any, dtype: DType, *, rising: bool) -> None:
    """Check the bounds of a uniform distribution."""

    def width(low: Any, high: Any) -> Any:
        return engine.cast(high, dtype) - engine.cast(low, dtype)

    message = "high - low range exceeds valid bounds"
    engine.require(lambda *x: np.isfinite(width(*x)), OverflowError, message, low, high)
    if rising:
        message = NOT_NEGATIVE.message.format("high - low")
        engine.require(lambda *x: NOT_NEGATIVE.holds(width(*x)), ValueError, message, low, high)


def require_trials(engine: Engine, n: Any) -> None:
    if engine.is_array(n) and not np.can_cast(n.dtype, INT64):
        engine.fail(TypeError, f"Cannot cast array data from {n.dtype} to int64 safely")


def float_dtype(engine: Engine, dtype: Any) -> DType:
    chosen = engine.dtype(dtype)
    if chosen not in (np.float32, np.float64):
        engine.fail(TypeError, f"Unsupported dtype {chosen!r}: use float32 or float64")
    return chosen


class Bounds:
    """The bounds of ``integers``, as operands."""

    def __init__(self, engine: Engine, low: Any, high: Any, dtype: Any, endpoint: Any) -> None:
        self.dtype = engine.dtype(dtype)
        if self.dtype.kind not in "biu" or not self.dtype.isnative:
            engine.fail(TypeError, f"Unsupported dtype {self.dtype!r} for integers")
        low, high = (0, low) if high is None else (low, high)
        self._engine = engine
        self._closed = bool(engine.constant(endpoint, "`endpoint`"))
        self._empty_message = "low > high" if self._closed else "low >= high"
        if type(high) is int and high >= 2**63 and not self._closed:
            high, self._closed = high - 1, True
        self.low, self.high = real(engine, low, "low", INT64), real(engine, high, "high", INT64)

    def _whole(self, x: Any) -> Any:
        if x.dtype.kind == "b":
            return self._engine.cast(x, INT64)
        return np.trunc(x) if x.dtype.kind == "f" else x

    def check(self, excused: Any) -> None:
        """Raise for bad bounds unless ``excused``, as a draw of nothing is."""
        is_bool = self.dtype.kind == "b"
        least, most = (0, 1) if is_bool else (np.iinfo(self.dtype).min, np.iinfo(self.dtype).max)
        before = np.less_equal if self._closed else np.less

        def require(holds: Callable[..., Any], message: str, *operands: Any) -> None:
            def test(*numbers: Any) -> Any:
                return holds(*map(self._whole, numbers)) | excused

            self._engine.require(test, ValueError, message, *operands)

        def fits(high: Any) -> Any:
            return high < most + 1 if self._closed else high <= most + 1

        require(lambda low: low >= least, f"low is out of bounds for {self.dtype}", self.low)
        require(fits, f"high is out of bounds for {self.dtype}", self.high)
        require(before, self._empty_message, self.low, self.high)

    def offset_and_span(self, low: Any, high: Any) -> tuple[Any, Any]:
        """Give the least value for an element, and how far the greatest is above it, as uint64."""
        cast = self._engine.cast

        def wrapped(x: Any) -> Any:
            if x.dtype.kind != "f":
                return cast(x, UINT64)
            # Floats from 2**63 on would not convert. Taking 2**64 from them is exact.
            return cast(cast(self._engine.select(x >= 2.0**63, x - 2.0**64, x), INT64), UINT64)

        return wrapped(low), wrapped(high) - wrapped(low) - int(not self._closed)
