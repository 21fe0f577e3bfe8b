"""``is`` and ``in``, and the searches of a sequence."""

from __future__ import annotations

import operator
from typing import Any

import numpy as np

from . import integers, special_methods, table
from .arrays import Array
from .builder import Bit, active, all_of, any_of, negate
from .callers_lists import UnreadList
from .checks import errors_at_run_time, refuse
from .control import variable
from .instances import Instance
from .integers import Int
from .ir import origins
from .iteration import Range, items_of, unpack, visit_each
from .lists import RunTimeList
from .operators import is_plain, matches, operate
from .scalars import boolean, folded, nonzero, python_type
from .sharing import may_be_in_a_list
from .state import Partial
from .values import (
    as_index,
    as_operand,
    class_of,
    describe,
    is_index,
    is_none,
    is_static,
    static,
    truth,
)


def identical(left: Any, right: Any) -> Bit:
    """Give ``left is right``."""
    left, right = folded(left), folded(right)
    if left is None or right is None:
        return is_none(right if left is None else left)
    if isinstance(left, Array) and isinstance(right, Array):
        unsure = any(x is left for x in active().lookalikes) if left is right else False
        if unsure or (left is not right and any(map(may_be_in_a_list, (left, right)))):
            refuse("`is` is not supported for arrays that a list or a join may have mixed up")
    if left is right or (is_plain(left) and is_plain(right)):
        return left is right
    if python_type(left) is bool and python_type(right) is bool:
        return truth(operate(operator.eq, left, right))
    if isinstance(left, Array) and isinstance(right, Array):
        buffers = left.root.buffer, right.root.buffer
        fresh = [x for x in buffers if x.op is not None and x.op.name == "array.alloc"]
        settled = all(x in fresh or x.leaf is not None for x in buffers)
        if fresh and settled and origins(buffers[0]).isdisjoint(origins(buffers[1])):
            return False
        if (known := active().frames[-1].scope.inputs.are_one_array(left, right)) is not None:
            return bool(known)
    elif not any(isinstance(x, Partial) for x in (left, right)):
        if class_of(left) is not class_of(right):
            return False
        if _is_itself(left) and _is_itself(right):
            return False
        if is_static(left) and is_static(right) and not isinstance(left, list | dict | tuple):
            return False
    refuse(f"`is` between {describe(left)} and {describe(right)} is not supported")


def _is_itself(x: Any) -> bool:
    """Whether an object is no copy that a join made, so that nothing else stands for it."""
    if isinstance(x, Instance):
        return not x.is_copy
    if isinstance(x, RunTimeList):
        return isinstance(x, UnreadList) or active().store.may_change(x.cell)
    return type(x) in (list, dict) and active().store.may_change(x)


def contains(container: Any, item: Any) -> Bit:
    """Give ``item in container``."""
    if isinstance(container, str | dict | frozenset):
        with errors_at_run_time():
            return static(item, "a key") in container
    if isinstance(container, Instance):
        return special_methods.contains(container, item)
    if isinstance(container, Array):
        return nonzero(
            table.functions[np.max].call([container == as_operand(item)], {"initial": False})
        )
    if isinstance(container, Range) and is_index(item):
        steps, rest = integers.divide(as_index(item) - container.start, container.step)
        within = integers.at_most(0, steps), integers.less(steps, container.count)
        return all_of(integers.equal(rest, 0), *within)
    if isinstance(container, RunTimeList):
        return integers.less(find(container, item), container.now.count)
    return any_of(*(matches(item, member) for member in unpack(container)))


def find(sequence: Any, wanted: Any) -> Int:
    """Give the position of the first item that is equal to a value, or else the length."""
    items = items_of(sequence)
    with variable("a search", 0) as position, variable("a search", False) as found:

        def visit(item: Any) -> None:
            hit = matches(wanted, item)
            found.value, position.value = boolean(hit), position.value + integers.select(hit, 0, 1)

        visit_each(items, visit, going_on=lambda: negate(nonzero(found.value)))
        result: Int = position.value
        return result


def count_matches(sequence: Any, wanted: Any) -> Int:
    with variable("a count", 0) as total:

        def visit(item: Any) -> None:
            total.value += integers.select(matches(wanted, item), 1, 0)

        visit_each(sequence, visit)
        result: Int = total.value
        return result
