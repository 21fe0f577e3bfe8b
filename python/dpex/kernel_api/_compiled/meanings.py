"""What the tracer asks when compiled code calls something that may be part of the kernel API."""

from __future__ import annotations

import functools
from collections.abc import Mapping, Sequence
from typing import Any

from ..._frontend import calls
from ..._frontend.attributes import Method
from ..._frontend.builder import active, checking
from ..._frontend.checks import fail, refuse
from ..._frontend.frames import Frame
from ..._frontend.iteration import unpack
from ..._frontend.table import Entry
from ..._frontend.values import definite, type_name
from . import atomics, collectives  # noqa: F401 (they fill the table)
from .calling import Intrinsic, intrinsics, readers
from .decorators import DeviceFunction, Kernel
from .fitting import converted, fit_call
from .launches import launch
from .launching import Event, call_kernel, call_kernel_async, event_on, finished_sycl_event


def meaning_of(callee: Any) -> Intrinsic | None:
    if isinstance(callee, DeviceFunction):
        return functools.partial(_call_device_function, callee)
    if isinstance(callee, Kernel):
        refuse(
            f"the kernel `{callee.py_func.__name__}` is called as a function",
            "Launch it with call_kernel, or make it a device_func.",
        )
    if isinstance(callee, type) and _is_sycl_event(callee):
        return lambda given, named, _: Entry("SyclEvent", finished_sycl_event).call(given, named)
    return intrinsics.get(id(callee))


def attribute_of(owner: Any, name: str) -> Any:
    """Give an attribute of one of the API's objects, or NotImplemented for the usual rules."""
    if name == "wait" and (isinstance(owner, Event) or _is_sycl_event(type(owner))):
        return Method(Entry(name, _wait), owner)
    reader = readers.get(type(owner))
    return NotImplemented if reader is None else reader(owner, name)


def _call_device_function(
    function: DeviceFunction, arguments: Sequence[Any], keywords: Mapping[str, Any], frame: Frame
) -> Any:
    with checking(active().boundscheck or function._options.boundscheck):
        if not function.signatures:
            return calls.call(function.py_func, arguments, keywords, frame)
        closure = calls.read_function(function.py_func, frame.scope.inputs)
        given = calls.bind(closure, arguments, keywords)
        signature, values = fit_call(closure.name, function.signatures, given)
        return converted(signature.result, calls.inline(closure, values, frame))


def _call_kernel(arguments: Sequence[Any], keywords: Mapping[str, Any], frame: Frame) -> None:
    def run(kernel_fn: Any, index_space: Any, *kernel_args: Any) -> None:
        launch(kernel_fn, index_space, kernel_args, frame.scope.inputs, frame)

    Entry("call_kernel", run).call(arguments, keywords)


def _call_kernel_async(arguments: Sequence[Any], keywords: Mapping[str, Any], frame: Frame) -> Any:
    def run(kernel_fn: Any, index_space: Any, dependent_events: Any, *kernel_args: Any) -> Any:
        for event in unpack(dependent_events):
            _wait(definite(event))
        launch(kernel_fn, index_space, kernel_args, frame.scope.inputs, frame)
        return event_on(None), event_on(None)

    return Entry("call_kernel_async", run).call(arguments, keywords)


def _is_sycl_event(kind: type) -> bool:
    return kind.__name__ == "SyclEvent" and kind.__module__.startswith("dpctl.")


def _wait(event: Any) -> None:
    """Compiled code keeps its own launches in order, so only an event from outside needs a wait.

    The code is compiled for that very event, and one that has finished stays so.
    """
    if _is_sycl_event(type(event)):
        event.wait()
    elif not isinstance(event, Event):
        fail(TypeError, "a launch waits for events, not for {}", type_name(event))


intrinsics[id(call_kernel)] = _call_kernel
intrinsics[id(call_kernel_async)] = _call_kernel_async
