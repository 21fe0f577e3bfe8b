"""A launch from Python is a call of a compiled function whose whole body is that launch."""

from __future__ import annotations

import inspect
import re
from collections.abc import Sequence
from types import FunctionType
from typing import TYPE_CHECKING, Any, NamedTuple

from ... import _tracer_import

if TYPE_CHECKING:
    from ..._frontend.captures import Inputs
    from .decorators import Kernel


class Form(NamedTuple):
    """What tells one launcher of a kernel from another."""

    rank: int
    grouped: bool
    argument_count: int
    implicit: bool = False  # written `kernel[space](...)`, which seldom has an item


def takes_item(function: FunctionType, count: int, *, implicit: bool = False) -> bool:
    """Tell from the number of arguments whether the first parameter is the item."""
    code = function.__code__
    required = code.co_argcount - len(function.__defaults__ or ())
    endless = bool(code.co_flags & inspect.CO_VARARGS)
    annotation = function.__annotations__.get(code.co_varnames[0]) if code.co_argcount else None
    declared = re.search(r"\b(Nd)?Item\b", str(annotation)) is not None
    choices = (True,) if declared else (False, True) if implicit else (True, False)
    for choice in choices:
        if required <= count + choice and (endless or count + choice <= code.co_argcount):
            return choice
    parameters = ", ".join(code.co_varnames[: code.co_argcount])
    raise TypeError(
        f"the kernel {function.__name__}({parameters}) cannot be launched with {count} "
        f"argument{'' if count == 1 else 's'}. The launch itself passes the item, if there is one."
    )


def _template() -> None:
    raise TypeError("a kernel's launcher runs only when compiled")


def launch_function(kernel: Kernel, form: Form) -> FunctionType:
    """Make a function that the tracer reads as one launch of a kernel.

    Its parameters are the global sizes, then any local sizes, then the kernel's own after the item.
    """
    _tracer_import.finish()
    from ..._frontend.trace import StandIn

    function = kernel.py_func
    code = function.__code__
    with_item = takes_item(function, form.argument_count, implicit=form.implicit)
    own = list(code.co_varnames[with_item : code.co_argcount][: form.argument_count])
    own += [f"argument{k}" for k in range(len(own), form.argument_count)]
    kinds = ("global", "local") if form.grouped else ("global",)
    sizes = [f"{kind}_size{axis}" for kind in kinds for axis in range(form.rank)]
    while not set(own).isdisjoint(sizes):
        sizes = [f"{name}_" for name in sizes]
    names = (*sizes, *own)

    def run(values: Sequence[Any], inputs: Inputs) -> None:
        from .launches import launch_from_python

        launch_from_python(kernel, form, values, inputs)

    launcher = FunctionType(
        _template.__code__.replace(
            co_name=code.co_name,
            co_qualname=code.co_qualname,
            co_argcount=len(names),
            co_nlocals=len(names),
            co_varnames=names,
        ),
        globals(),
    )
    vars(launcher).update(_stand_in=StandIn(function, run), _form=form)
    return launcher
