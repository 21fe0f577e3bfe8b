"""What the tracer asks when compiled code meets something of dpex.random or numpy.random."""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping, Sequence
from types import FunctionType
from typing import Any

from ..._frontend import calls
from ..._frontend.frames import Frame
from ..._frontend.table import Entry
from .. import _choosing
from .._generator import Generator, default_rng
from . import counters, numpy_objects

type Meaning = Callable[[Sequence[Any], Mapping[str, Any], Frame], Any]


attribute_of = numpy_objects.attribute_of


def meaning_of(callee: Any) -> Meaning | None:
    if callee is Generator or callee is default_rng:
        entry = Entry(f"dpex.random.{callee.__name__}", counters.make)
        return lambda arguments, keywords, _: entry.call(arguments, keywords)
    if isinstance(callee, FunctionType) and callee.__module__ == _choosing.__name__:
        return functools.partial(_inline, callee)
    if isinstance(callee, FunctionType) and callee in vars(Generator).values():
        return functools.partial(counters.call_method, callee.__name__)
    return numpy_objects.meaning_of(callee)


def _inline(
    function: FunctionType, arguments: Sequence[Any], keywords: Mapping[str, Any], frame: Frame
) -> Any:
    closure = calls.read_function(function, frame.scope.inputs)
    return calls.inline(closure, calls.bind(closure, arguments, keywords), frame)
