"""A generator's state, and how a draw of any shape is made of single samples."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any, Self

import numpy as np

from . import _parameters
from ._engine import FLOAT64, INT64, UINT64, DType, Engine, Shape
from ._parameters import Rule
from ._philox import Source, derive

type Parameter = tuple[Any, *tuple[Rule, ...]]


class Drawing:
    """Sample ``k`` of a distribution depends on the key, the lane and ``k`` alone.

    The state is three Python ints that fit in int64, so compiled code takes it as any object's.
    """

    _engine = Engine()
    _key: int
    _lane: int
    _position: int

    def _start(self, key: Any, lane: Any) -> Self:
        engine = self._engine
        self._key, self._lane = (engine.to_python(engine.cast(x, INT64)) for x in (key, lane))
        self._position = 0
        return self

    def _name(self, x: Any, what: str) -> Any:
        """Read a seed, a rank or the index of a stream, as a uint64."""
        engine, message = self._engine, f"{what} must be at least 0, and below 2**64"
        number = engine.index(x)
        if type(number) is int and not 0 <= number < 2**64:
            engine.fail(ValueError, message)
        if type(number) is not int and number.dtype.kind == "i":
            engine.require(lambda x: x >= 0, ValueError, message, number)
        return engine.cast(number, UINT64)

    def _child(self, index: Any) -> Self:
        # The index goes in the counter. So a loop over streams derives one key, and they are apart.
        key, first = derive(self._engine, self._key, self._lane)
        lane = np.add(first, self._name(index, "a stream's index"))
        return object.__new__(type(self))._start(key, lane)

    def _advance(self, count: Any) -> Any:
        """Take the next positions, and give the first."""
        first = self._position
        self._position = first + count
        return first

    def _draw(
        self, shape: Shape, dtype: DType, sample: Callable[..., Any], operands: Sequence[Any]
    ) -> Any:
        """Give ``sample(source, *elements)`` at the next positions. It has this dtype."""
        engine = self._engine
        first = self._advance(math.prod(shape or ()))
        key, lane, first = (engine.cast(x, UINT64) for x in (self._key, self._lane, first))
        working = dtype if dtype.kind == "f" else engine.dtype(None)

        def element(offset: Any, *numbers: Any) -> Any:
            return sample(Source(engine, key, lane, first + offset, working), *numbers)

        return engine.fill(shape, dtype, element, operands)

    def _sample(
        self,
        sampler: Callable[..., Any],
        size: Any,
        *,
        dtype: Any = None,
        out: Any = None,
        counts: bool = False,
        **parameters: Parameter,
    ) -> Any:
        """Check real parameters, and draw floats or else ``counts``."""
        engine = self._engine
        working = _parameters.float_dtype(engine, dtype)
        operands = [
            _parameters.real(engine, x, name, working, rules)
            for name, (x, *rules) in parameters.items()
        ]
        shape = engine.shape(
            size if out is None else engine.output_shape(out, size, working), operands
        )

        def sample(source: Source, *numbers: Any) -> Any:
            return sampler(source, *(engine.cast(x, working) for x in numbers))

        result = self._draw(shape, INT64 if counts else working, sample, operands)
        if out is not None:
            engine.assign(out, result)
            return out
        # Python's float would bring float64 into a kernel that asked for float32.
        weak = counts or dtype is None or working == engine.dtype(None) == FLOAT64
        return engine.to_python(result) if shape is None and weak else result

    def _largest_count(self) -> Rule:
        """Counts are worked out as floats, which must hold them exactly."""
        return _parameters.at_most(2.0 ** np.finfo(self._engine.dtype(None)).nmant)
