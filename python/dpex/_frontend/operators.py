"""Python's operators on traced values, as the syntax walk needs them."""

from __future__ import annotations

import ast
import enum
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from .. import _types
from .._host_calls import is_named_tuple
from . import (
    constants,
    integers,
    lookups,
    numba_rules,
    python_numbers,
    selections,
    special_methods,
    table,
    text,
)
from .arrays import Array
from .builder import Bit, active, all_of, negate
from .checks import Message, blaming, check, errors_at_run_time, fail, refuse
from .control import variable
from .flags import Flags
from .instances import Instance
from .integers import Int, Integer
from .iteration import Items, Range, items_of, unpack, visit_each
from .joins import MismatchError, form_of
from .lists import RunTimeList, note_growth, repeated, require_serial, tracked
from .remainders import note_remainder
from .scalars import as_python, boolean, folded, is_number, narrowed, nonzero, python_type
from .state import Partial
from .structured import Structured
from .ufuncs import call_ufunc
from .values import (
    ArrayProxy,
    as_operand,
    as_unbounded_index,
    class_of,
    default_width,
    describe,
    is_index,
    is_none,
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
        active().spend_on_items(len(x))
        return all(map(is_plain, x))
    plain = int | float | complex | str | bytes | np.generic | np.dtype | type | enum.Enum | range
    return x is None or isinstance(x, plain)


def operate(function: Operator, *operands: Any, in_place: bool = False) -> Any:
    """Apply a unary or binary operator."""
    if any(isinstance(x, Instance) for x in operands):
        return special_methods.operate(function, operands, in_place=in_place)
    if any(map(is_named_tuple, operands)):
        result = special_methods.of_named_tuple(function, operands, in_place=in_place)
        if result is not NotImplemented:
            return result
    if function in (operator.eq, operator.ne) and (same := _equal_objects(*operands)) is not None:
        return boolean(same if function is operator.eq else negate(same))
    message = f"unsupported operand type for {function.__name__}: 'NoneType'"
    were_optional = any(isinstance(x, Partial) for x in operands)
    operands = tuple(folded(present(x, TypeError, message)) for x in operands)
    if any(isinstance(x, Instance) for x in operands):
        return special_methods.operate(function, operands, in_place=in_place)
    if were_optional and any(map(is_named_tuple, operands)):
        if function in (operator.eq, operator.ne):
            message = "comparing a named tuple is not supported where a value may be None"
            refuse(message, "Test it with `is None` first.")
        return operate(function, *operands, in_place=in_place)
    operands = tuple(map(folded, numba_rules.operands_of(function, operands, in_place)))
    if any(isinstance(x, RunTimeList) for x in operands):
        return _on_run_time_lists(function, operands, in_place=in_place)
    if in_place and isinstance(operands[0], list):
        return _grow(function, *operands)
    repeats_list = function is operator.mul and any(type(x) is list for x in operands)
    if all(map(is_plain, operands)) and not (repeats_list and any(map(is_index, operands))):
        result = constants.computed(function, *_with_dtypes_sized(operands))
        if not isinstance(result, np.ndarray):
            return tracked(_narrowed_constant(result, operands))
    if _takes_float64_as_float(*operands):
        operands = operands[0], as_python(operands[1])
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
    if function is operator.mod:
        note_remainder(result, operands[1])
    return tuple(map(folded, result)) if isinstance(result, tuple) else folded(result)


def _takes_float64_as_float(left: Any, right: Any = None) -> bool:
    """Python asks NumPy's float64 first beside a float, its base, but not beside a subclass."""
    is_subclass = python_type(left) is float and class_of(left) is not float
    return is_subclass and class_of(right) is np.float64


def _with_dtypes_sized(operands: tuple[Any, ...]) -> list[Any]:
    """Beside a dtype, ``float`` is one too."""
    sized = any(isinstance(x, np.dtype) for x in operands)
    return [default_width(x) if sized and isinstance(x, type) else x for x in operands]


def _narrowed_constant(result: Any, operands: tuple[Any, ...]) -> Any:
    if type(result) is tuple and all(map(is_number, operands)):
        return tuple(_narrowed_constant(x, operands) for x in result)
    if not isinstance(result, np.inexact):
        return result
    sources = (x.dtype for x in operands if isinstance(x, np.generic))
    with np.errstate(all="ignore"):
        return result.astype(narrowed(result.dtype, *sources))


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


def _on_run_time_lists(function: Operator, operands: tuple[Any, ...], *, in_place: bool) -> Any:
    left, right = operands[0], operands[-1]
    if function is operator.add and in_place and class_of(left) is list:
        if isinstance(left, list):
            return _grow(function, left, right)
        if class_of(right) is not np.ndarray:
            left.extend(right)
            return left
    elif function is operator.add and class_of(left) is class_of(right):
        result = RunTimeList.new(left)
        result.extend(right)
        return result
    elif function is operator.mul and not in_place and int in map(python_type, operands):
        return repeated(*(operands if python_type(right) else operands[::-1]))
    elif isinstance(left, Array) or (isinstance(right, Array) and not in_place):
        return operate(function, *map(as_operand, operands), in_place=in_place)
    refuse(f"this operator is not supported for {' and '.join(map(describe, operands))}")


def _on_sequences(function: Operator, *operands: Any) -> Any:
    if function is operator.mul:
        for items, times in operands, operands[::-1]:
            if isinstance(items, list) and is_index(times):
                return repeated(items, times)
        operands = tuple(
            x if isinstance(x, tuple | list) else static(x, "a count") for x in operands
        )
    elif function is not operator.add or not all(isinstance(x, tuple | list) for x in operands):
        refuse(f"this operator is not supported for {' and '.join(map(describe, operands))}")
    return tracked(constants.computed(function, *operands))


def _grow(function: Operator, items: list[Any], other: Any) -> list[Any]:
    note_growth(items)
    require_changeable(items)
    if function is operator.add and not isinstance(other, Array):
        with blaming(items):
            items.extend(unpack(other))
    else:
        items[:] = unpack(_on_sequences(function, items, other))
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
    if any(isinstance(x, RunTimeList) for x in (left, right)):
        return _equal_lists(left, right) if class_of(left) is class_of(right) else None
    if not (isinstance(left, tuple | list) and isinstance(right, tuple | list)):
        return None
    if isinstance(left, list) != isinstance(right, list) or len(left) != len(right):
        return False
    return all_of(*map(matches, left, right))


def matches(left: Any, right: Any) -> Bit:
    return True if left is right else truth(operate(operator.eq, left, right))


def _equal_lists(left: Any, right: Any) -> Bit:
    if isinstance(left, RunTimeList) and isinstance(right, list):
        left, right = right, left
    ours, theirs = items_of(left), items_of(right)
    with variable("a comparison", boolean(integers.equal(ours.count, theirs.count))) as equal:

        def visit(k: Int) -> None:
            equal.value = boolean(matches(ours.at(k), theirs.at(k)))

        positions = Items(ours.count, lambda k: k, ours.unrolled)
        visit_each(positions, visit, going_on=lambda: nonzero(equal.value))
        return nonzero(equal.value)


def require_changeable(container: list[Any] | dict[Any, Any]) -> None:
    require_serial(container)
    if not active().store.may_change(container):
        refuse(
            f"changing this {type(container).__name__} is not supported: it is in another list, "
            "comes from one of several paths, or is frozen into a module",
            "Change a copy, or use an array.",
        )


def get_item(container: Any, index: Any) -> Any:
    container = present(container, TypeError, "'NoneType' object is not subscriptable")
    if isinstance(container, Array) or (is_number(container) and not python_type(container)):
        return table.functions[operator.getitem].call([container, index], {})
    if isinstance(container, ArrayProxy | Structured):
        return container.get_item(index)
    if isinstance(container, Instance):
        return special_methods.get_item(container, index)
    if isinstance(container, Flags):
        return container.item(index)
    if isinstance(container, Range) and is_index(index):
        at = as_unbounded_index(index)
        within = integers.at_most(-container.count, at), integers.less(at, container.count)
        check(all_of(*within), IndexError, "range object index out of range")
        return container.at(position(at, container.count, 0))
    if isinstance(container, tuple | list) and is_index(index):
        index = as_unbounded_index(index)
        if isinstance(index, Integer) and _alike_numbers(container):
            return _pick(container, index)
    if type(container) in (list, dict) or isinstance(container, tuple | str | range):
        with blaming(container):
            index = static(index, f"an index into this {type_name(container)}")
        with errors_at_run_time():
            item = container[index]
        return tracked(item) if isinstance(index, slice) else item
    if container is None or is_number(container):
        fail(TypeError, "'{}' object is not subscriptable", type_name(container))
    if (entry := table.resolve(container)) is not None and entry.subscripted:
        return entry.call([index], {})
    if isinstance(container, type) and issubclass(container, np.number | np.bool):
        axes = static(index, "an array type's axes")
        with errors_at_run_time():  # `dpex.float64[:]`, whose class was read as NumPy's
            return _types.Number(np.dtype(container))[axes]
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
    return lookups.pick(items, at)


def set_item(container: Any, index: Any, value: Any) -> None:
    message = "object does not support item assignment"
    container = present(container, TypeError, f"'NoneType' {message}")
    if isinstance(container, Array):
        table.functions[operator.setitem].call([container, index, value], {})
    elif isinstance(container, ArrayProxy | Structured):
        container.set_item(index, value)
    elif isinstance(container, Instance):
        special_methods.set_item(container, index, value)
    elif type(container) in (list, dict):
        require_changeable(container)
        with blaming(container):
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
    if isinstance(base, Structured):
        return any(is_view_of(x, field) for field in base.arrays())
    return isinstance(x, Array) and isinstance(base, Array) and x.root.buffer is base.root.buffer
