"""Python ints, sizes and indices, kept as linear forms so that equal sums are equal values.

``==`` on two of them asks whether they are *known* to be equal. `equal` tests at run time.
"""

from __future__ import annotations

import functools
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NoReturn

from .builder import Bit, all_of, compute, constant, negate, select_value, settled
from .ir import BIT, INDEX, Value

type Int = int | Integer

# Products are flattened into sorted factors up to this many, so that sizes multiply canonically.
_MAX_FACTORS = 16


@dataclass(frozen=True)
class Integer:
    """A Python int known only at run time: a constant plus multiples of SSA values.

    It has ``+ - * // %``, and ``< <= > >=`` that give a `Bit`. Division by zero is not checked.
    """

    offset: int
    terms: tuple[tuple[Value, int], ...]

    __array_ufunc__ = None

    def __bool__(self) -> NoReturn:
        raise TypeError("a run-time int has no truth while tracing")

    def __add__(self, other: Int) -> Int:
        if isinstance(other, int):
            return _combine(self.offset + other, self.terms)
        if isinstance(other, Integer):
            return _combine(self.offset + other.offset, self.terms + other.terms)
        return NotImplemented

    def __mul__(self, other: Int) -> Int:
        if isinstance(other, int):
            return _combine(self.offset * other, ((v, k * other) for v, k in self.terms))
        return _multiply(self, other) if isinstance(other, Integer) else NotImplemented

    __radd__ = __add__
    __rmul__ = __mul__

    def __neg__(self) -> Int:
        return self * -1

    def __sub__(self, other: Int) -> Int:
        return self + -other if isinstance(other, int | Integer) else NotImplemented

    def __rsub__(self, other: int) -> Int:
        return -self + other

    def __floordiv__(self, other: Int) -> Int:
        return divide(self, other)[0]

    def __rfloordiv__(self, other: int) -> Int:
        return divide(other, self)[0]

    def __mod__(self, other: Int) -> Int:
        return divide(self, other)[1]

    def __rmod__(self, other: int) -> Int:
        return divide(other, self)[1]

    def __lt__(self, other: Int) -> Bit:
        return less(self, other) if isinstance(other, int | Integer) else NotImplemented

    def __gt__(self, other: Int) -> Bit:
        return less(other, self) if isinstance(other, int | Integer) else NotImplemented

    def __le__(self, other: Int) -> Bit:
        return at_most(self, other) if isinstance(other, int | Integer) else NotImplemented

    def __ge__(self, other: Int) -> Bit:
        return at_most(other, self) if isinstance(other, int | Integer) else NotImplemented

    @property
    def atom(self) -> Value | None:
        """The one value that this is a constant away from, if there is one."""
        return self.terms[0][0] if len(self.terms) == 1 and self.terms[0][1] == 1 else None


def fits(number: int) -> bool:
    return -(2**63) <= number < 2**63


def _wrap(number: int) -> int:
    return (number + 2**63) % 2**64 - 2**63


def _combine(offset: int, terms: Iterable[tuple[Value, int]]) -> Int:
    totals: dict[Value, int] = {}
    for value, factor in terms:
        totals[value] = _wrap(totals.get(value, 0) + factor)
    kept = sorted(((v, k) for v, k in totals.items() if k), key=lambda term: term[0].serial)
    return Integer(_wrap(offset), tuple(kept)) if kept else offset


def wrap(value: Value, lower_bound: int | None = None) -> Int:
    """Make an `Int` of an SSA value of type ``index``."""
    if value.constant is not None:
        return int(value.constant)
    if lower_bound is not None:
        value.lower_bound = lower_bound
    return Integer(0, ((value, 1),))


def _binary(name: str, left: Value, right: Value) -> Value:
    return compute(INDEX, f"arith.{name}", (left, right), " : index", hoist=True)


def value_of(number: Int) -> Value:
    """Emit the sum that a linear form stands for."""
    if isinstance(number, int):
        return constant(_wrap(number), INDEX)
    total: Value | None = None
    for value, factor in sorted(number.terms, key=lambda term: term[1] < 0):
        term = value if abs(factor) == 1 else _binary("muli", value, value_of(abs(factor)))
        if total is None and factor < 0:
            total = value_of(0)
        total = term if total is None else _binary("addi" if factor > 0 else "subi", total, term)
    assert total is not None
    return _binary("addi", total, value_of(number.offset)) if number.offset else total


def values_of(numbers: Iterable[Int]) -> tuple[Value, ...]:
    return tuple(map(value_of, numbers))


def operate(name: str, left: Int, right: Int) -> Int:
    """Apply a binary ``arith`` op that is defined for these operands."""
    return wrap(_binary(name, value_of(left), value_of(right)))


def extent(value: Value, *, never_one: bool = False) -> Int:
    """Make a size of a value that is not negative, where analyses cannot see why."""
    size = compute(INDEX, "array.extent", value, hoist=True)
    size.never_one = never_one
    return wrap(size, 0)


def lower_bound(number: Int) -> int | None:
    if isinstance(number, int):
        return number
    total = number.offset
    for value, factor in number.terms:
        # A product with a huge constant, as in a hash, may wrap around.
        if not 0 < factor < 2**31 or value.lower_bound is None:
            return None
        total += factor * value.lower_bound
    return total


def _at_least(number: Int, bound: int) -> bool:
    least = lower_bound(number)
    return least is not None and least >= bound


def never_one(size: Int) -> bool:
    """Whether a size is known not to be 1, so that it is never broadcast."""
    if isinstance(size, int):
        return size != 1
    if size.offset == 0 and len(size.terms) == 1:
        return size.terms[0][0].never_one or size.terms[0][1] > 1
    return _at_least(size, 2)


def _factors(number: Integer) -> tuple[int, list[Value]]:
    if number.offset or len(number.terms) > 1:
        value = value_of(number)
        value.lower_bound = lower_bound(number)
        return 1, [value]
    [(value, scale)] = number.terms
    factors: list[Value] = []
    while (operands := value.operands_if("arith.muli")) and len(factors) < _MAX_FACTORS:
        value, last = operands
        factors.append(last)
    return scale, [value, *factors]


def _multiply(left: Integer, right: Integer) -> Int:
    (left_scale, left_factors), (right_scale, right_factors) = _factors(left), _factors(right)
    result, *rest = sorted(left_factors + right_factors, key=lambda value: value.serial)
    for factor in rest:
        pair = result, factor
        result = _binary("muli", *pair)
        if all(_at_least(wrap(value), 0) for value in pair):
            result.lower_bound = 0
            result.never_one = any(value.never_one for value in pair)
    return wrap(result) * (left_scale * right_scale)


def product(numbers: Iterable[Int]) -> Int:
    one: Int = 1
    return functools.reduce(lambda total, number: total * number, numbers, one)


def _compare(predicate: str, left: Value, right: Value) -> Bit:
    parts = f"{predicate}, ", (left, right), " : index"
    return settled(compute(BIT, "arith.cmpi", *parts, hoist=True))


def _is_beyond(left: Int, right: Int) -> bool:
    """Whether a constant that has more than 64 bits makes ``left`` the greater."""
    if isinstance(left, int) == isinstance(right, int):
        return False
    return (isinstance(left, int) and left >= 2**63) or (
        isinstance(right, int) and right < -(2**63)
    )


def less(left: Int, right: Int) -> Bit:
    if _is_beyond(left, right) or _is_beyond(right, left):
        return _is_beyond(right, left)
    if _at_least(right - left, 1):
        return True
    if _at_least(left - right, 0):
        return False
    return _compare("slt", value_of(left), value_of(right))


def at_most(left: Int, right: Int) -> Bit:
    above = less(right, left)
    if isinstance(above, bool):
        return not above
    return _compare("sle", value_of(left), value_of(right))


def equal(left: Int, right: Int) -> Bit:
    if left == right:
        return True
    if _is_beyond(left, right) or _is_beyond(right, left):
        return False
    if _at_least(left - right, 1) or _at_least(right - left, 1):
        return False
    for size, other in (left, right), (right, left):
        if other == 1 and never_one(size):
            return False
    pair = sorted(values_of([left, right]), key=lambda v: (v.constant is not None, v.serial))
    return _compare("eq", *pair)


def unequal(left: Int, right: Int) -> Bit:
    return negate(equal(left, right))


def _least_of(*numbers: Int) -> int | None:
    bounds: list[Any] = [lower_bound(number) for number in numbers]
    return None if None in bounds else int(min(bounds))


def select(condition: Bit, chosen: Int, other: Int) -> Int:
    condition = settled(condition)
    if isinstance(condition, bool) or chosen == other:
        return other if condition is False else chosen
    value = select_value(condition, value_of(chosen), value_of(other))
    return wrap(value, _least_of(chosen, other))


def minimum(left: Int, right: Int) -> Int:
    if _is_beyond(left, right) or _is_beyond(right, left):
        return right if _is_beyond(left, right) else left
    if _at_least(right - left, 0):
        return left
    if _at_least(left - right, 0):
        return right
    return wrap(_binary("minsi", value_of(left), value_of(right)), _least_of(left, right))


def maximum(left: Int, right: Int) -> Int:
    if _is_beyond(left, right) or _is_beyond(right, left):
        return left if _is_beyond(left, right) else right
    if _at_least(left - right, 0):
        return left
    if _at_least(right - left, 0):
        return right
    if right == 0 and isinstance(left, Integer) and left.atom is not None and left.offset < 0:
        # A slice of a slice gets the size of the one slice that it amounts to.
        operands = left.atom.operands_if("arith.maxsi")
        if operands and operands[1].constant == 0:
            return maximum(_linear(operands[0]) + left.offset, 0)
    bounds = [bound for bound in map(lower_bound, (left, right)) if bound is not None]
    return wrap(_binary("maxsi", value_of(left), value_of(right)), max(bounds, default=None))


def _linear(value: Value) -> Int:
    if operands := value.operands_if("arith.addi"):
        return _linear(operands[0]) + _linear(operands[1])
    return wrap(value)


def _divisor(number: Int) -> Value:
    """Replace 0 and -1, on which the machine may trap, by 1.

    This ignores what checks have established, for the division may be hoisted above them.
    """
    if _at_least(number, 0):
        return value_of(maximum(number, 1))
    if isinstance(number, int):
        return value_of(1 if number == -1 else number)
    safe = compute(BIT, "arith.cmpi", "ugt, ", values_of([number + 1, 1]), " : index", hoist=True)
    return select_value(safe, value_of(number), value_of(1))


def divide(left: Int, right: Int) -> tuple[Int, Int]:
    """Give Python's quotient and remainder. A zero divisor gives arbitrary ones."""
    if isinstance(left, int) and isinstance(right, int) and right:
        return divmod(left, right)
    if right == 1:
        return left, 0
    quotient, rest = (_binary(n, value_of(left), _divisor(right)) for n in ("divsi", "remsi"))
    if _at_least(left, 0) and _at_least(right, 0):
        return wrap(quotient, 0), wrap(rest, 0)
    remainder = wrap(rest)
    if _at_least(right, 0):
        rounded_up = less(remainder, 0)
    else:
        rounded_up = all_of(unequal(remainder, 0), less(operate("xori", remainder, right), 0))
    floor = select(rounded_up, wrap(quotient) - 1, wrap(quotient))
    return select(equal(right, -1), -left, floor), select(rounded_up, remainder + right, remainder)


def count_steps(distance: Int, step: Int) -> Int:
    """Give how many of 0, ``step``, 2 ``step``... lie below ``distance``, for a positive step."""
    if not isinstance(step, int) or step > 2**61:
        step = minimum(step, maximum(distance, 1))  # the same count, and the sum cannot overflow
    return (maximum(distance, 0) + (step - 1)) // step
