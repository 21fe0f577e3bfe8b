"""Sizes and positions, which may depend on the counters of loops."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Counter:
    name: str
    least: int
    most: int


@dataclass(frozen=True)
class Linear:
    """A constant plus multiples of counters."""

    constant: int
    terms: frozenset[tuple[Counter, int]] = frozenset()

    @staticmethod
    def of(counter):
        return Linear(0, frozenset([(counter, 1)]))

    def __add__(self, other):
        other = Linear(other) if isinstance(other, int) else other
        terms = dict(self.terms)
        for counter, factor in other.terms:
            terms[counter] = terms.get(counter, 0) + factor
        return Linear(self.constant + other.constant, frozenset(t for t in terms.items() if t[1]))

    def __mul__(self, scale):
        return Linear(self.constant * scale, frozenset((c, f * scale) for c, f in self.terms))

    def __sub__(self, other):
        return self + other * -1

    @property
    def least(self):
        return self.constant + sum(min(f * c.least, f * c.most) for c, f in self.terms)

    @property
    def most(self):
        return -(self * -1).least

    def text(self, names=()):
        """Write it in Python, with `names` added to it."""
        terms = sorted((counter.name, factor) for counter, factor in self.terms)
        parts = [*names, *({1: n, -1: f"-{n}"}.get(f, f"{f} * {n}") for n, f in terms)]
        if self.constant or not parts:
            parts.append(str(self.constant))
        return " + ".join(parts).replace("+ -", "- ")


ZERO, ONE = Linear(0), Linear(1)
