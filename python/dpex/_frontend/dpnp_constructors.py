"""dpnp's functions that make arrays: NumPy's, with ``device``, ``usm_type`` and ``sycl_queue``."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from typing import Any

from . import maps, residence
from .arrays import Array
from .checks import errors_at_run_time, fail, refuse
from .residence import Residence, Residences
from .scalars import Scalar
from .values import describe, static


def makes_arrays(function: Any) -> bool:
    try:
        return "device" in inspect.signature(function).parameters
    except (TypeError, ValueError):
        return False


def use_default_queue() -> None:
    """Make a call that has no arrays yet run where dpnp makes them."""
    import dpnp

    residences = residence.current()
    if residences and residences.queue is None and not residences.has_other_arrays:
        residences.move_to(dpnp.get_normalized_queue_device())


def _residence(residences: Residences, operands: Any, usm_type: Any, **where: Any) -> Residence:
    import dpnp

    if all(value is not None for value in where.values()):
        with errors_at_run_time():
            other = dpnp.get_normalized_queue_device(device=where["device"])
        if other != where["sycl_queue"]:
            message = "`device` and `sycl_queue` are exclusive keywords, unless they name one queue"
            refuse(message, "Leave one out.")
    inherited = residences.of(operands) or Residence("device")
    usm_type = inherited.usm_type if usm_type is None else usm_type
    with errors_at_run_time():
        dpnp.tensor.validate_usm_type(usm_type, allow_none=False)
        named = any(value is not None for value in where.values())
        queue = dpnp.get_normalized_queue_device(**where) if named else None
    if queue is None:
        use_default_queue()
        return Residence(usm_type, inherited.queue)
    if residences.queue is None:
        residences.move_to(queue)
    return residences.on(queue, usm_type)


def _placed(result: Any, residences: Residences, wanted: Residence, may_copy: bool) -> Any:
    if isinstance(result, tuple):
        return tuple(_placed(item, residences, wanted, may_copy) for item in result)
    if isinstance(result, Array) and (
        residences.is_foreign(result) or residences.of(result) not in (None, wanted)
    ):
        if not may_copy:
            fail(ValueError, "Unable to avoid copy while creating an array as requested.")
        result = maps.copy(result)
    residences.settle(result, wanted)
    return result


def constructor(name: str, of_numpy: Callable[..., Any]) -> Callable[..., Any]:
    """Give dpnp's function. ``of_numpy`` takes a list of arguments and a dict of keywords."""

    def make(*arguments: Any, **keywords: Any) -> Any:
        where = {
            key: static(keywords.pop(key, None), f"`{key}`")
            for key in ("device", "usm_type", "sycl_queue")
        }
        residences = residence.current()
        if residences is None or residences.has_other_arrays:
            if name.endswith("_like"):
                fail(TypeError, "An array must be any of supported type, but got a NumPy array")
            for key in (key for key, value in where.items() if value is not None):
                message = f"the `{key}` argument of `{name}` needs a call on dpnp arrays"
                refuse(message, "Pass dpnp arrays, or leave it out.")
            return of_numpy(arguments, keywords)
        if name.endswith("_like") and arguments and not isinstance(arguments[0], Array | Scalar):
            refuse(f"`{name}` takes a dpnp array, not {describe(arguments[0])}")
        wanted = _residence(residences, [*arguments, *keywords.values()], **where)
        may_copy = static(keywords.get("copy"), "`copy`") is not False
        return _placed(of_numpy(arguments, keywords), residences, wanted, may_copy)

    return make
