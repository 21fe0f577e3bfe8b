"""What a program has to hand at one point, and how its choices are drawn."""

from __future__ import annotations

import dataclasses
import itertools
import math
from dataclasses import dataclass, field

import numpy as np

from .linear import ONE, Linear

DTYPES = ["int64"] * 6 + ["float64"] * 6 + ["int32", "float32"] * 2
DTYPES += ["int8", "uint8", "int16", "uint32", "uint64", "bool", "complex128"]

# How many elements a statement may touch, over all the iterations of the loops around it.
WORK = 400_000


class Choices:
    """Makes a choice from each byte, and holds what all scopes of a program share."""

    def __init__(self, data):
        self._bytes = iter(data)
        self._numbers = itertools.count()
        self.mistakes = 0
        self.parallel = False

    def between(self, least, most):
        return least + next(self._bytes, 0) % (most - least + 1)

    def pick(self, options):
        return options[self.between(0, len(options) - 1)]

    def weighted(self, weights):
        return self.pick([option for option, weight in weights.items() for _ in range(weight)])

    def one_in(self, count):
        return self.between(1, count) == count

    def shuffled(self, items):
        items = list(items)
        return [items.pop(self.between(0, len(items) - 1)) for _ in range(len(items))]

    def name(self, prefix):
        return f"{prefix}{next(self._numbers)}"

    def errs(self):
        """Whether to write a bad index or size here."""
        errs = self.mistakes > 0 and self.one_in(8)
        self.mistakes -= errs
        return errs


@dataclass(frozen=True)
class Value:
    """An expression. It is a NumPy scalar if it has no axes."""

    text: str
    dtype: np.dtype
    shape: tuple[Linear, ...] = ()


@dataclass(frozen=True)
class Variable(Value):
    """A name, or the part of an array that one iteration of a prange owns."""

    memory: str = ""  # the same for all variables that may overlap
    writable: bool = True
    rebindable: bool = True


@dataclass
class Scope:
    choose: Choices
    variables: list[Variable]
    integers: dict[str, int]  # arguments, whose values the compiler does not know
    counters: tuple[Linear, ...] = ()
    accumulators: list[tuple[Variable, str]] = field(default_factory=list)  # with their operators
    last_shape: tuple[Linear, ...] = ()
    exits: tuple[str, ...] = ()
    repeats: int = 1
    depth: int = 0

    def nested(self, **changes):
        inner = {"variables": list(self.variables), "depth": self.depth + 1}
        return dataclasses.replace(self, **inner | changes)

    @property
    def arrays(self):
        return [variable for variable in self.variables if variable.shape]

    def recent(self, variables):
        """Pick a variable, and often the newest, so that statements feed each other."""
        return variables[-1] if self.choose.one_in(3) else self.choose.pick(variables)

    def affords(self, shape):
        return self.repeats * math.prod(max(size.most, 1) for size in shape) <= WORK

    def affordable(self, shape):
        shape = list(shape)
        while not self.affords(shape) and any(size.most > 1 for size in shape):
            longest = max(shape, key=lambda size: size.most)
            shape[shape.index(longest)] = Linear(max(longest.least // 8, 1))
        return tuple(shape)

    def spell(self, number):
        """Write a number, at times in terms that are known only at run time."""
        if not self.integers or not self.choose.one_in(5):
            return number.text()
        known = [(name, Linear(value)) for name, value in self.integers.items()]
        for array in self.arrays[:2]:
            known += [(f"{array.text}.shape[{k}]", size) for k, size in enumerate(array.shape)]
        name, value = self.choose.pick(known)
        return (number - value).text([name])

    def spell_shape(self, shape):
        return f"({''.join(f'{self.spell(size)}, ' for size in shape)})"

    def some_dtype(self):
        return np.dtype(self.choose.pick(DTYPES))

    def part_of(self, size):
        """Give a length that fits in an axis."""
        if self.choose.between(0, 4) < 2:
            return size
        lengths = [size - 1, size - 2] * 4 + [Linear(size.least // 2)] * 3 + [ONE, Linear(3)]
        for counter in self.counters:
            lengths += [counter, counter + 1, size - counter, size - counter - 1] * 2
        lengths = [n for n in lengths if n.least >= 0 and n.most > 0 and (size - n).least >= 0]
        return Linear(0) if self.choose.one_in(40) else self.choose.pick([size, *lengths])

    def shape_within(self, variable):
        """Give the shape of some view of a variable."""
        sizes = list(variable.shape)
        # Only statements of one shape can be merged.
        pairs = zip(reversed(sizes), reversed(self.last_shape), strict=False)
        fits = 0 < len(self.last_shape) <= len(sizes) and all((a - b).least >= 0 for a, b in pairs)
        if fits and self.choose.between(0, 2):
            return self.affordable(self.last_shape)
        for size in variable.shape:
            if size.least > 0 and self.choose.one_in(3 if self.counters else 10):
                sizes.remove(size)
        if len(sizes) > 1 and self.choose.one_in(6):
            sizes = self.choose.shuffled(sizes)
        self.last_shape = self.affordable(map(self.part_of, sizes))
        return self.last_shape

    def some_shape(self):
        return self.shape_within(self.recent(self.arrays)) if self.arrays else (Linear(5),)
