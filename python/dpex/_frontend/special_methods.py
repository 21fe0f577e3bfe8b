"""Operators on objects of the user's classes, which call methods such as ``__add__``."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from types import FunctionType
from typing import Any

from .._host_calls import is_named_tuple
from .arrays import Array
from .builder import Bit, negate
from .checks import fail, refuse
from .control import branch
from .instances import Instance, KeyedDict
from .scalars import as_python, boolean, is_number, python_type
from .state import Partial
from .values import class_of, describe, refuse_conversion, static, truth, type_name

_MIRRORED = {"lt": "gt", "gt": "lt", "le": "ge", "ge": "le", "eq": "eq", "ne": "ne"}
# With any of these, NumPy does not simply leave an operation to the object.
_SEEN_BY_NUMPY = ("__len__", "__getitem__", "__array__", "__array_ufunc__", "__array_priority__")


def _try(owner: Any, name: str, *arguments: Any) -> Any:
    if not isinstance(owner, Instance):
        return NotImplemented
    result = owner.special(f"__{name}__", *arguments)
    if result is NotImplemented and name == "ne":
        equal = owner.special("__eq__", *arguments)
        return equal if equal is NotImplemented else boolean(negate(truth(equal)))
    return result


def _as_numpy_passes_it(left: Any, right: Instance) -> Any:
    """Give the operand that an object's reflected method gets, when NumPy's is tried first."""
    if not class_of(left).__module__.startswith("numpy") or isinstance(left, Instance):
        return left
    kind = right.python_class
    if getattr(kind, "__array_ufunc__", NotImplemented) is None:
        return left
    if not is_number(left) or any(hasattr(kind, name) for name in _SEEN_BY_NUMPY):
        refuse(
            f"this operator is not supported for {describe(left)} and {describe(right)}",
            "Put the object and its method on the left, or set its `__array_ufunc__ = None`.",
        )
    return left if python_type(left) else as_python(left)


def operate(function: Callable[..., Any], operands: Sequence[Any], *, in_place: bool) -> Any:
    name = function.__name__.rstrip("_")
    if len(operands) == 1:
        if (result := _try(operands[0], name)) is NotImplemented:
            fail(TypeError, "bad operand type for {}: '{}'", name, type_name(operands[0]))
        return result
    left, right = operands
    for position, x in enumerate(operands):
        if isinstance(x, Partial):
            return _on_both_paths(function, operands, position, in_place=in_place)
    forward, reflected = (left, name, right), (right, _MIRRORED.get(name, f"r{name}"), left)
    if not isinstance(left, Instance):
        attempts = [(*reflected[:2], _as_numpy_passes_it(left, right))]
    elif class_of(left) is class_of(right):
        attempts = [forward, reflected] if name in _MIRRORED else [forward]
    else:
        attempts = [reflected, forward] if _goes_first(*reflected) else [forward, reflected]
    for attempt in [(left, f"i{name}", right)] * in_place + attempts:
        if (result := _try(*attempt)) is not NotImplemented:
            return result
    if not isinstance(right, Instance) and isinstance(left, Instance):
        _as_numpy_passes_it(right, left)  # NumPy's turn would come next
    if name in ("eq", "ne"):
        from .membership import identical  # which is built on the operators

        same = identical(left, right)
        return boolean(same if name == "eq" else negate(same))
    if in_place and class_of(left) is list:
        refuse(f"extending a list by {describe(right)} is not supported")
    if name == "mul" and any(isinstance(x, list | tuple) for x in operands):
        for x in operands:
            refuse_conversion(x, "__index__")
    message = "unsupported operand type(s) for {}: '{}' and '{}'"
    fail(TypeError, message, name, type_name(left), type_name(right))


def of_named_tuple(function: Callable[..., Any], operands: Sequence[Any], *, in_place: bool) -> Any:
    """Inline an operator that a named tuple's class defines. NotImplemented if there is none."""
    from .classes import call_own_method  # which is built on the operators

    name, (left, *rest) = function.__name__.rstrip("_"), operands
    attempts = [(left, f"i{name}", *rest)] * in_place + [(left, name, *rest)]
    if rest and not isinstance(left, Array):
        [right], mirrored = rest, _MIRRORED.get(name, f"r{name}")
        is_own = isinstance(getattr(type(right), f"__{mirrored}__", None), FunctionType)
        is_numpy = is_number(left) and not python_type(left)
        is_base = type(left) is not type(right) and isinstance(right, type(left))
        if is_named_tuple(right) and is_own and is_numpy:
            message = f"this operator is not supported for {describe(left)} and {describe(right)}"
            refuse(message, "Put the named tuple on the left, or convert the number with float().")
        attempts.insert(in_place if is_base else len(attempts), (right, mirrored, left))
    for owner, method, *others in attempts:
        if is_named_tuple(owner):
            result = call_own_method(owner, f"__{method}__", others)
            if result is not NotImplemented:
                return result
    return NotImplemented


def _goes_first(right: Any, name: str, left: Instance) -> bool:
    """Whether the right operand is of a subclass that has its own way."""
    ours, theirs, method = class_of(right), left.python_class, f"__{name}__"
    overrides = getattr(ours, method, None) is not getattr(theirs, method, None)
    return issubclass(ours, theirs) and (name in _MIRRORED or overrides)


def _on_both_paths(
    function: Callable[..., Any], operands: Sequence[Any], position: int, *, in_place: bool
) -> Any:
    def given(value: Any) -> Any:
        changed = [*operands[:position], value, *operands[position + 1 :]]
        return operate(function, changed, in_place=in_place)

    optional = operands[position]
    return branch(optional.present, lambda: given(optional.value), lambda: given(None))


def get_item(owner: Instance, index: Any) -> Any:
    if isinstance(owner, KeyedDict):
        return owner.load(static(index, "a key"))
    if (item := owner.special("__getitem__", index)) is NotImplemented:
        fail(TypeError, "'{}' object is not subscriptable", type_name(owner))
    return item


def set_item(owner: Instance, index: Any, value: Any) -> None:
    if isinstance(owner, KeyedDict):
        owner.store(static(index, "a key"), value)
    elif owner.special("__setitem__", index, value) is NotImplemented:
        fail(TypeError, "'{}' object does not support item assignment", type_name(owner))


def contains(owner: Instance, item: Any) -> Bit:
    if isinstance(owner, KeyedDict):
        return owner.has(static(item, "a key"))
    if (answer := owner.special("__contains__", item)) is NotImplemented:
        refuse(f"`in` is not supported for {describe(owner)}", "Give it `__contains__`.")
    return truth(answer)
