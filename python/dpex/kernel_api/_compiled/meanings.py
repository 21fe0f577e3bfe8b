"""What the tracer asks when compiled code calls something that may be part of the kernel API."""

from __future__ import annotations

import functools
from collections.abc import Mapping, Sequence
from typing import Any

from ...frontend import calls, models
from ...frontend.attributes import Method
from ...frontend.builder import active
from ...frontend.calls import Intrinsic
from ...frontend.checks import fail, refuse
from ...frontend.frames import Frame
from ...frontend.iteration import unpack
from ...frontend.table import Entry
from ...frontend.values import definite, type_name
from . import atomics, collectives  # noqa: F401 (they fill the table)
from .calling import intrinsics
from .decorators import DeviceFunction, Kernel
from .launches import checking, launch
from .launching import Event, call_kernel, call_kernel_async, event_on


def meaning_of(callee: Any) -> Intrinsic | None:
    if isinstance(callee, DeviceFunction):
        return Intrinsic(functools.partial(_call_device_function, callee))
    if isinstance(callee, Kernel):
        refuse(
            f"the kernel `{callee.py_func.__name__}` is called as a function",
            "Launch it with call_kernel, or make it a device_func.",
        )
    return intrinsics.get(id(callee))


def _call_device_function(
    function: DeviceFunction, arguments: Sequence[Any], keywords: Mapping[str, Any], frame: Frame
) -> Any:
    with checking(active().boundscheck or function._options.boundscheck):
        return calls.call(function.py_func, arguments, keywords, frame)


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


def _is_sycl_event(x: object) -> bool:
    return type(x).__name__ == "SyclEvent" and type(x).__module__.startswith("dpctl.")


def _wait(event: Any) -> None:
    """Compiled code keeps its own launches in order, so only an event from outside needs a wait.

    The code is compiled for that very event, and one that has finished stays so.
    """
    if _is_sycl_event(event):
        event.wait()
    elif not isinstance(event, Event):
        fail(TypeError, "a launch waits for events, not for {}", type_name(event))


def _of_event(event: Any, name: str) -> Any:
    return Method(Entry(name, _wait), event) if name == "wait" else NotImplemented


intrinsics[id(call_kernel)] = Intrinsic(_call_kernel)
intrinsics[id(call_kernel_async)] = Intrinsic(_call_kernel_async)
models.readers.update(dict.fromkeys((Event, *Event.__subclasses__()), _of_event))
