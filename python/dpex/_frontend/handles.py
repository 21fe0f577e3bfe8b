"""Objects of numpy.random, which compiled code holds by their addresses and never looks into."""

from __future__ import annotations

import ctypes
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from . import integers
from .integers import Int
from .ir import INDEX, Value
from .joins import Carried, Form, MismatchError
from .routines import call_routine

_CLASSES = {
    "numpy.random._generator.Generator",
    "numpy.random.mtrand.RandomState",
    "numpy.random.bit_generator.SeedSequence",
    "numpy.random._mt19937.MT19937",
    "numpy.random._pcg64.PCG64",
    "numpy.random._pcg64.PCG64DXSM",
    "numpy.random._philox.Philox",
    "numpy.random._sfc64.SFC64",
}


def is_handled(kind: type) -> bool:
    """It goes by name, since numpy.random may not have been imported."""
    return f"{kind.__module__}.{kind.__qualname__}" in _CLASSES


def object_at(address: int) -> Any:
    """Give the object of a handle, while the call that holds it runs."""
    return ctypes.cast(address, ctypes.py_object).value


@dataclass(frozen=True, eq=False)
class Handle(Carried):
    """A ``fleeting`` object is freed when the code that made it runs again, as in a loop."""

    kind: type
    address: Int
    fleeting: bool = False

    @property
    def python_class(self) -> type:  # type: ignore[override]
        return self.kind

    def form(self, values: Sequence[Any], changed: frozenset[int]) -> Form:
        for other in values:
            if other.kind is not self.kind:
                raise MismatchError(self, other)

        def take_apart(handle: Handle) -> list[Value]:
            if handle.fleeting:
                call_routine("draw", "keep", handle.address)
            return [integers.value_of(handle.address)]

        def rebuild(carried: Iterator[Value]) -> Handle:
            return Handle(self.kind, integers.wrap(next(carried)))

        return Form(("handle", self.kind), [INDEX], take_apart, rebuild)
