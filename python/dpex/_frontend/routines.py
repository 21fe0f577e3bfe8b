"""Calls the runtime's routines, which run on the host. dpex/runtime/Routines.h lists them."""

from __future__ import annotations

from . import integers, maps
from .arrays import Array
from .builder import emit
from .integers import Int
from .ir import INDEX, Value, quote
from .scalars import Scalar
from .views import as_root


def call_routine(name: str, text: str, *arguments: Array | Scalar | Int) -> Int:
    """Run a routine, and give its number.

    It may write only arrays that the caller has just allocated: `trace` finds the arguments that a
    function writes from its stores alone.
    """
    operands: list[Value] = []
    types: list[str] = []
    for argument in arguments:
        if isinstance(argument, Array):
            root = as_root(maps.copy(argument) if argument.root.piece else argument).root
            operands.append(root.view())
            types.append(f"!array.view{root.type}")
        else:
            parts = (
                argument.parts if isinstance(argument, Scalar) else integers.values_of([argument])
            )
            operands += parts
            types += [part.type for part in parts]
    head = f"{quote(name)} text {quote(text)} ("
    tail = f") : {', '.join(types)}" if types else ")"
    [result] = emit("array.call", head, tuple(operands), tail, types=[INDEX])
    return integers.wrap(result)
