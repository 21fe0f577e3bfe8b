"""Philox4x32-10, and which of its blocks a sample takes. Nothing here may ever change a bit.

Salmon, Moraes, Dror and Shaw, "Parallel random numbers: as easy as 1, 2, 3", 2011.
"""

from __future__ import annotations

import enum
from dataclasses import dataclass
from typing import Any

import numpy as np

from ._engine import FLOAT32, FLOAT64, INT32, UINT32, UINT64, DType, Engine

type Block = tuple[Any, Any, Any, Any]

_ROUNDS = 10
_MULTIPLIERS = 0xD2511F53, 0xCD9E8D57
_KEY_STEPS = 0x9E3779B9, 0xBB67AE85


def philox(engine: Engine, counter: Block, key: tuple[Any, Any]) -> Block:
    """Give the four words of a block. All are as `Engine.split` gives them."""

    def wide(word: Any) -> Any:
        return engine.cast(word, UINT64)

    a, b, c, d = counter
    for _ in range(_ROUNDS):
        low_a, high_a = engine.split(wide(a) * _MULTIPLIERS[0])
        low_c, high_c = engine.split(wide(c) * _MULTIPLIERS[1])
        a, b, c, d = high_c ^ (b ^ key[0]), low_c, high_a ^ (d ^ key[1]), low_a
        first, second = (wide(word) + step for word, step in zip(key, _KEY_STEPS, strict=True))
        key = engine.split(first)[0], engine.split(second)[0]
    return a, b, c, d


def joined(engine: Engine, low: Any, high: Any) -> Any:
    return engine.cast(low, UINT64) | engine.cast(high, UINT64) << 32


class Use(enum.IntEnum):
    """Each way to share blocks among samples has its own key, so that no bit is used twice."""

    NAMING = 0
    UNIFORM_64 = 1
    UNIFORM_32 = 2
    NORMAL_64 = 3
    NORMAL_32 = 4
    WHOLE = 5  # and those after it, for a sample that takes several blocks


@dataclass(frozen=True)
class Source:
    """The random bits of one sample, and its float dtype. The three numbers are uint64."""

    engine: Engine
    key: Any
    lane: Any
    position: Any
    dtype: DType = FLOAT64

    def block(self, use: int, *, shared: int = 1, attempt: Any = 0) -> Block:
        """Give the block that this sample has in common with ``shared`` consecutive ones."""
        engine = self.engine
        tweak = engine.cast(attempt, UINT64) << 32 | int(use)
        number = self.position >> shared.bit_length() - 1
        counter = *engine.split(number), *engine.split(self.lane)
        return philox(engine, counter, engine.split(self.key ^ tweak))

    def fields(self, block: Block) -> tuple[Any, ...]:
        """Cut a block into integers as wide as the dtype."""
        if self.dtype == FLOAT32:
            return tuple(self.engine.cast(word, UINT32) for word in block)
        return joined(self.engine, *block[:2]), joined(self.engine, *block[2:])

    def own_field(self) -> Any:
        """Give this sample's part of a block that it shares with one other, or three in float32."""
        select, odd = self.engine.select, self.position & 1 != 0
        if self.dtype == FLOAT64:
            first, second = self.fields(self.block(Use.UNIFORM_64, shared=2))
            return select(odd, second, first)
        a, b, c, d = self.fields(self.block(Use.UNIFORM_32, shared=4))
        return select(self.position & 2 != 0, select(odd, d, c), select(odd, b, a))

    def own_pair(self) -> tuple[Any, ...]:
        """Give the two fields that this sample has in common with its neighbour."""
        if self.dtype == FLOAT64:
            return self.fields(self.block(Use.NORMAL_64, shared=2))
        a, b, c, d = self.fields(self.block(Use.NORMAL_32, shared=4))
        later = self.position & 2 != 0
        return self.engine.select(later, c, a), self.engine.select(later, d, b)

    def _from_one_to_two(self, field: Any) -> Any:
        one = int(self.dtype.type(1).view(f"u{self.dtype.itemsize}"))
        return self.engine.reinterpret(field >> np.finfo(self.dtype).nexp + 1 | one, self.dtype)

    def unit(self, field: Any) -> Any:
        """Make a float in [0, 1) of a field's top 52 or 23 bits."""
        return self._from_one_to_two(field) - 1.0

    def open_unit(self, field: Any) -> Any:
        """`unit`, moved up by half a step so that it is symmetric, and never 0 or one half."""
        return self._from_one_to_two(field) - (1 - float(np.finfo(self.dtype).eps) / 2)

    def fine_unit(self, field: Any) -> Any:
        """Make a float in (0, 1] for a logarithm. In float32, 23 bits would cut its tail short."""
        if self.dtype == FLOAT64:
            return self.open_unit(field)
        cast = self.engine.cast
        return (cast(cast(field >> 1, INT32), FLOAT32) + 0.5) * 2.0**-31


def derive(engine: Engine, key: Any, lane: Any) -> tuple[Any, Any]:
    """Give the key and the first lane of the generators that this pair names."""
    numbers = (engine.cast(x, UINT64) for x in (key, lane, 0))
    with np.errstate(all="ignore"):
        block = Source(engine, *numbers).block(Use.NAMING)
    return joined(engine, *block[:2]), joined(engine, *block[2:])
