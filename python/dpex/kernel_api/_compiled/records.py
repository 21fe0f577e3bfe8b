"""What a kernel sees of its arguments."""

from __future__ import annotations

import dataclasses
import enum
import inspect
from dataclasses import dataclass
from types import FunctionType
from typing import Any, NoReturn

import numpy as np

from ..._errors import UnsupportedKernelArgumentError
from ..._frontend.arrays import Array
from ..._frontend.attributes import Method, Property, as_instance, get_attribute
from ..._frontend.builder import active
from ..._frontend.captures import Inputs
from ..._frontend.checks import fail
from ..._frontend.instances import Instance
from ..._frontend.iteration import unpack
from ..._frontend.lists import RunTimeList
from ..._frontend.scalars import is_number
from ..._frontend.values import Traced, class_of, definite, describe
from .._memory import LocalAccessor
from .arguments import Fields, LocalRequest, is_container, rebuild
from .calling import readers
from .memory import local_array
from .work_items import current


@dataclass(frozen=True, eq=False)
class Record(Traced):
    """An instance of a dataclass, whose fields cannot be assigned."""

    kind: type
    values: dict[str, Any]
    inputs: Inputs

    @property
    def python_class(self) -> type:  # type: ignore[override]
        return self.kind


def _attribute(record: Record, name: str) -> Any:
    if name in record.values:
        return record.values[name]
    if not hasattr(record.kind, name):
        message = "'{}' object has no field '{}'. A kernel is given only the fields of a dataclass."
        fail(AttributeError, message, record.kind.__name__, name)
    found = inspect.getattr_static(record.kind, name)
    value = record.inputs.attribute(record.kind, name)
    if isinstance(found, property):
        return Property(found.fget)
    return Method(found, record) if isinstance(found, FunctionType) else value


readers[Record] = _attribute


def refuse_argument(message: str, remedy: str = "") -> NoReturn:
    raise UnsupportedKernelArgumentError(active().location.report(message, remedy))


def receive(value: Any, name: str, inputs: Inputs) -> Any:
    """Give what the work-item sees of an argument. Containers are copied, and so cannot change."""
    value = definite(value)
    if isinstance(value, LocalAccessor | LocalRequest):
        if current("LocalAccessor").group_body is None:
            refuse_argument(
                f"{name} is a LocalAccessor, but a Range has no work-groups", "Use an NdRange."
            )
        return local_array(value.shape, value.dtype)
    if isinstance(value, Fields):
        return Record(value.kind, receive(value.values, name, inputs), inputs)
    if isinstance(value := as_instance(value, inputs), Instance) and dataclasses.is_dataclass(
        kind := value.python_class
    ):
        fields = {f.name: get_attribute(value, f.name, inputs) for f in dataclasses.fields(kind)}
        return receive(Fields(kind, fields), name, inputs)
    if class_of(value).__module__.startswith(("dpex.random", "numpy.random")):
        return value  # a draw says which generators a kernel may use
    if isinstance(value, RunTimeList):
        value = unpack(value)
    if is_container(value):
        return rebuild(value, lambda item: receive(item, name, inputs))
    constant = value is None or isinstance(value, np.dtype | enum.Enum | str) or callable(value)
    if not (constant or is_number(value) or isinstance(value, Array)):
        refuse_argument(
            f"a kernel cannot take {describe(value)}, which is given as {name}",
            "It takes arrays, numbers and LocalAccessors, and tuples and dataclasses of them.",
        )
    return value
