"""``a.device`` and ``device=`` in compiled code, where every array is on the call's device."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from .. import _devices
from .._errors import DeviceError
from .builder import active
from .captures import Inputs, is_on_host
from .checks import refuse
from .values import static


def device_of_arrays(inputs: Inputs) -> Any:
    """Give what the ``device`` of an array is in this call. NumPy's say "cpu"."""
    if inputs.is_frozen:
        return "cpu"
    for leaf in inputs.placing:
        if not is_on_host(leaf):
            return leaf.device
    device = _devices.device(active().target.name)
    return "cpu" if inputs.placing or device.host_accessible else device


def _is_here(given: Any, inputs: Inputs) -> bool:
    if given is None or given == device_of_arrays(inputs):
        return True
    try:
        return not inputs.is_frozen and _devices.device(given).spec == active().target.name
    except (DeviceError, TypeError):
        return False


def without_device(keywords: Mapping[str, Any], inputs: Inputs) -> dict[str, Any]:
    """Give a constructor's other keywords, if its ``device`` is where the call runs."""
    others = dict(keywords)
    if not _is_here(given := static(others.pop("device"), "`device`"), inputs):
        refuse(
            f"making an array on {given!r} is not supported in a call on {active().target.name}",
            "Leave `device` out, or give that of an argument.",
        )
    return others
