"""Writes whole programs: a function `program`, and a function `arguments` for its input.

The program is called once for each of `LIMITS`, which caps the length of every axis.
"""

import numpy as np
from hypothesis import strategies

from . import loop_nests
from .linear import Linear
from .scope import Choices, Scope, Variable
from .statements import block
from .views import view

# By rank. They lie around the widths of vectors, unrolled loops and chunks.
_SIZES = {
    1: [9, 2, 17, 33, 64, 67, 131, 300, 523, 1031, 20_011],
    2: [5, 2, 3, 8, 9, 17, 19, 35, 67, 131],
    3: [4, 2, 3, 5, 9, 18, 35],
}

_MOST_CHOICES = 2048

_TEMPLATE = """\
import numpy as np
from dpex import prange

LIMITS = {limits}


def arguments(limit):
    random = np.random.default_rng(0)
    {setup}
    return {parameters}


def program({parameters}):
    {body}
"""


def _shape(choose):
    rank = choose.pick([1, 1, 2, 2, 2, 3])
    sizes = [choose.pick(_SIZES[rank])]
    for _ in range(rank - 1):
        sizes.append(sizes[0] if choose.one_in(2) else choose.pick(_SIZES[rank]))
    if choose.one_in(12):
        sizes[choose.between(0, rank - 1)] = choose.pick([1, 1, 0])
    return tuple(sizes)


def _array_arguments(choose):
    """Give the arrays, and the lines that make them. Some are views of the same memory."""
    outside = Scope(choose, [], {})
    sizes, dtype = _shape(choose), outside.some_dtype()
    arrays, lines, memory = [], [], None
    for name in "abcd"[: choose.between(1, 4)]:
        if memory is None or not choose.one_in(3):
            sizes = _shape(choose) if choose.one_in(5) else sizes
            dtype = outside.some_dtype() if choose.one_in(3) else dtype
            scale, margin = choose.pick([(1, 0)] * 4 + [(1, 2), (1, 2), (2, 1)])
            whole = tuple(size * scale + margin for size in sizes)
            memory = Variable(f"{name}_memory", dtype, tuple(map(Linear, whole)))
            least, end = {"b": (0, 2), "u": (0, 9)}.get(dtype.kind, (-4, 9))
            values = f"random.integers({least}, {end}, {whole})"
            values = f"({values} + 1j * {values})" if dtype.kind == "c" else values
            order = ", order='F'" if choose.one_in(5) else ""
            lines.append(f"{memory.text} = {values}.astype(np.{dtype}{order})")
        part = view(outside, memory, tuple(map(Linear, sizes)), broadcasts=False)
        part = part if part and part.shape else memory
        lines.append(f"{name} = {part.text}[{', '.join([':limit'] * len(part.shape))}]")
        arrays.append(Variable(name, np.dtype(dtype), part.shape, memory.text))
    return arrays, lines


def _written(limits, setup, parameters, body):
    indent = "\n    "
    return _TEMPLATE.format(
        limits=limits, setup=indent.join(setup), parameters=parameters, body=indent.join(body)
    )


def _program(data):
    choose = Choices(data)
    if choose.one_in(3):
        choose.mistakes = int(choose.one_in(8))
        setup, body = loop_nests.arguments(choose), loop_nests.body(choose)
        return _written([None, choose.pick([2, 3, 4])], setup, "a, b, u, v, k, n, m", body)
    arrays, setup = _array_arguments(choose)
    integers = {"k": choose.between(0, 3), "n": arrays[0].shape[0].most}
    setup.append(f"k, n = {integers['k']}, len(a)")
    parameters = ", ".join([*(array.text for array in arrays), *integers])

    choose.parallel = choose.one_in(2)
    if choose.one_in(8):
        # Of two errors in a prange, either may be raised.
        choose.mistakes = 1 if choose.parallel else 2
    scope = Scope(choose, list(arrays), integers)
    body = block(scope, choose.between(2, 5))
    # An array that is not returned can be fused away.
    results = [
        variable.text
        for variable in scope.variables
        if variable is scope.variables[-1] or not variable.shape or choose.one_in(4)
    ]
    body.append(f"return {', '.join(results)}")
    # Calls with axes cut short cost no compiling, and meet the clamps and checks that a proof may
    # have removed. They could make a prange unsafe.
    limits = (
        [None] if choose.parallel else [None, choose.pick([2, 3, 0]), max(integers["n"] - 1, 2)]
    )
    return _written(limits, setup, parameters, body)


def programs():
    # A program takes hundreds of choices. A draw for each would cost as much as compiling it.
    return strategies.binary(min_size=_MOST_CHOICES, max_size=_MOST_CHOICES).map(_program)
