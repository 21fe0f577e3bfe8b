"""The two ways to NumPy's stream: its C functions, and for rare draws its own methods.

python/bindings/runtime/Generators.h describes the routines "draw" and "fill".
"""

from __future__ import annotations

import ctypes
import functools
import struct
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ..._frontend import float64, host_calls, maps, views
from ..._frontend.arrays import Array, allocate
from ..._frontend.builder import active
from ..._frontend.captures import Inputs
from ..._frontend.handles import Handle, object_at
from ..._frontend.routines import call_routine
from ..._frontend.scalars import as_python, cast, default_float, reinterpret
from .._engine import FLOAT64, DType, Shape

_MADE = "generators made"


@functools.cache
def is_exported(symbol: str) -> bool:
    return hasattr(ctypes.CDLL(np.random._generator.__file__), symbol)


@functools.cache
def spare_offset() -> int | None:
    """Find where a RandomState keeps the second of a pair of normals, which has no C interface."""
    probe, marker = np.random.RandomState(0), 0.6180339887498949
    state = probe.get_state(legacy=False)

    def contents(has_spare: int) -> bytes:
        probe.set_state({**state, "has_gauss": has_spare, "gauss": marker})
        return ctypes.string_at(id(probe), type(probe).__basicsize__)

    full, empty = contents(1), contents(0)
    offset = full.find(struct.pack("d", marker)) - struct.calcsize("id") + struct.calcsize("d")
    found = offset > 0 and [struct.unpack_from("id", x, offset) for x in (full, empty)]
    return offset if found == [(1, marker), (0, marker)] else None


def flat(array: Array) -> Array:
    """View a new array in C order as one axis."""
    return views.restride(array, (array.size,), (1,))


def draw(
    generator: Handle,
    routine: str,
    shape: Shape,
    dtype: DType,
    parameters: Sequence[tuple[Any, DType]] = (),
) -> Any:
    """Give a scalar or a new array from a C function. Each parameter has a dtype of 8 bytes."""
    if shape is None:
        numbers = (cast(x, wanted) for x, wanted in parameters)
        bits = call_routine("draw", routine, generator.address, *numbers)
        if dtype.kind == "b":
            return cast(bits, dtype)
        return reinterpret(cast(bits, np.dtype(f"u{dtype.itemsize}")), dtype)

    def spread(x: Any, wanted: DType) -> Any:
        if not isinstance(x, Array):
            return cast(x, wanted)
        return flat(maps.generate(shape, lambda at: cast(maps.element_at(x, shape, at), wanted)))

    operands = [spread(*parameter) for parameter in parameters]
    arrays = sum(isinstance(x, Array) << k for k, x in enumerate(operands))
    result = allocate(shape, dtype)
    call_routine("fill", routine, generator.address, arrays, flat(result), *operands)
    return result


def delivered(drawn: Any) -> Any:
    """Give a draw as NumPy does where no dtype is asked for."""
    if not isinstance(drawn, Array):
        return as_python(drawn)
    if drawn.dtype != FLOAT64 or default_float() == FLOAT64:
        return drawn
    return (
        float64.rounded(drawn, default_float()) if drawn.ndim else maps.copy(drawn, default_float())
    )


@functools.cache
def _caller(name: str) -> Callable[..., Any]:
    def call(owner: Any, /, *arguments: Any, **keywords: Any) -> Any:
        return getattr(owner, name)(*arguments, **keywords)

    call.__name__ = name  # which a profile shows
    return call


def call_numpy(
    generator: Handle, inputs: Inputs, name: str, out: Any, /, *arguments: Any, **keywords: Any
) -> Any:
    """Run one of NumPy's own methods, with ``out`` as for `dpex.host_call`."""
    given = [_caller(name), generator, *arguments]
    return host_calls.trace_call(given, {**keywords, "out": out}, inputs)


def make_generator(
    keeper: int, site: int, maker: Callable[..., Any], /, *arguments: Any, **keywords: Any
) -> None:
    object_at(keeper)[site] = maker(*arguments, **keywords)


def make(kind: type, inputs: Inputs, /, *call: Any, **keywords: Any) -> Handle:
    """Call one of NumPy's constructors at run time. The compiled call keeps the object."""
    facts = active().prologue.facts
    site = facts[_MADE] = facts.get(_MADE, 0) + 1
    keeper = call_routine("draw", "keeper")
    host_calls.trace_call([make_generator, keeper, site, *call], keywords, inputs)
    return Handle(kind, call_routine("draw", "made", site), fleeting=True)
