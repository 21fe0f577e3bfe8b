"""Python's operators on traced values, as the syntax walk needs them."""

# ruff: noqa: RET503 (ruff cannot see that `refuse` and `fail` never return)

from __future__ import annotations

import ast
import enum
import functools
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from . import integers, python_numbers, selections, table, text
from .arrays import Array
from .builder import Bit, active, all_of, any_of, negate
from .checks import Message, check, errors_at_run_time, fail, refuse
from .integers import Integer
from .ir import origins
from .iteration import Range, unpack
from .joins import MismatchError, form_of
from .scalars import boolean, folded, is_number, nonzero, python_type, select
from .state import Partial
from .ufuncs import call_ufunc
from .values import (
    ArrayProxy,
    as_index,
    as_operand,
    class_of,
    describe,
    is_index,
    is_none,
    is_static,
    static,
    truth,
    type_name,
)
from .views import position

type Operator = Callable[..., Any]

# The syntax, Python's function, and NumPy's.
_OPERATORS: list[tuple[type[ast.AST] | None, Operator, np.ufunc]] = [
    (ast.Add, operator.add, np.add),
    (ast.Sub, operator.sub, np.subtract),
    (ast.Mult, operator.mul, np.multiply),
    (ast.Div, operator.truediv, np.divide),
    (ast.FloorDiv, operator.floordiv, np.floor_divide),
    (ast.Mod, operator.mod, np.remainder),
    (ast.Pow, operator.pow, np.power),
    (ast.MatMult, operator.matmul, np.matmul),
    (ast.LShift, operator.lshift, np.left_shift),
    (ast.RShift, operator.rshift, np.right_shift),
    (ast.BitAnd, operator.and_, np.bitwise_and),
    (ast.BitOr, operator.or_, np.bitwise_or),
    (ast.BitXor, operator.xor, np.bitwise_xor),
    (ast.Lt, operator.lt, np.less),
    (ast.LtE, operator.le, np.less_equal),
    (ast.Gt, operator.gt, np.greater),
    (ast.GtE, operator.ge, np.greater_equal),
    (ast.Eq, operator.eq, np.equal),
    (ast.NotEq, operator.ne, np.not_equal),
    (ast.USub, operator.neg, np.negative),
    (ast.UAdd, operator.pos, np.positive),
    (ast.Invert, operator.invert, np.invert),
    (None, divmod, np.divmod),
    (None, abs, np.absolute),
]
FUNCTIONS = {syntax: function for syntax, function, _ in _OPERATORS}
UFUNCS = {function: ufunc for _, function, ufunc in _OPERATORS}


def present(x: Any, exception: type[Exception], message: str) -> Any:
    """Give a value that may be None at run time, in a place where None is an error."""
    if isinstance(x, Partial):
        check(x.present, exception, "{}", message)
        return x.value
    return x


def is_plain(x: Any) -> bool:
    """Whether Python can work on a value now, running none of the user's code."""
    if type(x) in (tuple, list):
        return all(map(is_plain, x))
    plain = int | float | complex | str | bytes | np.generic | np.dtype | type | enum.Enum | range
    return x is None or isinstance(x, plain)


def tracked(x: Any) -> Any:
    """Let compiled code change a list or dict that it has just made."""
    return active().store.track(x) if type(x) in (list, dict) else x


def operate(function: Operator, *operands: Any, in_place: bool = False) -> Any:
    """Apply a unary or binary operator."""
    if function in (operator.eq, operator.ne) and (same := _equal_objects(*operands)) is not None:
        return boolean(same if function is operator.eq else negate(same))
    message = f"unsupported operand type for {function.__name__}: 'NoneType'"
    operands = tuple(folded(present(x, TypeError, message)) for x in operands)
    if in_place and isinstance(operands[0], list):
        return _grow(function, *operands)
    if all(map(is_plain, operands)):
        with errors_at_run_time():
            result = function(*operands)
        if not isinstance(result, np.ndarray):
            return tracked(result)
    if function is operator.mod and isinstance(operands[0], str):
        return text.interpolated(*operands)
    if function is operator.add and all(isinstance(x, str | Message) for x in operands):
        return text.joined(operands)
    if all(map(python_type, operands)) and function is not operator.matmul:
        apply: Operator = python_numbers.unary if len(operands) == 1 else python_numbers.binary
        return apply(function, *operands)
    sequences = [x for x in operands if isinstance(x, tuple | list)]
    if sequences and not any(isinstance(x, Array) for x in operands):
        return _on_sequences(function, *operands)
    if any(x is None for x in operands) and function not in (operator.eq, operator.ne):
        fail(TypeError, "{}", message)
    if not all(is_number(x) or isinstance(x, Array | tuple | list) for x in operands):
        refuse(f"this operator is not supported for {' and '.join(map(describe, operands))}")
    out = operands[0] if in_place and isinstance(operands[0], Array) else None
    result = _on_arrays(function, [as_operand(x) for x in operands], out)
    return tuple(map(folded, result)) if isinstance(result, tuple) else folded(result)


def update_item(function: Operator, container: Any, item: Any, operand: Any) -> Any:
    """Apply an augmented operator to an item, which is then stored back."""
    copied = isinstance(container, Array) and not is_view_of(item, container)
    if copied and selections.is_selection(item):
        # Nothing else sees that copy. Left as it is, it need never be made.
        result = operate(function, item, operand)
        if result.shape == item.shape and np.can_cast(result.dtype, item.dtype, "same_kind"):
            return result
    return operate(function, item, operand, in_place=True)


def _on_arrays(function: Operator, operands: list[Any], out: Array | None) -> Any:
    if function is operator.matmul:
        if all(map(is_number, operands)):
            message = "unsupported operand type(s) for @: '{}' and '{}'"
            fail(TypeError, message, *map(type_name, operands))
        return table.functions[np.matmul].call(operands, {} if out is None else {"out": out})
    if function is operator.pow:
        base, exponent = operands
        if isinstance(base, Array) and type(exponent) is int and exponent == 2:
            return call_ufunc(np.square, base, out=out)
        if is_number(base) and is_number(exponent):
            return python_numbers.scalar_power(base, exponent)
    return call_ufunc(UFUNCS[function], *operands, out=out)


def _on_sequences(function: Operator, *operands: Any) -> Any:
    if function is operator.mul:
        operands = tuple(
            x if isinstance(x, tuple | list) else static(x, "a count") for x in operands
        )
    elif function is not operator.add or not all(isinstance(x, tuple | list) for x in operands):
        refuse(f"this operator is not supported for {' and '.join(map(describe, operands))}")
    with errors_at_run_time():
        return tracked(function(*operands))


def _grow(function: Operator, items: list[Any], other: Any) -> list[Any]:
    require_changeable(items)
    if function is operator.add and not isinstance(other, Array):
        items.extend(unpack(other))
    else:
        items[:] = _on_sequences(function, items, other)
    return items


def _equal_objects(left: Any, right: Any) -> Bit | None:
    """Decide ``==`` where it is not a comparison of numbers or arrays."""
    if any(isinstance(x, Array) for x in (left, right)):
        return None
    for x, other in (left, right), (right, left):
        if isinstance(x, Partial):
            if other is None or isinstance(other, Partial | tuple | list):
                return is_none(x) if other is None else None
            return all_of(x.present, truth(operate(operator.eq, x.value, other)))
        if is_number(x) and (other is None or isinstance(other, str)):
            return False
    if not (isinstance(left, tuple | list) and isinstance(right, tuple | list)):
        return None
    if isinstance(left, list) != isinstance(right, list) or len(left) != len(right):
        return False
    return all_of(*map(_matches, left, right))


def _matches(left: Any, right: Any) -> Bit:
    return True if left is right else truth(operate(operator.eq, left, right))


def identical(left: Any, right: Any) -> Bit:
    """Give ``left is right``."""
    left, right = folded(left), folded(right)
    if left is None or right is None:
        return is_none(right if left is None else left)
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
    elif not any(isinstance(x, Partial) for x in (left, right)):
        if class_of(left) is not class_of(right):
            return False
        if is_static(left) and is_static(right) and not isinstance(left, list | dict | tuple):
            return False
    refuse(f"`is` between {describe(left)} and {describe(right)} is not supported")


def contains(container: Any, item: Any) -> Bit:
    """Give ``item in container``."""
    if isinstance(container, str | dict | frozenset):
        with errors_at_run_time():
            return static(item, "a key") in container
    if isinstance(container, Array):
        return nonzero(
            table.functions[np.max].call([container == as_operand(item)], {"initial": False})
        )
    if isinstance(container, Range) and is_index(item):
        steps, rest = integers.divide(as_index(item) - container.start, container.step)
        within = integers.at_most(0, steps), integers.less(steps, container.count)
        return all_of(integers.equal(rest, 0), *within)
    return any_of(*(_matches(item, member) for member in unpack(container)))


def require_changeable(container: list[Any] | dict[Any, Any]) -> None:
    if not active().store.may_change(container):
        refuse(
            f"changing this {type(container).__name__} is not supported: it comes from outside "
            "the compiled function, or from one of several paths",
            "Change a copy, or use an array.",
        )


def get_item(container: Any, index: Any) -> Any:
    container = present(container, TypeError, "'NoneType' object is not subscriptable")
    if isinstance(container, Array) or (is_number(container) and not python_type(container)):
        return table.functions[operator.getitem].call([container, index], {})
    if isinstance(container, ArrayProxy):
        return container.get_item(index)
    if isinstance(container, Range) and is_index(index):
        at = as_index(index)
        within = integers.at_most(-container.count, at), integers.less(at, container.count)
        check(all_of(*within), IndexError, "range object index out of range")
        return container.at(position(at, container.count, 0))
    if isinstance(container, tuple | list) and is_index(index):
        index = as_index(index)
        if isinstance(index, Integer) and _alike_numbers(container):
            return _pick(container, index)
    if type(container) in (list, dict) or isinstance(container, tuple | str | range):
        index = static(index, f"an index into this {type_name(container)}")
        with errors_at_run_time():
            item = container[index]
        return tracked(item) if isinstance(index, slice) else item
    if container is None or is_number(container):
        fail(TypeError, "'{}' object is not subscriptable", type_name(container))
    if (entry := table.resolve(container)) is not None and entry.subscripted:
        return entry.call([index], {})
    refuse(f"indexing {describe(container)} is not supported")


def _alike_numbers(items: tuple[Any, ...] | list[Any]) -> bool:
    if not all(map(is_number, items)) or len({class_of(x) for x in items}) != 1:
        return False
    try:
        form_of(items)
    except MismatchError:
        return False
    return True


def _pick(items: tuple[Any, ...] | list[Any], index: Integer) -> Any:
    within = all_of(integers.at_most(-len(items), index), integers.less(index, len(items)))
    check(within, IndexError, "{} index out of range", type(items).__name__)
    at = integers.select(integers.less(index, 0), index + len(items), index)
    return functools.reduce(
        lambda rest, k: select(integers.equal(at, k), items[k], rest),
        range(1, len(items)),
        items[0],
    )


def set_item(container: Any, index: Any, value: Any) -> None:
    message = "object does not support item assignment"
    container = present(container, TypeError, f"'NoneType' {message}")
    if isinstance(container, Array):
        table.functions[operator.setitem].call([container, index, value], {})
    elif isinstance(container, ArrayProxy):
        container.set_item(index, value)
    elif type(container) in (list, dict):
        require_changeable(container)
        index = static(index, f"an index into this {type_name(container)}")
        value = unpack(value) if isinstance(index, slice) else value
        with errors_at_run_time():
            container[index] = value
    elif container is None or is_number(container) or isinstance(container, tuple | str | Message):
        fail(TypeError, "'{}' {}", type_name(container), message)
    else:
        refuse(f"assigning to an item of {describe(container)} is not supported")


def is_view_of(x: Any, base: Any) -> bool:
    """Whether updating ``x`` in place has already changed ``base``."""
    return isinstance(x, Array) and isinstance(base, Array) and x.root.buffer is base.root.buffer
