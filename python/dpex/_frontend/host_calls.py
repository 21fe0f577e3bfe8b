"""Traces `dpex.host_call`. `dpex._host_calls` has its rules, and the other end of its routine."""

from __future__ import annotations

import ast
import functools
from collections.abc import Callable, Mapping, Sequence
from types import CellType, FunctionType, MethodType
from typing import Any, NoReturn

from .._host_calls import Maker, Site, Wanted, is_named_tuple, map_outputs, read_type
from . import integers, maps, text
from .arrays import Array, Shape, allocate
from .attributes import Method
from .builder import IN_MAP, active, recall
from .captures import Inputs
from .checks import errors_at_run_time, fail, refuse, refuse_unless
from .control import branch
from .frames import Closure
from .handles import Handle, object_at
from .integers import Int
from .reach import reached_from
from .routines import call_routine
from .scalars import INT64, DType, as_python, boolean, cast, folded, is_number, narrowed, part_type
from .sharing import may_be_in_a_list
from .source import find_code
from .values import Traced, class_of, definite, describe, is_static, static, type_name


def _constant(value: Any) -> Maker:
    return lambda _: value


def _calling(function: Callable[..., Any], *makers: Maker) -> Maker:
    return lambda operands: function(*[make(operands) for make in makers])


def _packed(*items: Any) -> tuple[Any, ...]:
    return items


def _dict_of(keys: Sequence[Any], values: Sequence[Any]) -> dict[Any, Any]:
    return dict(zip(keys, values, strict=True))


def _function_of(
    code: Any, namespace: dict[str, Any], defaults: dict[str, Any], cells: tuple[CellType, ...]
) -> FunctionType:
    positional = code.co_varnames[: code.co_argcount]
    given = tuple(defaults.pop(name) for name in positional if name in defaults)
    function = FunctionType(code, namespace, None, given, cells)
    function.__kwdefaults__ = defaults
    return function


def _refuse_value(x: Any) -> NoReturn:
    if isinstance(x, Method):
        refuse("`host_call` cannot take a method of this object", "Call it in a lambda.")
    refuse(f"`host_call` cannot take {describe(x)} that compiled code holds", "Pass arrays.")


class _Packer:
    """Turns traced values into a routine's operands, and makers that rebuild them from those.

    A maker outlives the trace, and so holds no traced value.
    """

    def __init__(self) -> None:
        self.operands: list[Any] = []
        self.lent: list[Array] = []
        self.shared: list[Any] = []

    def _share(self, x: Any) -> Maker:
        self.shared.append(x)
        return _constant(x)

    def add(self, x: Any) -> Maker:
        x = folded(definite(x))
        if type(x) is dict:
            return _calling(_dict_of, _constant(tuple(x)), self.add(tuple(x.values())))
        if type(x) in (tuple, list) or is_named_tuple(x):
            rebuild = getattr(type(x), "_make", type(x))
            return _calling(rebuild, _calling(_packed, *map(self.add, x)))
        if isinstance(x, Array):
            recipe = self._recipe(x)
            self.operands.append(cast(boolean(x.writable), INT64))
            self.lent.append(x)
            return lambda operands: operands.borrow(recipe)
        if is_static(x):
            return self._share(x)
        if is_number(x) or isinstance(x, text.Text):
            recipe = self._recipe(x)
            return lambda operands: operands.read(recipe)
        if isinstance(x, Handle):
            return _calling(object_at, self.add(x.address))
        if isinstance(x, Method) and isinstance(x.receiver, Handle):
            return _calling(getattr, self.add(x.receiver), _constant(x.function.name))
        if isinstance(x, slice):
            return _calling(slice, *map(self.add, (x.start, x.stop, x.step)))
        if isinstance(x, Closure):
            return self._closure(x)
        if isinstance(x, Traced) and (real := x.as_constant()) is not NotImplemented:
            return self._share(real)
        if isinstance(x, Method) and callable(x.function) and _is_shared(x.receiver):
            return self._share(MethodType(x.function, x.receiver))
        _refuse_value(x)

    def _recipe(self, x: Any) -> Any:
        recipe = text.Recipe("tuple", [x], later=False)
        if recipe.unprintable:
            _refuse_value(x)
        self.operands += recipe.operands
        return recipe.tree[1]

    def _closure(self, closure: Closure) -> Maker:
        """Make a real function of a ``def`` or a ``lambda`` in compiled code."""
        outer = closure.scope.function
        code = find_code(outer, closure.source, closure.definition)
        assigns = any(isinstance(node, ast.Nonlocal) for node in ast.walk(closure.definition))
        if code is None or assigns:
            remedy = "Define it outside the compiled function, and return values through `out`."
            refuse(f"`host_call` cannot take `{closure.name}`, which has `nonlocal`", remedy)
        real_cells = dict(zip(outer.__code__.co_freevars, outer.__closure__ or (), strict=True))

        def cell(name: str) -> Maker:
            if closure.scope.find(name) is None:
                return self._share(real_cells[name])
            value = closure.scope.load(ast.Name(name))
            if not _is_shared(value):
                message = f"`{closure.name}` runs in Python, and cannot reach `{name}`"
                refuse(f"{message}, which is {describe(value)}", "Pass it as an argument.")
            return _calling(CellType, self.add(value))

        make = functools.partial(_function_of, code, outer.__globals__)
        # One with empty cells leads to the same globals.
        self.shared.append(make({}, tuple(CellType() for _ in code.co_freevars)))
        return _calling(
            make, self.add(closure.defaults), _calling(_packed, *map(cell, code.co_freevars))
        )

    def want(self, out: Any) -> Maker:
        if isinstance(out, tuple):
            return _calling(_packed, *map(self.want, out))
        if isinstance(out, Array):
            return _calling(functools.partial(Wanted, out.dtype), self.add(out.shape))
        return _constant(out)


def _is_shared(x: Any) -> bool:
    """Whether Python may be given a value outside the rules for arguments, as no copy can show."""
    if isinstance(x, tuple):
        return all(map(_is_shared, x))
    return (
        is_number(x)
        or isinstance(x, Closure | Handle)
        or (is_static(x) and type(x) not in (list, dict))
    )


def _read_output(x: Any) -> Array | Wanted | None:
    x = definite(x)
    if isinstance(x, Array):
        x.require_writable("output array")
    if x is None or isinstance(x, Array):
        return x
    given = class_of(x) if is_number(x) else static(x, "`out`")
    with errors_at_run_time():
        wanted = read_type(given)
    part_type(wanted.dtype)
    if wanted.number in (float, complex):
        return Wanted(narrowed(wanted.dtype), (), wanted.number)
    return wanted


def _receive(shape: Shape, dtype: DType) -> Array:
    array = allocate(shape, dtype)
    call_routine("python", "array", array)
    return array


def _size(axis: int) -> Int:
    return integers.maximum(call_routine("python", "size", axis), 0)


def _take_back(array: Array) -> None:
    written = integers.unequal(call_routine("python", "written"), 0)
    if may_be_in_a_list(array):
        message = "the function of `host_call` changed an array that may be in a list"
        branch(written, lambda: refuse_unless(False, message, "Pass it a copy."))
    elif array.writable is not False:
        branch(written, lambda: maps.assign(array, _receive(array.shape, array.dtype)))


def _deliver(out: Array | Wanted) -> Any:
    if isinstance(out, Array):
        maps.assign(out, _receive(out.shape, out.dtype))
        return out
    result = _receive(tuple(map(_size, range(len(out.shape)))), out.dtype)
    if out.number is None:
        return result
    return result.load(()) if out.number is out.dtype.type else as_python(result.load(()))


def trace_call(arguments: Sequence[Any], keywords: Mapping[str, Any], inputs: Inputs) -> Any:
    if recall(IN_MAP) or active().item is not None:
        remedy = "Python runs one call at a time. Use range, or `dpex.overload`."
        refuse("`host_call` is not supported inside a parallel loop or a kernel", remedy)
    if not arguments:
        fail(TypeError, "host_call() missing 1 required positional argument: 'function'")
    function, named = definite(arguments[0]), dict(keywords)
    if not (callable(function) or isinstance(function, Closure | Method)):
        fail(TypeError, "'{}' object is not callable", type_name(function))
    out, packer = map_outputs(_read_output, named.pop("out", None)), _Packer()
    makers = packer.add(function), packer.add((tuple(arguments[1:]), named)), packer.want(out)
    inputs.outside.reached |= dict.fromkeys(map(id, reached_from(packer.shared)), active().location)
    site = Site(_calling(_packed, *makers))
    key = inputs._hidden_argument("attribute", site, "key", site.key)
    call_routine("python", "call", key, *packer.operands)
    for array in packer.lent:
        _take_back(array)
    return map_outputs(_deliver, out)
