"""Reads an attribute of a traced value, or of an object from outside."""

from __future__ import annotations

import enum
import inspect
from dataclasses import dataclass
from types import FunctionType, MemberDescriptorType, ModuleType
from typing import Any

import numpy as np

from .._jit import Function
from . import classes, dpnp_constructors, placing, residence, table
from .arrays import Array
from .captures import Inputs
from .checks import errors_at_run_time, fail, refuse
from .flags import Flags
from .instances import Instance
from .iteration import Range
from .lists import RunTimeList, note_growth
from .operators import present
from .outside import has_instances
from .scalars import as_python, cast, dtype_of, folded, is_number, python_type
from .structured import Structured
from .subclasses import overrides
from .values import Method, Traced, class_of, describe, is_static, is_tuple, type_name

__all__ = ["IMMUTABLE", "Method", "Property", "as_instance", "get_attribute", "has_attribute"]

# Objects that cannot change, so that nothing read from them needs a guard.
IMMUTABLE = (np.dtype, np.finfo, np.iinfo, np.ufunc, str, bytes, range, enum.Enum)


@dataclass(frozen=True, eq=False)
class Property:
    """Tells the caller to inline a property's function."""

    getter: Any


def get_attribute(owner: Any, name: str, inputs: Inputs) -> Any:
    owner = present(owner, AttributeError, f"'NoneType' object has no attribute '{name}'")
    owner = as_instance(owner, inputs)
    if isinstance(owner, Instance | classes.Super):
        return classes.read(owner, name)
    if isinstance(owner, Structured):
        return owner.attribute(name)
    if isinstance(owner, ModuleType):
        mirrored = table.mirrored(owner, name)
        return _of_object(owner, name, inputs) if mirrored is None else mirrored
    if isinstance(owner, np.ufunc) and name in table.ufunc_methods:
        return Method(table.ufunc_methods[name], owner)
    if isinstance(owner, IMMUTABLE) or residence.is_handle(owner):
        with errors_at_run_time():
            return getattr(owner, name)
    if overrides(owner, name):
        if is_tuple(owner) and name not in getattr(owner, "__dict__", ()):
            return classes.read_of_named_tuple(owner, name)
        message = f"the attribute `{name}` of {describe(owner)} is not supported"
        refuse(message, "Read it outside the function.")
    if residences := _residences_for(owner, name):
        return residences.attribute(owner, name)
    if name in ("asnumpy", "get_array", "to_device") and residence.is_dpnp_array(owner):
        refuse(f"`dpnp.ndarray.{name}` is not supported", "Call it outside the function.")
    if name in ("astype", "copy") and residence.is_dpnp_array(owner):
        of_numpy = table.methods[name]
        placed = dpnp_constructors.constructor(name, of_numpy.call)
        return Method(table.Entry(of_numpy.name, placed), owner)
    if name == "device" and isinstance(owner, Array):
        return placing.device_of_arrays(inputs)
    if owner is not None and is_static(owner) and not _is_builtin(owner):
        return _of_object(owner, name, inputs)
    if isinstance(owner, Flags):
        return owner.attribute(name)
    if isinstance(owner, Array) and name == "flags":
        return Flags(owner)
    if isinstance(owner, RunTimeList) and name in owner.METHODS:
        return Method(table.Entry(name, getattr(type(owner), name)), owner)
    if not hasattr(class_of(owner), name):
        fail(AttributeError, "'{}' object has no attribute '{}'", type_name(owner), name)
    if isinstance(owner, Array) or (is_number(owner) and not python_type(owner)):
        return _of_array(owner, name)
    if name in getattr(owner, "_fields", ()) or (
        isinstance(owner, slice | Range) and name in ("start", "stop", "step")
    ):
        return getattr(owner, name)
    if python_type(owner) and name in ("real", "imag"):
        whole = dtype_of(owner).kind in "bi"
        number = cast(owner, np.dtype(int) if whole else dtype_of(owner))
        return as_python(getattr(number, name))
    if hasattr(type(owner), "n_sequence_fields") and name in owner.__match_args__:
        return getattr(owner, name)  # as of `sys.float_info`
    if hasattr(type(owner), "_make") and not hasattr(tuple, name):
        return classes.read_of_named_tuple(owner, name)
    if type(owner) is list and name in ("append", "extend"):
        note_growth(owner)
    base = tuple if isinstance(owner, tuple) else class_of(owner)
    if (entry := table.find(getattr(base, name, None))) is not None:
        return Method(entry, owner)
    refuse(f"the attribute `{name}` of {describe(owner)} is not supported")


def as_instance(owner: Any, inputs: Inputs) -> Any:
    """See that an object which came as a constant is one with any other that is the same."""
    return inputs.adopt(owner) if has_instances(type(owner)) else owner


def has_attribute(owner: Any, name: str, inputs: Inputs) -> bool:
    if isinstance(owner := as_instance(owner, inputs), Instance):
        return classes.has(owner, name)
    if isinstance(owner, Traced) and owner.python_class not in (list, range):
        refuse(f"asking for the attributes of {describe(owner)} is not supported")
    if _residences_for(owner, name):
        return True
    if not is_static(owner) or _is_builtin(owner) or owner is None:
        return hasattr(class_of(owner), name)
    if isinstance(owner, IMMUTABLE) or residence.is_handle(owner):
        return hasattr(owner, name)
    if hasattr(owner, name):
        get_attribute(owner, name, inputs)  # which guards it
        return True
    if type(vars(owner) if hasattr(owner, "__dict__") else None) is not dict:
        refuse(f"{describe(owner)} has no stored attribute `{name}`")
    inputs.guard("absent", vars(owner), name)
    return False


def _residences_for(owner: Any, name: str) -> residence.Residences | None:
    """Give what answers an attribute that only dpnp's arrays have, in a call on those."""
    if name not in residence.ATTRIBUTES or not isinstance(owner, Array):
        return None
    residences = residence.current()
    return residences if residences and residences.queue is not None else None


def _is_builtin(owner: Any) -> bool:
    return is_number(owner) or isinstance(owner, tuple | slice) or type(owner) in (list, dict)


def _of_array(owner: Any, name: str) -> Any:
    if isinstance(owner, np.generic):
        owner = cast(owner, owner.dtype)
    if name in table.attributes:
        return folded(table.attributes[name](owner))
    if name in table.methods:
        return Method(table.methods[name], owner)
    known = [f"ndarray.{other}" for other in (*table.attributes, *table.methods)]
    refuse(f"`ndarray.{name}` is not supported", table.nearest(name, known))


def _of_object(owner: Any, name: str, inputs: Inputs) -> Any:
    found = inspect.getattr_static(owner, name, None)
    if isinstance(owner, ModuleType):
        if not hasattr(owner, name):
            inputs.guard("absent", vars(owner), name)
            fail(AttributeError, "module '{}' has no attribute '{}'", owner.__name__, name)
        return inputs.attribute(owner, name)
    kind = owner if isinstance(owner, type) else type(owner)
    if name in getattr(owner, "__dict__", ()) and not isinstance(owner, type):
        return inputs.attribute(owner, name)
    if isinstance(found, FunctionType | Function | property) and not isinstance(owner, type):
        inputs.guard("attribute", kind, name, found)
        if isinstance(found, property):
            return Property(found.fget)
        if hasattr(owner, "__dict__"):
            inputs.guard("absent", vars(owner), name)
        return Method(found, owner)
    stored = MemberDescriptorType, FunctionType, Function, staticmethod, classmethod
    missing = object()
    if inspect.getattr_static(owner, name, missing) is missing or not hasattr(owner, name):
        refuse(f"{describe(owner)} has no stored attribute `{name}`")
    if hasattr(found, "__get__") and not isinstance(found, stored) and name != "__name__":
        refuse(f"the attribute `{name}` of {describe(owner)} is computed, which is not supported")
    return inputs.attribute(owner, name)
