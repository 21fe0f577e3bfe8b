"""An operation, and the compiled functions whose whole body it is."""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping, Sequence
from types import FunctionType
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from .. import _runtime, _tracer_import
from .._errors import CompileError
from .._jit import Function
from .._runtime import Device, ndarray
from .._target import Options
from .forms import ALWAYS_PASSED, Form, Splitter, join, name_values

if TYPE_CHECKING:
    from .._frontend.captures import Inputs
    from .._frontend.frames import Frame

type Meaning = Callable[[Sequence[Any], Mapping[str, Any], Frame], Any]

# Constants, and the lengths of lists, make forms without end.
_MAX_FORMS = 256
# To these a list of arrays is not the same as their stack.
_READERS_OF_LISTS = (
    *(np.block, np.histogramdd, np.linalg.multi_dot),
    *(np.select, np.choose, np.piecewise),
)


class _Compiled(Function):
    """Nothing can pass ``default_float`` to an operator, so the device decides it."""

    def _specialize(
        self,
        arguments: tuple[Any, ...],
        leaves: list[_runtime.Leaf],
        device: Device,
        alias_groups: list[int | None],
    ) -> _runtime.Specialization:
        if device.has_float64:
            return super()._specialize(arguments, leaves, device, alias_groups)
        narrow = Function(self.py_func, Options(default_float="float32"))
        try:
            return narrow._specialize(arguments, leaves, device, alias_groups)
        except CompileError as error:
            if "needs float64" not in str(error):
                raise
        raise CompileError(
            f"`{self.py_func.__name__}` needs float64 here, which {device.spec} lacks. Convert its "
            "operands to float32, NumPy's scalars too, and ask for no wider result."
        )


def _operation() -> None:
    raise TypeError("an operation runs only when compiled")


@functools.cache
def _anchor(device: Device) -> ndarray:
    """Give an empty array, which sends a call that has no other to its device."""
    return _runtime.allocate(device, np.dtype(bool), (0,))


class Operation:
    """Something that the tracer can do, callable on real arguments.

    Attributes
    ----------
    flat
        By their number, the compiled function for positional arguments that are all passed.
    """

    def __init__(self, name: str, meaning: Meaning, *, keeps_lists: bool = False) -> None:
        self._name, self._meaning, self._keeps_lists = name, meaning, keeps_lists
        self._compiled = functools.lru_cache(_MAX_FORMS)(self._compile)
        self.flat = functools.cache(lambda count: self._compile(Form(tuple(range(count))), False))

    def run(self, args: Sequence[Any], kwargs: Mapping[str, Any], leader: Any) -> Any:
        """Run where the arrays are. ``leader`` is one of them."""
        if not kwargs and ALWAYS_PASSED.issuperset(map(type, args)):
            return self.flat(len(args))(*args)
        converts = type(leader) is ndarray and not self._keeps_lists
        splitter = Splitter(leader.device if converts else None)
        return self._compiled(splitter.split(args, kwargs), False)(*splitter.values)

    def run_on(self, device: Device, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
        splitter = Splitter(None if self._keeps_lists else device)
        compiled = self._compiled(splitter.split(args, kwargs), True)
        return compiled(*splitter.values, _anchor(device))

    def _compile(self, form: Form, anchored: bool) -> Function:
        _tracer_import.finish()
        from .._frontend.trace import StandIn

        names = (*name_values(form), *["device"] * anchored)
        code = _operation.__code__.replace(
            co_name=self._name,
            co_qualname=self._name,
            co_argcount=len(names),
            co_nlocals=len(names),
            co_varnames=names,
        )
        function = FunctionType(code, globals())
        trace = functools.partial(self._trace, form)
        vars(function)["_stand_in"] = StandIn(
            cast(FunctionType, _operation), trace, is_quoted=False
        )
        return _Compiled(function, Options())

    def _trace(self, form: Form, values: Sequence[Any], inputs: Inputs) -> Any:
        from .._frontend import calls
        from .._frontend.builder import active
        from .._frontend.frames import Frame

        # A float may be needed too, as in `norm(a, ord=inf)`, which a program has as a constant.
        numbers = (x for x in inputs.slots if inputs.leaves[x.leaf or 0].kind == "scalar")
        active().pinnable.update(numbers)
        frame = Frame(calls.read_function(_operation, inputs, bound=True), None)  # type: ignore[arg-type]
        try:
            return self._meaning(*join(form, values), frame)
        finally:
            frame.close()


@functools.cache
def of_function(target: Any) -> Operation:
    """Give the call of a function, or for None that of the first argument."""

    def meaning(args: Sequence[Any], kwargs: Mapping[str, Any], frame: Frame) -> Any:
        from .._frontend import calls

        callee, *rest = args if target is None else (target, *args)
        return calls.call(callee, rest, kwargs, frame)

    name = getattr(target, "__name__", "function")
    return Operation(name, meaning, keeps_lists=target in _READERS_OF_LISTS)


@functools.cache
def of_method(name: str, owner: Any = None) -> Operation:
    """Give the call of a method of ``owner``, or else of the first argument."""

    def meaning(args: Sequence[Any], kwargs: Mapping[str, Any], frame: Frame) -> Any:
        from .._frontend import calls

        receiver, *rest = args if owner is None else (owner, *args)
        return calls.call(calls.read_attribute(receiver, name, frame), rest, kwargs, frame)

    return Operation(name if owner is None else f"{owner.__name__}_{name}", meaning)


def of_operator(function: Callable[..., Any], *, in_place: bool = False) -> Operation:
    def meaning(args: Sequence[Any], _: Mapping[str, Any], __: Frame) -> Any:
        from .._frontend import operators

        return operators.operate(function, *args, in_place=in_place)

    return Operation(("i" if in_place else "") + function.__name__.rstrip("_"), meaning)


def of_subscript(container: Callable[[Any], Any] = lambda x: x) -> Operation:
    """Give ``container(a)[index]`` for two arguments, and the assignment to that for three."""

    def meaning(args: Sequence[Any], _: Mapping[str, Any], __: Frame) -> Any:
        from .._frontend import operators

        access = operators.get_item if len(args) == 2 else operators.set_item
        return access(container(args[0]), *args[1:])

    return Operation("subscript", meaning)
