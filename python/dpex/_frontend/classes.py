"""Python's rules for classes: how attributes are found and assigned, and how objects are made."""

from __future__ import annotations

import copy
import dataclasses
import functools
import inspect
import operator
import types
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from .._jit import Function
from . import calls, statements, table
from .arrays import Array
from .builder import active
from .captures import Inputs
from .checks import errors_at_run_time, fail, refuse
from .frames import Frame
from .instances import Instance, KeyedDict, is_conditional
from .lists import tracked
from .outside import has_instances
from .scalars import boolean, is_number
from .values import Method, Traced, class_of, definite, describe, static

_FUNCTIONS = types.FunctionType, Function


@dataclasses.dataclass(frozen=True, eq=False)
class Super(Traced):
    """What ``super()`` gives. The receiver is an object or a class."""

    after: type
    receiver: Any


def _frame() -> Frame:
    frame: Frame = active().frames[-1]
    return frame


def _call(function: Any, /, *arguments: Any, **keywords: Any) -> Any:
    return calls.call(function, arguments, keywords, _frame())


def _is_descriptor(member: object) -> bool:
    return hasattr(type(member), "__get__")


def _is_generated(member: object) -> bool:
    """Whether `dataclasses` wrote a method, which then has no source."""
    if not isinstance(member, types.FunctionType):
        return False
    # cloudpickle drops the file's name.
    code = member.__code__
    return code.co_filename == "<string>" or code.co_qualname.startswith("__create_fn__.")


def _is_given(default: object) -> bool:
    return not isinstance(default, type(dataclasses.MISSING))  # an unpickled class has its own


def _inherited(kind: type, name: str) -> Any:
    """Give what a class has under a name, unbound. NotImplemented if it has nothing."""
    member = next((vars(k)[name] for k in kind.__mro__ if name in vars(k)), NotImplemented)
    if member is NotImplemented or _is_descriptor(member):  # a plain value is guarded when read
        _frame().scope.inputs.guard("inherited", kind, name, member)
    return member


def _bound(member: Any, receiver: Any, kind: type, name: str) -> Any:
    """Give what a member of a class is for an object that has no attribute of its name."""
    if isinstance(member, _FUNCTIONS):
        return member if isinstance(receiver, type) else Method(member, receiver)
    if isinstance(member, staticmethod):
        return member.__func__
    if isinstance(member, classmethod):
        return Method(member.__func__, receiver if isinstance(receiver, type) else kind)
    if isinstance(member, property) and not isinstance(receiver, type):
        if member.fget is None:
            fail(AttributeError, "property '{}' of '{}' object has no getter", name, kind.__name__)
        return _call(member.fget, receiver)
    if isinstance(member, functools.cached_property) and isinstance(receiver, Instance):
        value = _call(member.func, receiver)
        receiver.store(name, value)
        return value
    if _is_descriptor(member):
        refuse(
            f"the attribute `{name}` of {describe(receiver)} is computed, which is not supported"
        )
    return _frame().scope.inputs.attribute(kind, name)


def _refuse_pandas(owner: Instance) -> None:
    """Its methods are Python, but a refusal deep inside one would help nobody."""
    if str(owner.python_class.__module__).partition(".")[0] == "pandas":
        subject = f"`{owner.found.label}`" if owner.found else "this"
        message = f"{subject} is {describe(owner)}, and the objects of pandas are not supported"
        refuse(message, "Pass the array that its `to_numpy()` gives.")


def read(owner: Instance | Super, name: str) -> Any:
    if isinstance(owner, Super):
        return _read_from_base(owner, name)
    if isinstance(owner, KeyedDict):
        if name != "get":
            owner.refuse_as_whole()
        return Method(table.Entry(name, _get), owner)
    kind = owner.python_class
    if name == "__class__":
        return kind
    _refuse_pandas(owner)
    member = _inherited(kind, name)
    is_slot = isinstance(member, types.MemberDescriptorType) and name != "__dict__"
    if inspect.isdatadescriptor(member) and not is_slot:
        return _bound(member, owner, kind, name)

    def from_class() -> Any:
        if member is not NotImplemented and not is_slot:
            return _bound(member, owner, kind, name)
        found = call_special(owner, "__getattr__", [name], {})
        return owner.fail_to_find(name) if found is NotImplemented else found

    return owner.load(name, from_class, own=_is_descriptor(member) and not is_slot)


def _get(mapping: KeyedDict, key: Any, default: Any = None, /) -> Any:
    return mapping.load(static(key, "a key"), lambda: default)


def has(owner: Instance, name: str) -> bool:
    member = _inherited(owner.python_class, name)
    if (
        isinstance(member, property)
        or _inherited(owner.python_class, "__getattr__") is not NotImplemented
    ):
        refuse(f"asking whether {describe(owner)} has the computed `{name}` is not supported")
    if member is not NotImplemented and not isinstance(member, types.MemberDescriptorType):
        _frame().scope.inputs.guard("inherited", owner.python_class, name, member)
        return True
    answer: bool = static(boolean(owner.has(name)), f"whether there is an attribute `{name}`")
    return answer


def _read_from_base(proxy: Super, name: str) -> Any:
    receiver = proxy.receiver
    kind = receiver if isinstance(receiver, type) else receiver.python_class
    bases = kind.__mro__[kind.__mro__.index(proxy.after) + 1 :]
    base = next((k for k in bases if _frame().scope.inputs.has(vars(k), name)), None)
    if base is None:
        fail(AttributeError, "'super' object has no attribute '{}'", name)
    member = _inherited(base, name)
    if id(member) in _MEANINGS:
        return Method(member, receiver)
    return _bound(member, receiver, kind if _is_descriptor(member) else base, name)


def read_of_named_tuple(owner: Any, name: str) -> Any:
    """Give an attribute that is no field."""
    kind = type(owner)
    member = _inherited(kind, name)
    if getattr(member, "__code__", None) and member.__globals__.get("__name__") == "collections":
        if name not in ("_replace", "_asdict"):
            refuse(f"the attribute `{name}` of {describe(owner)} is not supported")

        def implementation(items: Any, /, **changes: Any) -> Any:
            with errors_at_run_time():
                return tracked(member(items, **changes))

        return Method(table.Entry(name, implementation), owner)
    return _bound(member, owner, kind, name)


def call_own_method(owner: tuple[Any, ...], name: str, arguments: Sequence[Any]) -> Any:
    """Call what a named tuple has in place of a tuple's method. NotImplemented if it has none."""
    member = _inherited(type(owner), name)
    return _call(member, owner, *arguments) if isinstance(member, _FUNCTIONS) else NotImplemented


def is_ordered_by(kind: type, names: Sequence[Any]) -> bool:
    """Whether ``<`` compares the items of a class's objects in turn, or else these attributes."""
    member = _inherited(kind, "__lt__")
    if issubclass(kind, tuple | list):
        return member is tuple.__lt__ or member is list.__lt__
    owner = next(base for base in kind.__mro__ if "__lt__" in vars(base))
    if not (_is_generated(member) and dataclasses.is_dataclass(owner)):
        return False
    return [field.name for field in dataclasses.fields(owner) if field.compare] == list(names)


def call_special(
    owner: Instance, name: str, arguments: Sequence[Any], keywords: Mapping[str, Any]
) -> Any:
    """Call a method as Python's syntax does, by the class alone. NotImplemented if it has none."""
    kind = owner.python_class
    _refuse_pandas(owner)
    member = _inherited(kind, name)
    if member is NotImplemented or member is None or member is vars(object).get(name):
        return NotImplemented
    if _is_generated(member) and name == "__eq__" and dataclasses.is_dataclass(kind):
        return _equal_fields(owner, *arguments)
    return _call(_bound(member, owner, kind, name), *arguments, **keywords)


def _equal_fields(left: Instance, right: Any) -> Any:
    if not isinstance(right, Instance) or right.python_class is not left.python_class:
        return NotImplemented
    names = [field.name for field in _fields(left.python_class) if field.compare]
    return _call(operator.eq, *(tuple(read(x, name) for name in names) for x in (left, right)))


def _fields(kind: Any) -> tuple[dataclasses.Field[Any], ...]:
    return dataclasses.fields(kind)


def write(owner: Instance, name: str, value: Any) -> None:
    kind = owner.python_class
    setter = _inherited(kind, "__setattr__")
    if _is_generated(setter) and dataclasses.is_dataclass(kind):
        if "__setattr__" in vars(kind) or any(field.name == name for field in _fields(kind)):
            fail(dataclasses.FrozenInstanceError, "cannot assign to field '{}'", name)
    elif isinstance(setter, _FUNCTIONS):
        _call(setter, owner, name, value)
        return
    _write_plainly(owner, name, value)


def _write_plainly(owner: Any, name: Any, value: Any, /) -> None:
    """Do what ``object.__setattr__`` does."""
    if not isinstance(owner := definite(owner), Instance):
        refuse(f"assigning to an attribute of {describe(owner)} is not supported")
    kind, name = owner.python_class, static(name, "a name")
    member = _inherited(kind, name)
    if isinstance(member, property):
        if member.fset is None:
            fail(AttributeError, "property '{}' of '{}' object has no setter", name, kind.__name__)
        _call(member.fset, owner, value)
        return
    is_slot = isinstance(member, types.MemberDescriptorType) and name != "__dict__"
    if inspect.isdatadescriptor(member) and not is_slot:
        refuse(f"the attribute `{name}` of {describe(owner)} is computed, which is not supported")
    if not (is_slot or kind.__dictoffset__):
        owner.fail_to_find(name)
    owner.store(name, value)


def _construct(kind: type, /, *arguments: Any, **keywords: Any) -> Instance:
    if kind is types.SimpleNamespace and not arguments:
        return Instance.new(kind, keywords)
    for special in "__new__", "__del__":
        if _inherited(kind, special) not in (NotImplemented, vars(object).get(special)):
            refuse(f"making a {kind.__name__} is not supported, as its class has `{special}`")
    if type(kind).__call__ is not type.__call__:
        refuse(f"making a {kind.__name__} is not supported, as its metaclass has `__call__`")
    if inspect.isabstract(kind):
        fail(TypeError, "Can't instantiate abstract class {}", kind.__name__)
    result = Instance.new(kind, {})
    if _call(_inherited(kind, "__init__"), result, *arguments, **keywords) is not None:
        fail(TypeError, "__init__() should return None")
    return result


def _initialise_nothing(owner: Any, /, *arguments: Any, **keywords: Any) -> None:
    if arguments or keywords:
        fail(TypeError, "{}() takes no arguments", owner.python_class.__name__)


def _initialise_fields(function: Any, owner: Any, /, *arguments: Any, **keywords: Any) -> None:
    """Do what the ``__init__`` of a dataclass does."""
    bases = [k for k in class_of(owner).__mro__ if vars(k).get("__init__") is function]
    if not bases or not dataclasses.is_dataclass(bases[0]):
        refuse(f"the source of `{function.__qualname__}` is not available")
    kind: Any = bases[0]
    with errors_at_run_time():
        given = inspect.signature(function).bind(owner, *arguments, **keywords).arguments
    inputs, stored = _frame().scope.inputs, _fields(kind)
    assign = _write_plainly if kind.__dataclass_params__.frozen else write
    passed_on = []
    for name, field in kind.__dataclass_fields__.items():
        if field not in stored and name not in inspect.signature(function).parameters:
            continue  # it is a ClassVar
        if name in given:
            value = given[name]
        elif _is_given(field.default_factory):
            value = _call(inputs.attribute(field, "default_factory"))
        elif _is_given(field.default) and (field.init or "__slots__" in vars(kind)):
            value = inputs.attribute(field, "default")
        else:
            continue
        if field in stored:
            assign(owner, name, value)
        else:
            passed_on.append(value)
    if hasattr(kind, "__post_init__"):
        _call(read(owner, "__post_init__"), *passed_on)


def _replace(owner: Any, /, **changes: Any) -> Instance:
    if not (isinstance(owner, Instance) and dataclasses.is_dataclass(owner.python_class)):
        fail(TypeError, "replace() should be called on dataclass instances")
    for field in _fields(owner.python_class):
        if not field.init and field.name in changes:
            fail(ValueError, "field {} is declared with init=False", field.name)
        if field.init and field.name not in changes:
            changes[field.name] = read(owner, field.name)
    return _construct(owner.python_class, **changes)


def _copy(x: Any) -> Any:
    if not isinstance(x := definite(x), Instance):
        if isinstance(x, Array):
            return _call(np.copy, x)
        is_container = class_of(x) in (list, dict)
        if not (is_container or is_number(x) or isinstance(x, tuple)):
            refuse(f"copying {describe(x)} is not supported")
        return _call(calls.read_attribute(x, "copy", _frame())) if is_container else x
    if (result := x.special("__copy__")) is not NotImplemented:
        return result
    attributes, kind = x.attributes(), x.python_class
    customised = (
        isinstance(member := _inherited(kind, name), _FUNCTIONS)
        and member.__module__ != "dataclasses"
        for name in ("__reduce__", "__reduce_ex__", "__getstate__", "__setstate__")
    )
    if any(customised) or any(map(is_conditional, attributes.values())):
        refuse(f"copying {describe(x)} is not supported here", "Call its class instead.")
    return Instance.new(kind, attributes)


def _super(*arguments: Any) -> Super:
    frame = _frame()
    if not arguments:
        function = frame.scope.function
        if "__class__" not in function.__code__.co_freevars or not frame.arguments:
            fail(RuntimeError, "super(): no arguments")
        cell = (function.__closure__ or ())[function.__code__.co_freevars.index("__class__")]
        arguments = frame.scope.inputs.cell(cell), frame.arguments[0]
    after, receiver = (*arguments, None)[:2]
    kind = receiver.python_class if isinstance(receiver, Instance) else receiver
    if not (isinstance(kind, type) and after in kind.__mro__):
        refuse(f"`super` is not supported for {describe(receiver)}")
    return Super(after, receiver)


def _setattr(owner: Any, name: Any, value: Any, /) -> None:
    statements.set_attribute(owner, static(name, "a name"), value, _frame())


_MEANINGS: dict[int, Callable[..., Any]] = {
    id(object.__init__): _initialise_nothing,
    id(object.__setattr__): _write_plainly,
    id(copy.copy): _copy,
    id(dataclasses.replace): _replace,
    id(setattr): _setattr,
    id(super): _super,
}


def meaning_of(callee: Any, inputs: Inputs) -> Callable[..., Any] | None:
    """Give what traces a call of a class, of an object, or of one of Python's tools for those."""
    if has_instances(type(callee)):
        callee = inputs.adopt(callee)
    if isinstance(callee, Instance):
        if not callable(callee):
            fail(TypeError, "'{}' object is not callable", callee.python_class.__name__)
        return callee
    if isinstance(callee, type) and has_instances(callee):
        return functools.partial(_construct, callee)
    if _is_generated(callee) and callee.__name__ == "__init__":
        return functools.partial(_initialise_fields, callee)
    return _MEANINGS.get(id(callee))
